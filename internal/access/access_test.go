package access_test

import (
	"testing"

	"boqd/internal/config"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOpenOnLoopbackOnly(t *testing.T) {
	s := newSite(t, func(*config.Dashboard) {})
	for _, name := range []string{"localhost", "LOCALHOST:1", "127.0.0.1:8080", "[::1]:8080"} {
		assert.Equal(t, "200 local operator /dashboard", outcome(s.post("/dashboard", host(name))), name)
	}
	for _, foreign := range []option{
		host("example.com"), host("localhost.example.com"), host("127.0.0.1.example.com:8080"), from("192.0.2.1:1"),
		header("X-Forwarded-For", "192.0.2.1"), header("Forwarded", "for=x"), header("X-Real-IP", "x"), header("Via", "1.1 proxy"),
	} {
		assert.Equal(t, "403 foreign_host", outcome(s.get("/dashboard", foreign)))
	}
}

func TestClosedElsewhereUntilALoginIsSet(t *testing.T) {
	for _, configure := range []func(*config.Dashboard){
		func(d *config.Dashboard) { d.Listen = ":8080" },
		func(d *config.Dashboard) { d.Listen = "0.0.0.0:8080" },
		func(d *config.Dashboard) { d.PublicURL = "https://ops.example.com" },
		func(d *config.Dashboard) { d.TrustedProxies = []string{"127.0.0.1"} },
	} {
		s := newSite(t, configure)
		for _, path := range []string{"/dashboard", "/dashboard/login", "/api/v1/queues"} {
			assert.Equal(t, "403 no_login_configured", outcome(s.get(path)))
		}
	}
}

func TestCrossSiteWritesAreRefused(t *testing.T) {
	open := newSite(t, func(*config.Dashboard) {})
	assert.Equal(t, "403 cross_site", outcome(open.post("/dashboard", header("Sec-Fetch-Site", "cross-site"))))
	assert.Equal(t, "403 cross_site", outcome(open.post("/api/v1/x", header("Origin", "http://localhost:9999"))))

	proxied := newSite(t, func(d *config.Dashboard) { d.Password, d.PublicURL = "right", "https://Ops.example.com:443" })
	assert.Equal(t, "403 cross_site", outcome(proxied.logIn("admin", "right", header("Origin", "https://example.com"))))
	assert.Equal(t, "303 /dashboard", outcome(proxied.logIn("admin", "right", header("Origin", "https://ops.example.com"))))
}

func TestRefusalsCarryTheSecurityHeadersToo(t *testing.T) {
	headers := newSite(t, withAdmin).get("/api/v1/queues").Header()
	assert.Contains(t, headers.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'; style-src 'self';")
	assert.NotContains(t, headers.Get("Content-Security-Policy"), "unsafe")
	assert.Equal(t, "nosniff", headers.Get("X-Content-Type-Options"))
	assert.Equal(t, "no-store", headers.Get("Cache-Control"))
	assert.Equal(t, `Bearer realm="boqd"`, headers.Get("WWW-Authenticate"))
}

func TestPrefixMayBeStrippedOrNot(t *testing.T) {
	s := newSite(t, func(d *config.Dashboard) { d.Password, d.PublicURL = "right", "https://ops.example.com/dash" })
	login := s.logIn("admin", "right")
	assert.Equal(t, "303 /dash/dashboard", outcome(login))
	require.Len(t, cookies(login), 1)
	assert.Equal(t, "/dash/", cookies(login)[0].Path)
	assert.True(t, cookies(login)[0].Secure)

	for _, path := range []string{"/dashboard/poison", "/dash/dashboard/poison"} {
		assert.Equal(t, "303 /dash/dashboard/login?next=%2Fdashboard%2Fpoison", outcome(s.get(path)))
		assert.Equal(t, "200 admin operator /dashboard/poison", outcome(s.get(path, cookiesOf(login))))
	}
	assert.Equal(t, "303 /dash/dashboard", outcome(s.get("/dash")))
	s.get("/dash/dashboard/login")
	assert.Equal(t, "/dash/dashboard/login", s.form.Action)
}

func TestTokens(t *testing.T) {
	s := newSite(t, func(d *config.Dashboard) {
		d.Tokens = []config.Token{{Name: "reader", Token: "r", Role: config.RoleViewer}, {Name: "script", Token: "w", Role: config.RoleOperator}}
	})
	assert.Equal(t, "200 reader viewer /api/v1/x", outcome(s.get("/api/v1/x", header("Authorization", "bearer r"))))
	assert.Equal(t, "403 not_operator", outcome(s.post("/api/v1/x", header("Authorization", "Bearer r"))))
	assert.Equal(t, "200 script operator /api/v1/x", outcome(s.post("/api/v1/x", header("Authorization", "Bearer w"))))
	assert.Equal(t, "401 bad_token", outcome(s.get("/api/v1/x", header("Authorization", "Bearer"))))
	assert.Equal(t, "401 login_required", outcome(s.get("/dashboard")), "there is no form to send anyone to")
}
