package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/bcrypt"
)

// Role is what a login may do.
type Role string

// A viewer reads; an operator also acts.
const (
	RoleViewer   Role = "viewer"
	RoleOperator Role = "operator"
)

// AdminUser is the operator whose password is Dashboard.Password.
const AdminUser = "admin"

const minTokenLength = 16

// Dashboard says where the pages and the API are served, and to whom.
type Dashboard struct {
	Listen          string
	PublicURL       string
	TrustedProxies  []string // addresses or CIDR ranges
	TLS             DashboardTLS
	Password        Secret
	Users           []User
	Tokens          []Token
	OIDC            OIDC
	SessionLifetime time.Duration
}

// DashboardTLS names the PEM files with which the dashboard serves HTTPS.
type DashboardTLS struct {
	CertificateFile string
	KeyFile         string
}

// User is a local login.
type User struct {
	Name         string
	PasswordHash Secret
	Role         Role
}

// Token is a bearer token for programs.
type Token struct {
	Name  string
	Token Secret
	Role  Role
}

// OIDC is a login through an OpenID Connect provider.
type OIDC struct {
	Issuer       string
	ClientID     string
	ClientSecret Secret
	Scopes       []string // beyond openid, profile and email
	RoleClaim    string
	Operators    []string // values of RoleClaim
	Viewers      []string
}

// HasLogin reports whether any way to sign in is set.
func (d Dashboard) HasLogin() bool {
	return d.Password != "" || len(d.Users) > 0 || len(d.Tokens) > 0 || d.OIDC.Issuer != ""
}

// IsOpen reports whether the dashboard serves without a login, which it does only for the machine that it runs on.
func (d Dashboard) IsOpen() bool {
	public, err := url.Parse(d.PublicURL)
	if err != nil || d.HasLogin() || len(d.TrustedProxies) > 0 {
		return false
	}
	return IsLoopback(d.Listen) && (public.Host == "" || IsLoopback(public.Host))
}

// IsLoopback reports whether a host, with or without a port, is this machine's own.
func IsLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, _ := netip.ParseAddr(host) // A name gives the zero address, which is not loopback.
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// ProxyRanges returns TrustedProxies as ranges.
func (d Dashboard) ProxyRanges() ([]netip.Prefix, error) {
	var ranges []netip.Prefix
	err := each("Dashboard.TrustedProxies", d.TrustedProxies, func(name string, text *string) error {
		prefix, err := netip.ParsePrefix(*text)
		if address, addressErr := netip.ParseAddr(*text); addressErr == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return fmt.Errorf("%s: %q is not an address or a range such as 10.0.0.0/8", name, *text)
		}
		ranges = append(ranges, prefix)
		return nil
	})
	return ranges, err
}

func (d *Dashboard) validate() error {
	_, proxiesErr := d.ProxyRanges()
	return cmp.Or(
		d.validateListener(),
		d.validatePublicURL(),
		proxiesErr,
		d.validateLogins(),
		d.validateOIDC(),
		inRange("Dashboard.SessionLifetime", d.SessionLifetime, time.Minute, maxDuration),
	)
}

func (d *Dashboard) validateListener() error {
	_, port, err := net.SplitHostPort(d.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return fmt.Errorf("Dashboard.Listen: %q is not an address such as 127.0.0.1:8080 or :8080", d.Listen)
	}
	if d.TLS == (DashboardTLS{}) {
		return nil
	}
	return cmp.Or(required("Dashboard.Tls.CertificateFile", d.TLS.CertificateFile), required("Dashboard.Tls.KeyFile", d.TLS.KeyFile))
}

// pathPrefixPattern admits only what needs no escaping in a link or a cookie's path.
var pathPrefixPattern = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

func (d *Dashboard) validatePublicURL() error {
	if d.PublicURL == "" {
		return nil
	}
	d.PublicURL = strings.TrimRight(d.PublicURL, "/")
	address, err := webURL("Dashboard.PublicUrl", d.PublicURL)
	if err != nil {
		return err
	}
	if address.User != nil || strings.ContainsAny(d.PublicURL, "?#") || !pathPrefixPattern.MatchString(address.EscapedPath()) {
		return errors.New("Dashboard.PublicUrl takes only a scheme, a host and a plain path, as in https://ops.example.com/boqd")
	}
	if strings.HasPrefix(address.Path+"/", "/dashboard/") || strings.HasPrefix(address.Path+"/", "/api/v1/") {
		return errors.New("Dashboard.PublicUrl is the address that comes before /dashboard and /api/v1, so its path cannot start with either")
	}
	return nil
}

func (d *Dashboard) validateLogins() error {
	users, tokenNames, tokens := uniqueNames{AdminUser: d.Password != ""}, uniqueNames{}, map[Secret]bool{}
	return cmp.Or(
		each("Dashboard.Users", d.Users, func(name string, user *User) error {
			if _, err := bcrypt.Cost([]byte(user.PasswordHash)); err != nil {
				return fmt.Errorf("%s.PasswordHash must be a bcrypt hash; make one with: boqd hash-password", name)
			}
			return cmp.Or(users.add(name+".Name", user.Name), user.Role.validate(name))
		}),
		each("Dashboard.Tokens", d.Tokens, func(name string, token *Token) error {
			if len(token.Token) < minTokenLength || strings.ContainsAny(token.Token.Reveal(), " \t\r\n") {
				return fmt.Errorf("%s.Token must be %d or more characters with no blanks; make one with: openssl rand -hex 32", name, minTokenLength)
			}
			if tokens[token.Token] {
				return fmt.Errorf("%s.Token is the same as an earlier token", name)
			}
			tokens[token.Token] = true
			return cmp.Or(tokenNames.add(name+".Name", token.Name), token.Role.validate(name))
		}),
	)
}

func (r *Role) validate(login string) error {
	*r = cmp.Or(*r, RoleViewer)
	return oneOf(login+".Role", r, RoleViewer, RoleOperator)
}

func (d *Dashboard) validateOIDC() error {
	oidc := d.OIDC
	mapped := len(oidc.Operators) + len(oidc.Viewers)
	if oidc.Issuer == "" && oidc.ClientID == "" && oidc.ClientSecret == "" && mapped+len(oidc.Scopes) == 0 {
		return nil
	}
	if _, err := webURL("Dashboard.Oidc.Issuer", oidc.Issuer); err != nil {
		return err
	}
	switch {
	case d.PublicURL == "":
		return errors.New("Dashboard.PublicUrl is required with Dashboard.Oidc, as the address that the provider sends people back to")
	case mapped == 0:
		return errors.New("Dashboard.Oidc.Operators or Dashboard.Oidc.Viewers is required, or nobody could sign in")
	}
	return cmp.Or(required("Dashboard.Oidc.ClientId", oidc.ClientID), required("Dashboard.Oidc.RoleClaim", oidc.RoleClaim))
}
