package access_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"boqd/internal/access"
	"boqd/internal/config"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
)

// site is a guarded server whose pages name their visitor, and whose refusals name their cause.
type site struct {
	handler http.Handler
	now     time.Time
	keyErr  error
	form    access.LoginForm // the last one shown
	log     bytes.Buffer
}

func newSite(t *testing.T, configure func(*config.Dashboard)) *site {
	t.Helper()
	settings := config.Defaults().Dashboard
	configure(&settings)
	s := &site{now: time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)}
	guard, err := access.New(access.Options{
		Settings:   settings,
		SessionKey: func(context.Context) ([]byte, error) { return bytes.Repeat([]byte("k"), 32), s.keyErr },
		Refuse: func(w http.ResponseWriter, _ *http.Request, cause access.Cause) {
			w.WriteHeader(cause.Status())
			fmt.Fprint(w, cause)
		},
		LoginPage: func(w http.ResponseWriter, _ *http.Request, form access.LoginForm) {
			s.form = form
			w.WriteHeader(form.Problem.Status())
			fmt.Fprint(w, form.Problem)
		},
		Logger: slog.New(slog.NewTextHandler(&s.log, nil)),
		Now:    func() time.Time { return s.now },
	})
	require.NoError(t, err)

	page := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		identity := access.IdentityFrom(r.Context())
		fmt.Fprint(w, identity.Name, " ", identity.Role, " ", r.URL.Path)
	})
	pages := http.NewServeMux()
	pages.Handle("GET /", page)
	pages.Handle("POST /", guard.RequireOperator(page))
	s.handler = guard.StripPrefix(guard.Protect(pages))
	return s
}

type option func(*http.Request)

func header(name, value string) option { return func(r *http.Request) { r.Header.Set(name, value) } }
func host(name string) option          { return func(r *http.Request) { r.Host = name } }
func from(address string) option       { return func(r *http.Request) { r.RemoteAddr = address } }

// cookiesOf sends the cookies that a response set.
func cookiesOf(response *httptest.ResponseRecorder) option {
	return func(r *http.Request) {
		for _, cookie := range cookies(response) {
			r.AddCookie(cookie)
		}
	}
}

func cookies(response *httptest.ResponseRecorder) []*http.Cookie {
	return (&http.Response{Header: response.Header()}).Cookies()
}

func (s *site) send(method, target string, form url.Values, options ...option) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, target, strings.NewReader(form.Encode()))
	request.Host, request.RemoteAddr = "localhost:8080", "127.0.0.1:50000"
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, apply := range options {
		apply(request)
	}
	response := httptest.NewRecorder()
	s.handler.ServeHTTP(response, request)
	return response
}

func (s *site) get(target string, options ...option) *httptest.ResponseRecorder {
	return s.send(http.MethodGet, target, nil, options...)
}

func (s *site) post(target string, options ...option) *httptest.ResponseRecorder {
	return s.send(http.MethodPost, target, nil, options...)
}

func (s *site) logIn(name, password string, options ...option) *httptest.ResponseRecorder {
	return s.send(http.MethodPost, access.LoginPath, url.Values{"name": {name}, "password": {password}}, options...)
}

// outcome sums a response up as its status and then its redirect or body.
func outcome(response *httptest.ResponseRecorder) string {
	return fmt.Sprint(response.Code, " ", response.Header().Get("Location"), response.Body)
}

func user(t *testing.T, name, password string, role config.Role) config.User {
	t.Helper()
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	require.NoError(t, err)
	return config.User{Name: name, PasswordHash: config.Secret(hash), Role: role}
}

func withAdmin(d *config.Dashboard) { d.Password = "right" }
