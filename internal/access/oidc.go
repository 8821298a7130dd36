package access

import (
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"golang.org/x/oauth2"
)

const (
	flowCookie   = "boqd_oidc"
	flowLifetime = 10 * time.Minute
)

// flow is a login in progress at the provider. The browser keeps it, so any replica can finish it.
type flow struct {
	State    string
	Nonce    string
	Verifier string
	Next     string
}

func (g *Guard) startProviderLogin(w http.ResponseWriter, r *http.Request) {
	login := flow{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: safeNext(r.URL.Query().Get("next"))}
	address, err := g.provider.loginURL(r.Context(), login)
	if err != nil {
		g.failProviderLogin(w, r, login, ProviderUnavailable, err)
		return
	}
	if err := g.cookies.write(w, r, flowCookie, login, flowLifetime); err != nil {
		g.failProviderLogin(w, r, login, SessionsUnavailable, err)
		return
	}
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusSeeOther)
}

func (g *Guard) finishProviderLogin(w http.ResponseWriter, r *http.Request) {
	var login flow
	answer := r.URL.Query()
	err := g.cookies.read(r, flowCookie, &login)
	if err == nil && !sameSecret(answer.Get("state"), login.State) {
		err = errors.New("the state is not that of this browser's login")
	}
	if err != nil {
		g.failProviderLogin(w, r, login, ProviderLoginFailed, err)
		return
	}
	g.cookies.clear(w, r, flowCookie)

	person, err := g.provider.redeem(r.Context(), answer, login)
	if err != nil {
		g.failProviderLogin(w, r, login, ProviderLoginFailed, err)
		return
	}
	role := person.role(g.options.Settings.OIDC)
	if role == "" {
		g.options.Logger.WarnContext(r.Context(), "login has no role", "user", person.name(), "claim", g.options.Settings.OIDC.RoleClaim)
		g.showLogin(w, r, LoginForm{Next: login.Next, Problem: NoRole})
		return
	}
	g.startSession(w, r, session{Name: person.name(), ProviderRole: role}, LoginForm{Next: login.Next})
}

func (g *Guard) failProviderLogin(w http.ResponseWriter, r *http.Request, login flow, cause Cause, err error) {
	g.options.Logger.WarnContext(r.Context(), "provider login failed", "error", err, "client", g.client(r))
	g.showLogin(w, r, LoginForm{Next: login.Next, Problem: cause})
}
