package daemon

import (
	"boqd/internal/config"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
)

// Endpoint turns settings into the way to their queue.
func Endpoint(s config.Settings, connect mqi.Connect) mq.Endpoint {
	return mq.Endpoint{
		Connect: connect, TokenFile: s.TokenFile, BackoutQueue: s.BackoutQueueName, RequestQueue: s.QueueName,
		Options: mqi.ConnectOptions{
			QueueManager: s.QueueManagerName, Channel: s.Channel, ConnectionName: s.ConnectionInfo, CCDTURL: s.CCDTURL,
			ApplName: "boqd", User: s.User, Password: s.Password.Reveal(),
			CipherSpec: s.TLS.CipherSpec, PeerName: s.TLS.PeerName, CertificateLabel: s.TLS.CertificateLabel,
			KeyRepository: s.TLS.KeyRepository, KeyRepositoryPassword: s.TLS.KeyRepositoryPassword.Reveal(),
		},
	}
}

// connect keeps the session that it has.
func (d *Daemon) connect() (err error) {
	if d.session != nil {
		return nil
	}
	if err := d.disconnect(); err != nil {
		return err
	}
	d.session, err = Endpoint(d.Settings, d.Connect).Dial(&d.watchdog)
	return err
}

func (d *Daemon) disconnect() (err error) {
	if d.session != nil {
		d.session, d.closing = nil, d.session
	}
	if d.closing != nil {
		if err = d.closing.Close(); err == nil {
			d.closing = nil
		}
	}
	return err
}
