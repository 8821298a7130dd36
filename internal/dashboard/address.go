package dashboard

import (
	"maps"
	"net/url"
)

// address is a link that templates derive other links from. With no Path it is the present page.
type address struct {
	Path  string
	Query url.Values
}

// With returns the address with one parameter set or, given no value, removed.
func (a address) With(name, value string) address {
	query := url.Values{}
	maps.Copy(query, a.Query)
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return address{a.Path, query}
}

func (a address) String() string {
	if a.Path != "" && len(a.Query) == 0 {
		return a.Path
	}
	return a.Path + "?" + a.Query.Encode()
}

func (d *Dashboard) address(path string, query url.Values) address {
	return address{d.guard.Prefix() + root + path, query}
}
