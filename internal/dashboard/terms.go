package dashboard

import (
	"slices"
	"strings"
	"time"

	"boqd/internal/service"
	"boqd/internal/store"
)

// term is one condition of a filter, as a page states it.
type term struct {
	Name, Value string
	At          time.Time // in place of Value, for a time
	Without     address   // the list without this condition, if it can be dropped
}

// termsOf states a filter, leaving out the conditions that the page states in some other way.
func termsOf(f store.Filter, list address, except ...string) (terms []term) {
	values := service.FilterValues(f)
	for _, parameter := range service.FilterParameters {
		if name := parameter.Name; values.Has(name) && !slices.Contains(except, name) {
			at := map[string]time.Time{"since": f.Since, "until": f.Until}[name]
			terms = append(terms, term{name, strings.Join(values[name], ", "), at, list.With(name, "")})
		}
	}
	return terms
}
