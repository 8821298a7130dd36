package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/gorilla/securecookie"
)

const minKeyBytes = 32

var errNoCookie = errors.New("the cookie is missing, altered or expired")

// cookieJar writes and reads signed, expiring cookies.
type cookieJar struct {
	fetchKey func(context.Context) ([]byte, error)
	now      func() time.Time
	public   *url.URL
	cached   atomic.Pointer[[]byte]
}

// envelope puts the expiry under the signature, where a browser cannot extend it.
type envelope struct {
	Expires time.Time
	Content any
}

func (j *cookieJar) key(ctx context.Context) ([]byte, error) {
	if key := j.cached.Load(); key != nil {
		return *key, nil
	}
	key, err := j.fetchKey(ctx)
	if err != nil {
		return nil, fmt.Errorf("get the session key: %w", err)
	}
	if len(key) < minKeyBytes {
		return nil, fmt.Errorf("the session key has %d bytes and needs %d", len(key), minKeyBytes)
	}
	j.cached.Store(&key)
	return key, nil
}

func codec(key []byte) *securecookie.SecureCookie {
	return securecookie.New(key, nil).MaxAge(0).SetSerializer(securecookie.JSONEncoder{})
}

func (j *cookieJar) write(w http.ResponseWriter, r *http.Request, name string, content any, lifetime time.Duration) error {
	key, err := j.key(r.Context())
	if err != nil {
		return err
	}
	value, err := codec(key).Encode(name, envelope{Expires: j.now().Add(lifetime), Content: content})
	if err != nil {
		return fmt.Errorf("sign a cookie: %w", err)
	}
	j.set(w, r, name, value, int(lifetime.Seconds()))
	return nil
}

// read fills content, which is a pointer. Any error but errNoCookie means that the key is unavailable.
func (j *cookieJar) read(r *http.Request, name string, content any) error {
	cookie, err := r.Cookie(name)
	if err != nil {
		return errNoCookie
	}
	key, err := j.key(r.Context())
	if err != nil {
		return err
	}
	signed := envelope{Content: content}
	if codec(key).Decode(name, cookie.Value, &signed) != nil || !j.now().Before(signed.Expires) {
		return errNoCookie
	}
	return nil
}

func (j *cookieJar) clear(w http.ResponseWriter, r *http.Request, name string) {
	j.set(w, r, name, "", -1)
}

func (j *cookieJar) set(w http.ResponseWriter, r *http.Request, name, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     j.public.Path + "/",
		MaxAge:   maxAge,
		HttpOnly: true,
		// Lax, so that a link in an alert and the return from the provider both arrive signed in.
		SameSite: http.SameSiteLaxMode,
		// Anyone can send the header, but it only makes their own cookie stricter.
		Secure: r.TLS != nil || j.public.Scheme == "https" || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}
