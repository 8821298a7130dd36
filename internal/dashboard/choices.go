package dashboard

import (
	"net/http"
	"slices"
	"strings"

	tags "golang.org/x/text/language"
)

// A viewer makes a choice by adding its name to a page's address, and a cookie keeps it.
const (
	languageChoice = "lang"
	themeChoice    = "theme"
)

var choices = map[string][]string{
	languageChoice: {"en", "es"},
	themeChoice:    {"auto", "light", "dark"},
}

// rememberChoices stands outside the guard, because the login page has the switches too.
func (d *Dashboard) rememberChoices(next http.Handler) http.Handler {
	const year = 365 * 24 * 60 * 60
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, allowed := range choices {
			query := r.URL.Query()
			if value := query.Get(name); strings.HasPrefix(r.URL.Path, root) && slices.Contains(allowed, value) {
				http.SetCookie(w, &http.Cookie{
					Name: "boqd_" + name, Value: value, Path: d.guard.Prefix() + root,
					MaxAge: year, HttpOnly: true, SameSite: http.SameSiteLaxMode,
				})
				here := address{d.guard.Prefix() + r.URL.EscapedPath(), query}
				w.Header().Set("Location", here.With(name, "").String())
				w.WriteHeader(http.StatusSeeOther)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func choice(r *http.Request, name string) string {
	if cookie, err := r.Cookie("boqd_" + name); err == nil && slices.Contains(choices[name], cookie.Value) {
		return cookie.Value
	}
	return ""
}

func (d *Dashboard) languageOf(r *http.Request) *language {
	_, index := tags.MatchStrings(languageMatcher, choice(r, languageChoice), r.Header.Get("Accept-Language"))
	return d.languages[index]
}
