package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MQ's limits, in bytes.
const (
	maxObjectName     = 48
	maxChannelName    = 20
	maxConnectionInfo = 264
	maxUser           = 1024
	maxPassword       = 256
	maxCipherSpec     = 32
	maxKeyRepository  = 256
	maxLabel          = 64
	maxPeerName       = 1024
)

const defaultCipherSpec = "ANY_TLS12_OR_HIGHER"

var (
	objectNamePattern = regexp.MustCompile(`^[A-Za-z0-9._/%]*$`)
	addressPattern    = regexp.MustCompile(`^([^\s()]+)\s*(?:\(\s*(\d+)\s*\))?$`)
	hostPattern       = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
)

func objectName(setting, name string, length int) error {
	if !objectNamePattern.MatchString(name) {
		return fmt.Errorf("%s: %.80q is not an MQ name, which has only letters, digits and . _ / %%", setting, name)
	}
	return cmp.Or(required(setting, name), atMost(setting, name, length))
}

func (s *Settings) validateConnection() error {
	if s.CCDTURL != "" {
		return cmp.Or(
			// With a channel table, a leading * selects a group of queue managers.
			objectName("QueueManagerName", strings.TrimPrefix(s.QueueManagerName, "*"), maxObjectName),
			s.validateChannelTable(),
		)
	}
	return cmp.Or(
		objectName("QueueManagerName", s.QueueManagerName, maxObjectName),
		objectName("Channel", s.Channel, maxChannelName),
		required("ConnectionInfo", s.ConnectionInfo),
		s.validateAddresses(),
	)
}

func (s *Settings) validateChannelTable() error {
	if s.Channel != "" || s.ConnectionInfo != "" {
		return errors.New("CcdtUrl conflicts with Channel and ConnectionInfo, which the table supplies; keep one or the other")
	}
	if s.TLS.CipherSpec != "" || s.TLS.PeerName != "" {
		return errors.New("CcdtUrl conflicts with Tls.CipherSpec and Tls.PeerName, which MQ would ignore; set them in the table")
	}
	address, err := url.Parse(s.CCDTURL)
	if err != nil || !slices.Contains([]string{"", "file", "http", "https", "ftp"}, address.Scheme) {
		return errors.New("CcdtUrl must be a path, or a file://, http://, https:// or ftp:// URL")
	}
	return nil
}

// validateAddresses also drops the blanks that people put around commas and brackets.
func (s *Settings) validateAddresses() error {
	for address := range strings.SplitSeq(s.ConnectionInfo, ",") {
		if err := validateAddress(strings.TrimSpace(address)); err != nil {
			return fmt.Errorf("ConnectionInfo: %w", err)
		}
	}
	s.ConnectionInfo = strings.Join(strings.Fields(s.ConnectionInfo), "")
	return atMost("ConnectionInfo", s.ConnectionInfo, maxConnectionInfo)
}

func validateAddress(address string) error {
	if host, port, err := net.SplitHostPort(address); err == nil && isHost(host) && isPort(port) {
		return fmt.Errorf("MQ does not take host:port; write %s(%s)", host, port)
	}
	parts := addressPattern.FindStringSubmatch(address)
	if parts == nil || !isHost(parts[1]) {
		return fmt.Errorf("%.80q is not host(port), as in mq.example.com(1414)", address)
	}
	if parts[2] != "" && !isPort(parts[2]) {
		return fmt.Errorf("the port in %.80q must be from 1 to 65535", address)
	}
	return nil
}

func isHost(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil || hostPattern.MatchString(text)
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

func (s *Settings) validateQueueNames() error {
	if err := objectName("BackoutQueueName", s.BackoutQueueName, maxObjectName); err != nil {
		return err
	}
	if s.Routes().NoRequestQueue && len(s.AllowedQueues) == 0 {
		return fmt.Errorf("QueueName is required, since BackoutQueueName %s is not of the form X.BOQ; a dead-letter queue needs AllowedQueues instead", s.BackoutQueueName)
	}
	if s.QueueName != "" {
		if err := cmp.Or(objectName("QueueName", s.QueueName, maxObjectName), s.validateTarget("QueueName", s.QueueName)); err != nil {
			return err
		}
	}
	return each("AllowedQueues", s.AllowedQueues, s.validateAllowedQueue)
}

func (s *Settings) validateAllowedQueue(setting string, pattern *string) error {
	if !strings.Contains(*pattern, "*") {
		return s.validateTarget(setting, *pattern)
	}
	// A pattern is sound if it gives a name when each * is filled in.
	if s.validateTarget(setting, strings.ReplaceAll(*pattern, "*", "_")) != nil {
		return fmt.Errorf("%s: %.80q is not a pattern of MQ names, as APP.* and APP.*@QM2 are", setting, *pattern)
	}
	return nil
}

// validateTarget checks a QUEUE or QUEUE@QMGR that messages are sent to.
func (s *Settings) validateTarget(setting, target string) error {
	queue, manager, qualified := strings.Cut(target, "@")
	if queue == s.BackoutQueueName && (!qualified || manager == s.QueueManagerName) {
		return fmt.Errorf("%s must differ from BackoutQueueName: messages would go straight back to %s", setting, queue)
	}
	if qualified {
		return cmp.Or(objectName(setting, queue, maxObjectName), objectName(setting+"'s queue manager", manager, maxObjectName))
	}
	return objectName(setting, queue, maxObjectName)
}

func (s *Settings) validateCredentials() error {
	switch {
	case s.TokenFile != "" && s.User != "":
		return errors.New("TokenFile conflicts with User: MQ takes a token or a password, so keep one")
	case s.Password != "" && s.User == "":
		return fmt.Errorf("%w with Password", required("User", s.User))
	}
	return cmp.Or(atMost("User", s.User, maxUser), atMost("Password", s.Password, maxPassword))
}

func (s *Settings) validateTLS() error {
	// MQ connects in plaintext when the cipher is empty, whatever else is set.
	if s.TLS != (TLS{}) && s.TLS.CipherSpec == "" && s.CCDTURL == "" {
		s.TLS.CipherSpec = defaultCipherSpec
	}
	return cmp.Or(
		atMost("Tls.CipherSpec", s.TLS.CipherSpec, maxCipherSpec),
		atMost("Tls.KeyRepository", s.TLS.KeyRepository, maxKeyRepository),
		atMost("Tls.CertificateLabel", s.TLS.CertificateLabel, maxLabel),
		atMost("Tls.PeerName", s.TLS.PeerName, maxPeerName),
	)
}
