package access

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"
)

const (
	maxFormBytes = 16 << 10
	maxNextBytes = 1500 // It has to fit in a cookie during a login through the provider.
)

// LoginForm is what the login page shows.
type LoginForm struct {
	Action      string // where the fields "name", "password" and "next" are posted; empty if there are no passwords
	ProviderURL string // the target of a link (the CSP stops a form) that signs in through OIDC; empty without OIDC
	Next        string // the value of the hidden field "next"
	Name        string // the name that was tried
	Problem     Cause  // why the last try failed, if it did
}

// serveLoginRoute reports whether the request was for one of the routes that need no identity.
func (g *Guard) serveLoginRoute(w http.ResponseWriter, r *http.Request) bool {
	switch route := r.Method + " " + r.URL.Path; {
	case route == "GET "+LoginPath && (g.hasPasswords() || g.hasProvider()):
		g.showLogin(w, r, LoginForm{Next: r.URL.Query().Get("next")})
	case route == "POST "+LoginPath && g.hasPasswords():
		g.logIn(w, r)
	case route == "POST "+LogoutPath:
		g.cookies.clear(w, r, sessionCookie)
		g.redirect(w, LoginPath)
	case route == "GET "+oidcStartPath && g.hasProvider():
		g.startProviderLogin(w, r)
	case route == "GET "+oidcCallbackPath && g.hasProvider():
		g.finishProviderLogin(w, r)
	default:
		return false
	}
	return true
}

func (g *Guard) showLogin(w http.ResponseWriter, r *http.Request, form LoginForm) {
	form.Next = safeNext(form.Next)
	if g.hasPasswords() {
		form.Action = g.Prefix() + LoginPath
	}
	if g.hasProvider() {
		// The login must start on the host that it returns to, or its cookie would be missing there.
		form.ProviderURL = g.options.Settings.PublicURL + oidcStartPath + "?next=" + url.QueryEscape(form.Next)
	}
	g.options.LoginPage(w, r, form)
}

func (g *Guard) logIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	form := LoginForm{Name: strings.TrimSpace(r.PostFormValue("name")), Next: r.PostFormValue("next")}
	password := r.PostFormValue("password")
	login, _ := g.account(form.Name)
	client, subject := g.client(r), strings.ToLower(cmp.Or(login.name, form.Name))

	var matches bool
	wait := g.passwords.attempt(append(clientLimits(client, subject), accountLimit(subject)), func() bool {
		matches = g.passwordMatches(login, password)
		return matches
	})
	switch {
	case wait > 0:
		setRetryAfter(w, wait)
		form.Problem = TooManyAttempts
		g.showLogin(w, r, form)
	case !matches:
		// A name that is not configured stays out of the log: it may be a password in the wrong field.
		g.options.Logger.WarnContext(r.Context(), "login refused", "user", login.name, "client", client)
		form.Problem = BadPassword
		g.showLogin(w, r, form)
	default:
		g.startSession(w, r, session{Name: login.name}, form)
	}
}

// safeNext returns target if it is a page of the dashboard, and otherwise the overview.
func safeNext(target string) string {
	address, err := url.ParseRequestURI(target)
	if err != nil || !strings.HasPrefix(target, pagesPath) || len(target) > maxNextBytes {
		return pagesPath
	}
	page := address.Path
	if !under(page, pagesPath) || path.Clean(page) != page || strings.Contains(page, `\`) ||
		page == LoginPath || page == LogoutPath || under(page, path.Dir(oidcStartPath)) {
		return pagesPath
	}
	return address.RequestURI()
}
