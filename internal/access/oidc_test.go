package access_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"boqd/internal/config"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

type claims = map[string]any

// mockProvider is an OpenID Connect provider on loopback that insists on PKCE and the client secret.
type mockProvider struct {
	url string

	mutex     sync.Mutex
	down      bool
	challenge string
	idToken   string
	signer    *rsa.PrivateKey
}

func newKey(t *testing.T) *rsa.PrivateKey {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	return key
}

func newMockProvider(t *testing.T) *mockProvider {
	t.Helper()
	p := &mockProvider{signer: newKey(t)}
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.signer.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		_, secret, _ := r.BasicAuth()
		switch {
		case p.down:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path != "/token":
			discovery.ServeHTTP(w, r)
		case secret != "secret" || r.FormValue("code") != "code" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.challenge:
			w.WriteHeader(http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "application/json")
			assert.NoError(t, json.NewEncoder(w).Encode(claims{"access_token": "unused", "id_token": p.idToken}))
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	discovery.SetIssuer(server.URL)
	return p
}

func (p *mockProvider) setDown(down bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.down = down
}

func (p *mockProvider) site(t *testing.T, roleClaim string) *site {
	return newSite(t, func(d *config.Dashboard) {
		d.PublicURL = "https://ops.example.com"
		d.OIDC = config.OIDC{
			Issuer: p.url, ClientID: "boqd", ClientSecret: "secret",
			RoleClaim: roleClaim, Operators: []string{"ops", "ops@example.com"}, Viewers: []string{"support"},
		}
	})
}

// approve starts a login at the site, and returns the callback and the cookie that a browser would come back with.
func (p *mockProvider) approve(t *testing.T, s *site, person claims) (string, option) {
	t.Helper()
	start := s.get("/dashboard/oidc/start?next=/dashboard/poison")
	address, err := url.Parse(start.Header().Get("Location"))
	require.NoError(t, err)
	request := address.Query()
	require.Equal(t, "https://ops.example.com/dashboard/oidc/callback", request.Get("redirect_uri"))

	token := claims{"iss": p.url, "aud": "boqd", "sub": "u1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": request.Get("nonce")}
	maps.Copy(token, person)
	encoded, err := json.Marshal(token)
	require.NoError(t, err)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.challenge, p.idToken = request.Get("code_challenge"), oidctest.SignIDToken(p.signer, "key", oidc.RS256, string(encoded))
	return "/dashboard/oidc/callback?code=code&state=" + request.Get("state"), cookiesOf(start)
}

func TestProviderLogin(t *testing.T) {
	p := newMockProvider(t)
	operator := claims{"groups": "ops"}

	t.Run("gives the role in the claim", func(t *testing.T) {
		for _, test := range []struct {
			claim  string
			person claims
			want   string
		}{
			{"groups", claims{"groups": []string{"support", "ops"}, "preferred_username": "name"}, "name operator"},
			{"realm.roles", claims{"realm": claims{"roles": []string{"support"}}}, "u1 viewer"},
			{"https://example.com/role", claims{"https://example.com/role": "ops"}, "u1 operator"},
			{"email", claims{"email": "ops@example.com", "email_verified": true}, "ops@example.com operator"},
		} {
			s, replica := p.site(t, test.claim), p.site(t, test.claim)
			login := replica.get(p.approve(t, s, test.person))
			assert.Equal(t, "303 /dashboard/poison", outcome(login))
			assert.Equal(t, "200 "+test.want+" /api/v1", outcome(s.get("/api/v1", cookiesOf(login))))
			assert.Equal(t, "401 login_required", outcome(p.site(t, "other").get("/api/v1", cookiesOf(login))))
			assert.Equal(t, "401 login_required", outcome(newSite(t, withAdmin).get("/api/v1", cookiesOf(login))))
		}
	})

	t.Run("admits nobody by default", func(t *testing.T) {
		s := p.site(t, "email")
		for _, person := range []claims{{}, {"email": "other@example.com", "email_verified": true}, {"email": "ops@example.com"}} {
			assert.Equal(t, "403 no_role", outcome(s.get(p.approve(t, s, person))))
		}
	})

	t.Run("outlasts a provider that is down", func(t *testing.T) {
		p.setDown(true)
		s := p.site(t, "groups")
		assert.Equal(t, "502 provider_unavailable", outcome(s.get("/dashboard/oidc/start")))
		assert.Equal(t, "https://ops.example.com/dashboard/oidc/start?next=%2Fdashboard", s.form.ProviderURL)
		p.setDown(false)
		assert.Equal(t, "303 /dashboard/poison", outcome(s.get(p.approve(t, s, operator))))
	})

	t.Run("refuses an answer that is not this login's", func(t *testing.T) {
		const refused = "401 provider_login_failed"
		s := p.site(t, "groups")
		for claim, value := range (claims{"nonce": "other", "aud": "other", "iss": "https://example.com", "exp": 1}) {
			assert.Equal(t, refused, outcome(s.get(p.approve(t, s, claims{"groups": "ops", claim: value}))), claim)
		}
		callback, cookie := p.approve(t, s, operator)
		assert.Equal(t, refused, outcome(s.get(callback)), "no cookie")
		assert.Equal(t, refused, outcome(s.get(callback+"x", cookie)), "other state")
		assert.Equal(t, refused, outcome(s.get(callback+"&error=access_denied", cookie)))
		s.now = s.now.Add(11 * time.Minute)
		assert.Equal(t, refused, outcome(s.get(callback, cookie)), "too late")
		p.signer = newKey(t)
		assert.Equal(t, refused, outcome(s.get(p.approve(t, s, operator))), "other signer")
	})
}
