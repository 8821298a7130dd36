package access_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"boqd/internal/config"

	"github.com/stretchr/testify/assert"
)

// guesses counts the wrong attempts, out of 100, that are checked rather than throttled.
func guesses(attempt func(i int) int) int {
	checked := 0
	for i := range 100 {
		if attempt(i) == http.StatusUnauthorized {
			checked++
		}
	}
	return checked
}

func TestFailedLoginsAreThrottled(t *testing.T) {
	s := newSite(t, withAdmin)
	session := s.logIn("admin", "right")
	assert.Equal(t, 5, guesses(func(int) int { return s.logIn("admin", "wrong").Code }))

	refusal := s.logIn("ADMIN", "right")
	assert.Equal(t, "429 too_many_attempts", outcome(refusal))
	assert.Equal(t, "60", refusal.Header().Get("Retry-After"))
	assert.Equal(t, http.StatusOK, s.get("/dashboard", cookiesOf(session)).Code)
	assert.Equal(t, http.StatusSeeOther, s.logIn("admin", "right", from("192.0.2.1:1")).Code)
	s.now = s.now.Add(61 * time.Second)
	assert.Equal(t, http.StatusSeeOther, s.logIn("admin", "right").Code)
}

func TestWhoCountsAsOneClient(t *testing.T) {
	for name, test := range map[string]struct {
		peer, forwarded string
		want            int
	}{
		"many addresses":                  {"192.0.2.%d:1", "unknown%d", 50},
		"one IPv6 network":                {"[2001:db8::%d]:1", "unknown%d", 5},
		"header from an untrusted peer":   {"192.0.2.1:%d", "198.51.100.%d", 5},
		"clients behind trusted proxies":  {"10.0.0.1:%d", "198.51.100.%d, 10.0.0.2", 50},
		"client that writes its own hops": {"10.0.0.1:%d", "198.51.100.%d, 192.0.2.1", 5},
	} {
		s := newSite(t, func(d *config.Dashboard) { d.Password, d.TrustedProxies = "right", []string{"10.0.0.0/8"} })
		assert.Equal(t, test.want, guesses(func(i int) int {
			return s.logIn("admin", "wrong", from(fmt.Sprintf(test.peer, i)), header("X-Forwarded-For", fmt.Sprintf(test.forwarded, i))).Code
		}), name)
	}
}

func TestFailedTokensAreThrottled(t *testing.T) {
	s := newSite(t, func(d *config.Dashboard) {
		d.Tokens = []config.Token{{Name: "t", Token: "right", Role: config.RoleViewer}}
	})
	call := func(token string) int { return s.get("/api/v1", header("Authorization", "Bearer "+token)).Code }

	assert.Equal(t, 5, guesses(func(int) int { return call("stale") }))
	assert.Equal(t, http.StatusOK, call("right"), "a stale token does not lock out its neighbours")

	var checked atomic.Int32
	var callers sync.WaitGroup
	for i := range 100 {
		callers.Go(func() {
			if call(fmt.Sprint(i)) == http.StatusUnauthorized {
				checked.Add(1)
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, 25, checked.Load())
	assert.Equal(t, http.StatusTooManyRequests, call("right"))
}
