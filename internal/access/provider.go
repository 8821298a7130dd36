package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"boqd/internal/config"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

var providerClient = &http.Client{Timeout: 10 * time.Second}

// provider talks to the OpenID Connect provider, which it discovers at the first login that finds it up.
type provider struct {
	settings    config.OIDC
	redirectURL string
	discovered  atomic.Pointer[oidc.Provider]
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	remote := p.discovered.Load()
	if remote == nil {
		var err error
		if remote, err = oidc.NewProvider(oidc.ClientContext(ctx, providerClient), p.settings.Issuer); err != nil {
			return nil, nil, fmt.Errorf("discover the provider: %w", err)
		}
		p.discovered.Store(remote)
	}
	return remote, &oauth2.Config{
		ClientID:     p.settings.ClientID,
		ClientSecret: p.settings.ClientSecret.Reveal(),
		Endpoint:     remote.Endpoint(),
		RedirectURL:  p.redirectURL,
		Scopes:       append([]string{oidc.ScopeOpenID, "profile", "email"}, p.settings.Scopes...),
	}, nil
}

func (p *provider) loginURL(ctx context.Context, login flow) (string, error) {
	_, client, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(login.State, oidc.Nonce(login.Nonce), oauth2.S256ChallengeOption(login.Verifier)), nil
}

// redeem turns the provider's answer into the claims of a verified ID token.
func (p *provider) redeem(ctx context.Context, answer url.Values, login flow) (claims, error) {
	if answer.Has("error") {
		return nil, fmt.Errorf("the provider answered %.80q", answer.Get("error"))
	}
	remote, client, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	ctx = oidc.ClientContext(ctx, providerClient)
	tokens, err := client.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(login.Verifier))
	if err != nil {
		return nil, fmt.Errorf("redeem the code: %w", err)
	}
	signed, _ := tokens.Extra("id_token").(string)
	token, err := remote.Verifier(&oidc.Config{ClientID: p.settings.ClientID}).Verify(ctx, signed)
	if err != nil {
		return nil, fmt.Errorf("verify the ID token: %w", err)
	}
	if !sameSecret(token.Nonce, login.Nonce) {
		return nil, errors.New("the ID token belongs to another login")
	}
	var person claims
	if err := token.Claims(&person); err != nil {
		return nil, fmt.Errorf("read the ID token: %w", err)
	}
	// Some providers let people type any address into their profile.
	if person["email_verified"] != true {
		delete(person, "email")
	}
	return person, nil
}

// claims are an ID token's, whose shape each provider chooses.
type claims map[string]any

// values returns the text or texts of a claim. A name with dots is a path, unless a claim has that very name.
func (c claims) values(name string) []string {
	var texts []string
	switch claim := c[name].(type) {
	case string:
		return []string{claim}
	case []any:
		for _, item := range claim {
			if text, ok := item.(string); ok {
				texts = append(texts, text)
			}
		}
	case nil:
		parent, rest, _ := strings.Cut(name, ".")
		if nested, ok := c[parent].(map[string]any); ok {
			return claims(nested).values(rest)
		}
	}
	return texts
}

func (c claims) name() string {
	return cmp.Or(slices.Concat(c.values("email"), c.values("preferred_username"), c.values("sub"))...)
}

// role is empty for someone who may not come in.
func (c claims) role(settings config.OIDC) config.Role {
	var role config.Role
	for _, value := range c.values(settings.RoleClaim) {
		if slices.Contains(settings.Operators, value) {
			return config.RoleOperator
		}
		if slices.Contains(settings.Viewers, value) {
			role = config.RoleViewer
		}
	}
	return role
}
