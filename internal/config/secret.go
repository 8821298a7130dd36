package config

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
)

const masked = "********"

// Secret is text that fmt, slog and encoding/json show only as a mask.
// A setting of this type can also be given as NAMEFile, the path of a file that holds it.
type Secret string

// Reveal returns the text itself.
func (s Secret) Reveal() string { return string(s) }

// String returns a mask, or nothing for an empty secret.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return masked
}

// Format masks the secret under every verb, including those that ignore String.
func (s Secret) Format(out fmt.State, _ rune) { _, _ = io.WriteString(out, s.String()) }

// MarshalText masks the secret in JSON and in logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// withoutPath shows only where a URL leads, since chat tools put their credential in the path.
func (s Secret) withoutPath() string {
	address, ok := s.unambiguousURL()
	if !ok {
		return s.String()
	}
	return address.Scheme + "://" + address.Host + "/" + masked
}

var harmlessDatabaseParameters = []string{
	"application_name", "connect_timeout", "dbname", "host", "port", "search_path",
	"sslcert", "sslkey", "sslmode", "sslrootcert", "target_session_attrs", "user",
}

// withoutPassword shows a URL, less any part that could be a password.
func (s Secret) withoutPassword() string {
	if strings.HasPrefix(s.Reveal(), sqlitePrefix) {
		return s.Reveal()
	}
	address, ok := s.unambiguousURL()
	if !ok {
		return s.String()
	}
	shown := address.Scheme + "://"
	if address.User != nil {
		shown += address.User.Username()
		if _, set := address.User.Password(); set {
			shown += ":" + masked
		}
		shown += "@"
	}
	shown += address.Host + address.Path
	separator := "?"
	for parameter := range strings.SplitSeq(address.RawQuery, "&") {
		if parameter == "" {
			continue
		}
		if name, _, _ := strings.Cut(parameter, "="); !slices.Contains(harmlessDatabaseParameters, name) {
			// What follows may be the rest of a password with an unescaped "&".
			return shown + separator + masked
		}
		shown += separator + parameter
		separator = "&"
	}
	return shown
}

// unambiguousURL refuses an "@" after the host: an unescaped "/", "?" or "#" may have turned a password into host and path.
func (s Secret) unambiguousURL() (*url.URL, bool) {
	address, err := url.Parse(s.Reveal())
	if err != nil || address.Scheme == "" || address.Opaque != "" {
		return nil, false
	}
	return address, !strings.Contains(address.Path+address.RawQuery+address.Fragment, "@")
}
