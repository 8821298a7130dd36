package access

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"boqd/internal/config"
)

// Identity is who made a request.
type Identity struct {
	Name      string // the actor to record: a user's or token's name, or "local" on an open dashboard
	Role      config.Role
	SignedIn  bool // came from a session, so a page should offer to sign out
	Anonymous bool // came through an open dashboard, with no login
}

// IsOperator reports whether the identity may act, rather than only read.
func (i Identity) IsOperator() bool { return i.Role == config.RoleOperator }

type identityKey struct{}

// IdentityFrom returns the identity that Protect found. Outside Protect it has no name and no role.
func IdentityFrom(ctx context.Context) Identity {
	identity, _ := ctx.Value(identityKey{}).(Identity)
	return identity
}

func withIdentity(r *http.Request, identity Identity) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), identityKey{}, identity))
}

func (g *Guard) hasPasswords() bool {
	return g.options.Settings.Password != "" || len(g.options.Settings.Users) > 0
}

func (g *Guard) hasProvider() bool { return g.options.Settings.OIDC.Issuer != "" }

func (g *Guard) hasLogins() bool { return g.options.Settings.HasLogin() }

func (g *Guard) serveAuthenticated(w http.ResponseWriter, r *http.Request, next http.Handler) {
	identity, cause := g.authenticate(w, r)
	switch {
	case cause == "":
		next.ServeHTTP(w, withIdentity(r, identity))
	case cause == LoginRequired && isNavigation(r) && (g.hasPasswords() || g.hasProvider()):
		g.redirect(w, LoginPath+"?next="+url.QueryEscape(r.URL.RequestURI()))
	default:
		if cause.Status() == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Bearer realm="boqd"`)
		}
		g.options.Refuse(w, r, cause)
	}
}

// isNavigation is false for a page's own refresh, which must not mistake the login form for its answer.
func isNavigation(r *http.Request) bool {
	mode := r.Header.Get("Sec-Fetch-Mode")
	return r.Method == http.MethodGet && !IsAPI(r) && (mode == "" || mode == "navigate")
}

func (g *Guard) authenticate(w http.ResponseWriter, r *http.Request) (Identity, Cause) {
	// Other schemes are not boqd's: a proxy in front may have a Basic login of its own.
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return g.checkToken(w, r, strings.TrimSpace(token))
	}
	return g.readSession(r)
}

func (g *Guard) checkToken(w http.ResponseWriter, r *http.Request, presented string) (Identity, Cause) {
	var identity Identity
	client := g.client(r)
	wait := g.tokens.attempt(clientLimits(client, presented), func() bool {
		for _, token := range g.options.Settings.Tokens {
			if sameSecret(presented, token.Token.Reveal()) {
				identity = Identity{Name: token.Name, Role: token.Role}
			}
		}
		return identity != Identity{}
	})
	switch {
	case wait > 0:
		setRetryAfter(w, wait)
		return Identity{}, TooManyAttempts
	case identity == Identity{}:
		g.options.Logger.WarnContext(r.Context(), "token refused", "client", client)
		return Identity{}, BadToken
	}
	return identity, ""
}
