package access

import "net/http"

// Cause says why a request or a login was refused. Its text is a stable code for JSON and for translations.
type Cause string

// The causes that Options.Refuse receives.
const (
	NoLoginConfigured Cause = "no_login_configured" // not on loopback, and no login is set
	ForeignHost       Cause = "foreign_host"        // no login is set, and the request named another host or came through a proxy
	CrossSite         Cause = "cross_site"
	LoginRequired     Cause = "login_required" // a person who opens a page is sent to the login form instead
	BadToken          Cause = "bad_token"
	NotOperator       Cause = "not_operator"
)

// The causes that LoginForm.Problem holds.
const (
	BadPassword         Cause = "bad_password"
	ProviderUnavailable Cause = "provider_unavailable"
	ProviderLoginFailed Cause = "provider_login_failed"
	NoRole              Cause = "no_role"
)

// The causes that either may get.
const (
	TooManyAttempts     Cause = "too_many_attempts" // Retry-After is already set
	SessionsUnavailable Cause = "sessions_unavailable"
)

var causes = map[Cause]struct {
	status  int
	message string
}{
	"": {http.StatusOK, ""},
	NoLoginConfigured: {http.StatusForbidden, "This dashboard can be reached from other machines, so it needs a login. " +
		"Set the variable IbmMQReprocessing__Dashboard__Password, restart boqd, and sign in as admin."},
	ForeignHost: {http.StatusForbidden, "With no login, this dashboard answers only at localhost and not through a proxy. " +
		"To use another address, set the variable IbmMQReprocessing__Dashboard__Password and restart boqd."},
	CrossSite:           {http.StatusForbidden, "This request came from another site. Open the dashboard and try again there."},
	LoginRequired:       {http.StatusUnauthorized, "Sign in, or send a token from Dashboard.Tokens as Authorization: Bearer TOKEN."},
	BadToken:            {http.StatusUnauthorized, "This token is not one of Dashboard.Tokens."},
	NotOperator:         {http.StatusForbidden, "Only an operator can do this."},
	BadPassword:         {http.StatusUnauthorized, "The name or the password is wrong."},
	ProviderUnavailable: {http.StatusBadGateway, "The login provider cannot be reached. Try again shortly; boqd's log has the cause."},
	ProviderLoginFailed: {http.StatusUnauthorized, "The login through the provider did not complete. Try again."},
	NoRole:              {http.StatusForbidden, "Your account is in neither Dashboard.Oidc.Operators nor Dashboard.Oidc.Viewers."},
	TooManyAttempts:     {http.StatusTooManyRequests, "Too many failed attempts. Wait a minute and try again."},
	SessionsUnavailable: {http.StatusServiceUnavailable, "Logins need the database, which cannot be reached. Try again shortly."},
}

// Status is the HTTP status to answer with: 200 for no cause.
func (c Cause) Status() int { return causes[c].status }

// Message says in English what happened and what to do.
func (c Cause) Message() string { return causes[c].message }
