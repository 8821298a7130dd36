package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"

	"boqd/internal/config"
)

const sessionCookie = "boqd_session"

// session is the content of the session cookie.
type session struct {
	Name string
	// ProviderRole is set for a login through OIDC. A local user's role is looked up at each request.
	ProviderRole config.Role
	// Stamp ties the session to the settings that admitted it. Instances with different logins may share
	// a database, and so the key: a valid signature alone does not say that this one would have let the person in.
	Stamp []byte
}

// standing returns the role and the stamp that this instance's settings give a session.
func (g *Guard) standing(r *http.Request, s session) (config.Role, []byte, error) {
	key, err := g.cookies.key(r.Context())
	if err != nil {
		return "", nil, err
	}
	role, grounds := s.ProviderRole, []any{"stamp", s.Name, s.ProviderRole}
	if role == "" {
		login, _ := g.account(s.Name)
		role, grounds = login.role, append(grounds, login.credential.Reveal())
	} else {
		oidc := g.options.Settings.OIDC
		grounds = append(grounds, oidc.Issuer, oidc.ClientID, oidc.ClientSecret.Reveal(), oidc.RoleClaim, oidc.Operators, oidc.Viewers)
		if !g.hasProvider() {
			role = ""
		}
	}
	stamp := hmac.New(sha256.New, key)
	fmt.Fprintf(stamp, "%q", grounds)
	return role, stamp.Sum(nil), nil
}

// startSession signs someone in and sends them on to the page that they wanted.
func (g *Guard) startSession(w http.ResponseWriter, r *http.Request, s session, form LoginForm) {
	role, stamp, err := g.standing(r, s)
	if err == nil {
		s.Stamp = stamp
		err = g.cookies.write(w, r, sessionCookie, s, g.options.Settings.SessionLifetime)
	}
	if err != nil {
		form.Problem = g.sessionsUnavailable(r, err)
		g.showLogin(w, r, form)
		return
	}
	g.options.Logger.InfoContext(r.Context(), "signed in", "user", s.Name, "role", role, "client", g.client(r))
	g.redirect(w, safeNext(form.Next))
}

func (g *Guard) readSession(r *http.Request) (Identity, Cause) {
	var s session
	if err := g.cookies.read(r, sessionCookie, &s); errors.Is(err, errNoCookie) {
		return Identity{}, LoginRequired
	} else if err != nil {
		return Identity{}, g.sessionsUnavailable(r, err)
	}
	role, stamp, err := g.standing(r, s)
	if err != nil {
		return Identity{}, g.sessionsUnavailable(r, err)
	}
	if role == "" || !hmac.Equal(stamp, s.Stamp) {
		return Identity{}, LoginRequired
	}
	return Identity{Name: s.Name, Role: role, SignedIn: true}, ""
}

func (g *Guard) sessionsUnavailable(r *http.Request, err error) Cause {
	g.options.Logger.ErrorContext(r.Context(), "sessions unavailable", "error", err)
	return SessionsUnavailable
}
