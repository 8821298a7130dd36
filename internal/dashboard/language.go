package dashboard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"boqd/internal/access"
	"boqd/internal/fault"
	"boqd/internal/store"
	"boqd/web"

	tags "golang.org/x/text/language"
	numbers "golang.org/x/text/message"
)

// The first language is the default, and the one that templates are written in.
var (
	languageTags    = []tags.Tag{tags.English, tags.Spanish}
	languageMatcher = tags.NewMatcher(languageTags)
)

// catalog is a language's files in web/translations. Whatever they lack is shown as the code has it.
type catalog struct {
	Name     string
	Labels   map[string]map[string]string // by type and then by code
	Texts    map[string]string            // by their English
	Reasons  map[string]string            // the fixed parts of stored reasons, by their English
	Faults   map[fault.Kind]fault.Wording
	Refusals map[access.Cause]string
}

// language words and renders pages in one language.
type language struct {
	catalog
	Tag     tags.Tag
	printer *numbers.Printer
	reasons *strings.Replacer
	pages   map[string]func() (*template.Template, error)
}

func loadLanguages(base string) ([]*language, error) {
	var languages []*language
	for _, tag := range languageTags {
		l := &language{Tag: tag, printer: numbers.NewPrinter(tag)}
		err := l.read(tag)
		if err != nil {
			return nil, fmt.Errorf("translations for %s: %w", tag, err)
		}
		l.reasons = longestFirst(l.Reasons)
		l.pages = pageTemplates(l.functions(base))
		languages = append(languages, l)
	}
	return languages, nil
}

func (c *catalog) read(tag tags.Tag) error {
	names, err := fs.Glob(web.Files, "translations/"+tag.String()+".*")
	for _, name := range names {
		file, readErr := web.Files.ReadFile(name)
		err = errors.Join(err, readErr, json.Unmarshal(file, c))
	}
	return err
}

func longestFirst(replacements map[string]string) *strings.Replacer {
	var pairs []string
	for _, english := range slices.SortedFunc(maps.Keys(replacements), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, english, replacements[english])
	}
	return strings.NewReplacer(pairs...)
}

func (l *language) text(english string, args ...any) string {
	return fmt.Sprintf(cmp.Or(l.Texts[english], english), args...)
}

// plural words a count, which is the first argument of either form.
func (l *language) plural(count int, one, many string, args ...any) string {
	form := many
	if count == 1 {
		form = one
	}
	return l.text(form, append([]any{l.number(count)}, args...)...)
}

func (l *language) number(n int) string { return l.printer.Sprint(n) }

func (l *language) label(kind string, code any) string {
	text := fmt.Sprint(code)
	return cmp.Or(l.Labels[kind][text], text)
}

// reason words a stored reason, which is made of fixed English sentences and of names.
func (l *language) reason(stored string) string { return l.reasons.Replace(stored) }

func (l *language) fault(f fault.Fault) fault.Fault {
	if wording, known := l.Faults[f.Kind]; known {
		f.Cause, f.Advice = wording.About(f.Object)
	}
	return f
}

func (l *language) refusal(cause access.Cause) string {
	return cmp.Or(l.Refusals[cause], cause.Message())
}

func (l *language) problem(e *store.RequestError) string {
	args := slices.Clone(e.Args)
	for i, arg := range args {
		if state, isState := arg.(store.JobState); isState {
			args[i] = strings.ToLower(l.label("JobState", state))
		}
	}
	return l.text(e.Format, args...)
}
