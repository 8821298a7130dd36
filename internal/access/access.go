// Package access decides who may use the dashboard and the API. It renders no page itself.
//
// A server is put together like this:
//
//	guard, err := access.New(access.Options{...})
//	mux.Handle("/healthz", health)
//	mux.Handle("/dashboard/static/", guard.Public(assets))
//	mux.Handle("/", guard.Protect(pagesAndAPI)) // with guard.RequireOperator around whatever acts
//	server.Handler = guard.StripPrefix(mux)
//
// Handlers see paths without the public prefix, and put Guard.Prefix before every link and redirect.
package access

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"boqd/internal/config"
)

// The paths that Protect serves itself, so a router must pass them to it.
const (
	LoginPath  = "/dashboard/login"  // GET shows the form; POST takes the fields "name", "password" and "next"
	LogoutPath = "/dashboard/logout" // POST only

	oidcStartPath    = "/dashboard/oidc/start"
	oidcCallbackPath = "/dashboard/oidc/callback"
)

const (
	pagesPath = "/dashboard"
	apiPath   = "/api/v1"
)

// Options are what a Guard needs. Only Logger and Now may be left out.
type Options struct {
	// Settings must be valid, and their Listen must be the address that is really served.
	Settings config.Dashboard
	// SessionKey returns 32 or more secret bytes that all replicas share.
	// It is called when a cookie first needs it, and again until it succeeds.
	SessionKey func(context.Context) ([]byte, error)
	// Refuse writes the whole response to a refused request, with the status Cause.Status.
	// IsAPI says whether JSON is wanted.
	Refuse func(http.ResponseWriter, *http.Request, Cause)
	// LoginPage writes the whole response that shows the login form, with the status LoginForm.Problem.Status.
	LoginPage func(http.ResponseWriter, *http.Request, LoginForm)
	Logger    *slog.Logger
	Now       func() time.Time
}

// Guard is the middleware. It is safe for concurrent use.
type Guard struct {
	options     Options
	public      *url.URL // empty without Dashboard.PublicUrl
	proxies     []netip.Prefix
	crossOrigin *http.CrossOriginProtection
	cookies     cookieJar
	passwords   *throttle
	tokens      *throttle
	provider    provider
}

// New makes a Guard. It contacts neither the database nor the OIDC provider, so either may be down.
func New(options Options) (*Guard, error) {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	public, err := url.Parse(options.Settings.PublicURL)
	if err != nil {
		return nil, err
	}
	proxies, err := options.Settings.ProxyRanges()
	if err != nil {
		return nil, err
	}
	crossOrigin := http.NewCrossOriginProtection()
	if public.Host != "" {
		// A proxy may rewrite Host, which a browser's Origin would then not match.
		if err := crossOrigin.AddTrustedOrigin(origin(public)); err != nil {
			return nil, err
		}
	}
	return &Guard{
		options:     options,
		public:      public,
		proxies:     proxies,
		crossOrigin: crossOrigin,
		cookies:     cookieJar{fetchKey: options.SessionKey, now: options.Now, public: public},
		passwords:   newThrottle(options.Now),
		tokens:      newThrottle(options.Now),
		provider:    provider{settings: options.Settings.OIDC, redirectURL: options.Settings.PublicURL + oidcCallbackPath},
	}, nil
}

// origin spells an address's origin as browsers do.
func origin(address *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), defaultPort)
}

// Prefix is the path of Dashboard.PublicUrl, such as "/boqd", or "".
func (g *Guard) Prefix() string { return g.public.Path }

// StripPrefix takes the prefix off requests that a proxy left it on. It goes outside the router.
func (g *Guard) StripPrefix(next http.Handler) http.Handler {
	stripped := http.StripPrefix(g.Prefix(), next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == g.Prefix():
			g.redirect(w, pagesPath)
		case under(r.URL.Path, g.Prefix()) && !under(r.URL.Path, apiPath):
			stripped.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Public only adds the security headers. It is for static files, which the login and refusal pages need too.
func (g *Guard) Public(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.setSecurityHeaders(w.Header())
		next.ServeHTTP(w, r)
	})
}

// Protect lets through only requests with an Identity, and serves login and logout.
func (g *Guard) Protect(next http.Handler) http.Handler {
	return g.Public(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case g.crossOrigin.Check(r) != nil:
			g.options.Refuse(w, r, CrossSite)
		case !g.hasLogins():
			g.serveOpen(w, r, next)
		case !g.serveLoginRoute(w, r):
			g.serveAuthenticated(w, r, next)
		}
	}))
}

// RequireOperator refuses viewers. It goes inside Protect.
func (g *Guard) RequireOperator(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !IdentityFrom(r.Context()).IsOperator() {
			g.options.Refuse(w, r, NotOperator)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// IsAPI reports whether a request is for the API rather than for a page.
func IsAPI(r *http.Request) bool { return under(r.URL.Path, apiPath) }

func under(path, parent string) bool { return strings.HasPrefix(path+"/", parent+"/") }

func (g *Guard) redirect(w http.ResponseWriter, target string) {
	// Not http.Redirect, which writes a link in HTML.
	w.Header().Set("Location", g.Prefix()+target)
	w.WriteHeader(http.StatusSeeOther)
}

func (g *Guard) setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
		"font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	// Under no-referrer, browsers post forms with "Origin: null", which reads as cross-site.
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	if g.public.Scheme == "https" {
		header.Set("Strict-Transport-Security", "max-age=31536000")
	}
}
