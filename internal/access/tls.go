package access

import (
	"crypto/tls"
	"fmt"
	"sync/atomic"

	"boqd/internal/config"
)

// TLSConfig returns what the dashboard serves HTTPS with, or nil if it has no certificate.
// The files are read at each handshake, so a renewed certificate needs no restart.
func TLSConfig(files config.DashboardTLS) (*tls.Config, error) {
	if files == (config.DashboardTLS{}) {
		return nil, nil
	}
	first, err := tls.LoadX509KeyPair(files.CertificateFile, files.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("load Dashboard.Tls.CertificateFile and KeyFile: %w", err)
	}
	var lastGood atomic.Pointer[tls.Certificate]
	lastGood.Store(&first)
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			// In the middle of a renewal the two files do not match.
			if current, err := tls.LoadX509KeyPair(files.CertificateFile, files.KeyFile); err == nil {
				lastGood.Store(&current)
			}
			return lastGood.Load(), nil
		},
	}, nil
}
