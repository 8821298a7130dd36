//go:build ibmmq

package ibm

import (
	"boqd/internal/message"
	"boqd/internal/mq/mqi"

	"github.com/ibm-messaging/mq-golang/v5/ibmmq"
)

// Available reports whether this build can reach IBM MQ.
const Available = true

// Connect is an mqi.Connect. A token takes the place of a user and password.
func Connect(o mqi.ConnectOptions) (mqi.Conn, error) {
	reserveProcessors()
	cno := ibmmq.NewMQCNO()
	cno.Options = ibmmq.MQCNO_CLIENT_BINDING | ibmmq.MQCNO_RECONNECT_DISABLED
	cno.ApplName, cno.CCDTUrl = o.ApplName, o.CCDTURL
	cno.ClientConn, cno.SecurityParms, cno.SSLConfig = channel(o), credentials(o), keys(o)

	manager, err := ibmmq.Connx(o.QueueManager, cno)
	if err = translate("MQCONNX", err); failed(err) {
		return nil, err
	}
	return &conn{manager: &manager, objects: map[mqi.Handle]*ibmmq.MQObject{}, gmo: *ibmmq.NewMQGMO(), pmo: *ibmmq.NewMQPMO()}, nil
}

func channel(o mqi.ConnectOptions) *ibmmq.MQCD {
	if o.CCDTURL != "" { // an MQCD would override the table
		return nil
	}
	cd := ibmmq.NewMQCD()
	cd.ChannelName, cd.ConnectionName = o.Channel, o.ConnectionName
	cd.SSLCipherSpec, cd.SSLPeerName = o.CipherSpec, o.PeerName
	cd.MaxMsgLength = message.MaxSize
	return cd
}

func credentials(o mqi.ConnectOptions) *ibmmq.MQCSP {
	switch {
	case o.Token != "":
		return &ibmmq.MQCSP{AuthenticationType: ibmmq.MQCSP_AUTH_ID_TOKEN, Token: o.Token}
	case o.User != "":
		return &ibmmq.MQCSP{AuthenticationType: ibmmq.MQCSP_AUTH_USER_ID_AND_PWD, UserId: o.User, Password: o.Password}
	}
	return nil
}

func keys(o mqi.ConnectOptions) *ibmmq.MQSCO {
	if o.KeyRepository == "" && o.KeyRepositoryPassword == "" && o.CertificateLabel == "" {
		return nil
	}
	sco := ibmmq.NewMQSCO()
	sco.KeyRepository, sco.KeyRepoPassword, sco.CertificateLabel = o.KeyRepository, o.KeyRepositoryPassword, o.CertificateLabel
	return sco
}
