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

// login is all that queues must have in common to share a session.
type login struct {
	options   mqi.ConnectOptions
	tokenFile string
}

func loginOf(s config.Settings) login { return login{Endpoint(s, nil).Options, s.TokenFile} }
