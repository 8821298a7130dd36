package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strings"

	"boqd/internal/config"

	"golang.org/x/crypto/bcrypt"
)

const (
	bcryptCost       = 12
	maxPasswordBytes = 72
)

// HashPassword returns the value of a user's PasswordHash setting.
func HashPassword(password string) (string, error) {
	if password == "" || len(password) > maxPasswordBytes {
		return "", errors.New("a password must be 1 to 72 bytes long")
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcryptCost)
	return string(hash), err
}

// account is a local login: one of Dashboard.Users, or admin.
type account struct {
	name       string
	role       config.Role
	credential config.Secret
	hashed     bool
}

func (g *Guard) account(name string) (account, bool) {
	settings := g.options.Settings
	if settings.Password != "" && strings.EqualFold(name, config.AdminUser) {
		return account{name: config.AdminUser, role: config.RoleOperator, credential: settings.Password}, true
	}
	for _, user := range settings.Users {
		if strings.EqualFold(name, user.Name) {
			return account{name: user.Name, role: user.Role, credential: user.PasswordHash, hashed: true}, true
		}
	}
	return account{}, false
}

// passwordMatches spends a bcrypt check on unknown names too, so its time does not tell which names exist.
func (g *Guard) passwordMatches(login account, password string) bool {
	if login.hashed {
		return bcrypt.CompareHashAndPassword([]byte(login.credential), []byte(password)) == nil
	}
	if users := g.options.Settings.Users; len(users) > 0 {
		_ = bcrypt.CompareHashAndPassword([]byte(users[0].PasswordHash), []byte(password))
	}
	return sameSecret(password, login.credential.Reveal())
}

// sameSecret takes a time that tells nothing of the secret, not even its length. Nothing matches an empty secret.
func sameSecret(presented, secret string) bool {
	a, b := sha256.Sum256([]byte(presented)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && secret != ""
}
