package access_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"

	"boqd/internal/access"
	"boqd/internal/config"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeCertificate(t *testing.T, files config.DashboardTLS, name string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{name}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(files.CertificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	require.NoError(t, os.WriteFile(files.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

func TestTLSConfigFollowsRenewals(t *testing.T) {
	plain, err := access.TLSConfig(config.DashboardTLS{})
	require.NoError(t, err)
	assert.Nil(t, plain)

	files := config.DashboardTLS{CertificateFile: filepath.Join(t.TempDir(), "crt"), KeyFile: filepath.Join(t.TempDir(), "key")}
	_, err = access.TLSConfig(files)
	require.ErrorContains(t, err, "Dashboard.Tls.CertificateFile")

	writeCertificate(t, files, "first")
	secure, err := access.TLSConfig(files)
	require.NoError(t, err)
	served := func() string {
		certificate, err := secure.GetCertificate(nil)
		require.NoError(t, err)
		return certificate.Leaf.DNSNames[0]
	}
	assert.Equal(t, "first", served())
	writeCertificate(t, files, "renewed")
	assert.Equal(t, "renewed", served())
	require.NoError(t, os.Remove(files.KeyFile))
	assert.Equal(t, "renewed", served())
}
