package access_test

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"boqd/internal/access"
	"boqd/internal/config"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
)

func TestPasswordLogin(t *testing.T) {
	s := newSite(t, func(d *config.Dashboard) {
		d.Password, d.Users = "right", []config.User{user(t, "support", "theirs", config.RoleViewer)}
	})
	assert.Equal(t, "303 /dashboard/login?next=%2Fdashboard%2Fpoison%3Fq%3D1", outcome(s.get("/dashboard/poison?q=1")))
	assert.Equal(t, "401 login_required", outcome(s.get("/dashboard", header("Sec-Fetch-Mode", "cors"))))
	for _, wrong := range [][2]string{{"admin", "theirs"}, {"support", "right"}, {"hunter2", "theirs"}, {"", ""}} {
		refusal := s.logIn(wrong[0], wrong[1])
		assert.Equal(t, "401 bad_password", outcome(refusal))
		assert.Empty(t, cookies(refusal))
	}

	viewer := s.logIn(" Support ", "theirs")
	require.Len(t, cookies(viewer), 1)
	assert.True(t, cookies(viewer)[0].HttpOnly)
	assert.False(t, cookies(viewer)[0].Secure)
	assert.Equal(t, http.SameSiteLaxMode, cookies(viewer)[0].SameSite)
	assert.Equal(t, "200 support viewer /dashboard", outcome(s.get("/dashboard", cookiesOf(viewer))))
	assert.Equal(t, "403 not_operator", outcome(s.post("/dashboard", cookiesOf(viewer))))
	assert.Equal(t, "200 admin operator /dashboard", outcome(s.post("/dashboard", cookiesOf(s.logIn("admin", "right")))))

	logout := s.post(access.LogoutPath, cookiesOf(viewer))
	assert.Equal(t, "303 /dashboard/login", outcome(logout))
	assert.Negative(t, cookies(logout)[0].MaxAge)
	assert.NotRegexp(t, "right|theirs|hunter2", s.log.String())
}

func TestSessionsFollowTheSettings(t *testing.T) {
	support := user(t, "support", "theirs", config.RoleOperator)
	with := func(users ...config.User) *site {
		return newSite(t, func(d *config.Dashboard) { d.Password, d.Users = "right", users })
	}
	first := with(support)
	login := first.logIn("support", "theirs")
	visit := func(s *site) string { return outcome(s.get("/api/v1", cookiesOf(login))) }
	demoted := support
	demoted.Role = config.RoleViewer

	assert.Equal(t, "200 support operator /api/v1", visit(with(support, user(t, "new", "x", config.RoleViewer))), "a replica")
	assert.Equal(t, "200 support viewer /api/v1", visit(with(demoted)))
	assert.Equal(t, "401 login_required", visit(with(user(t, "support", "changed", config.RoleOperator))))
	assert.Equal(t, "401 login_required", visit(with()))

	otherAdmin := newSite(t, func(d *config.Dashboard) { d.Password = "other" }).logIn("admin", "other")
	assert.Equal(t, "401 login_required", outcome(first.get("/api/v1", cookiesOf(otherAdmin))))

	value := []byte(cookies(login)[0].Value)
	value[len(value)/2] ^= 1
	assert.Equal(t, "401 login_required", outcome(first.get("/api/v1", header("Cookie", "boqd_session="+string(value)))))

	first.now = first.now.Add(12*time.Hour - time.Second)
	assert.Equal(t, "200 support operator /api/v1", visit(first))
	first.now = first.now.Add(time.Second)
	assert.Equal(t, "401 login_required", visit(first))
}

func TestLoginWaitsForTheDatabase(t *testing.T) {
	s := newSite(t, withAdmin)
	s.keyErr = errors.New("down")
	assert.Equal(t, "503 sessions_unavailable", outcome(s.logIn("admin", "right")))
	assert.Equal(t, "503 sessions_unavailable", outcome(s.get("/dashboard", header("Cookie", "boqd_session=x"))))
	s.keyErr = nil
	assert.Equal(t, "303 /dashboard", outcome(s.logIn("admin", "right")))
}

func TestLoginReturnsOnlyToAPage(t *testing.T) {
	s := newSite(t, withAdmin)
	after := func(next string) string {
		return outcome(s.send(http.MethodPost, access.LoginPath, url.Values{"name": {"admin"}, "password": {"right"}, "next": {next}}))
	}
	assert.Equal(t, "303 /dashboard/poison?q=a%2Fb", after("/dashboard/poison?q=a%2Fb"))
	for _, next := range []string{
		"https://example.com/dashboard/x", "//example.com/dashboard", `/\example.com`, "/dashboard/../..//example.com", "/dashboard/%2e%2e/x",
		`/dashboard/..\x`, "/dashboardx", "/dashboard/x\r\nA: b", "/dashboard/login", "/dashboard/oidc/start",
	} {
		assert.Equal(t, "303 /dashboard", after(next), next)
	}
	assert.Equal(t, "401 bad_password", after(strings.Repeat("x", 20_000)), "an oversized form is not read")
}

func TestHashPassword(t *testing.T) {
	hash, err := access.HashPassword("contraseña")
	require.NoError(t, err)
	assert.NoError(t, bcrypt.CompareHashAndPassword([]byte(hash), []byte("contraseña")))
	for _, password := range []string{"", strings.Repeat("x", 73)} {
		_, err := access.HashPassword(password)
		assert.ErrorContains(t, err, "1 to 72 bytes")
	}
}
