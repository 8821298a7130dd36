package sim

import (
	"bytes"
	"strings"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

// conn offers a session in process, as the IBM binding would over a network.
type conn struct{ session *session }

// Connect is an mqi.Connect.
func (qm *QueueManager) Connect(options mqi.ConnectOptions) (mqi.Conn, error) {
	s, o := qm.connect(connectRequest{ConnectOptions: options}, message.MaxSize)
	if o.failed() {
		return nil, o.err("MQCONNX")
	}
	return conn{s}, nil
}

func (o outcome) err(verb string) error {
	if o.reason == mqi.None {
		return nil
	}
	return &mqi.Error{Verb: verb, Reason: o.reason, Warning: o.warning}
}

// valid keeps from the caller the result of a verb that took effect but whose reply was lost.
func valid[T any](result T, o outcome, verb string) (T, error) {
	if o.failed() {
		var none T
		result = none
	}
	return result, o.err(verb)
}

func (c conn) Open(object mqi.Object, options mqi.OpenOptions) (mqi.Handle, error) {
	h, o := c.session.open(object, options)
	return valid(h, o, "MQOPEN")
}

func (c conn) Get(h mqi.Handle, request mqi.GetRequest, buffer []byte) (mqi.Got, error) {
	request.Options |= getForceRFH2
	got, o := c.session.get(h, getRequest{GetRequest: request, bufferLength: len(buffer)})
	if !o.failed() {
		copy(buffer, got.data)
		trimAsTheBindingDoes(&got.Descriptor)
	}
	return valid(got.Got, o, "MQGET")
}

func trimAsTheBindingDoes(d *message.Descriptor) {
	for _, field := range []*string{
		&d.Format, &d.ReplyToQ, &d.ReplyToQMgr, &d.UserIdentifier, &d.ApplIdentityData,
		&d.PutApplName, &d.PutDate, &d.PutTime, &d.ApplOriginData,
	} {
		text, _, _ := strings.Cut(*field, "\x00")
		*field = strings.TrimSpace(text)
	}
}

func (c conn) Put(h mqi.Handle, request mqi.PutRequest, m message.Message) error {
	fitted, err := message.ParseMQMD(m.Descriptor.MQMD()) // cuts text to the width of its field
	if err != nil {
		return err
	}
	return c.session.put(h, request, &message.Message{Descriptor: fitted, Data: bytes.Clone(m.Data)}).err("MQPUT")
}

func (c conn) Inquire(h mqi.Handle, selectors ...mqi.Selector) (mqi.Attributes, error) {
	answers, o := c.session.inquire(h, selectors)
	if err := o.err("MQINQ"); err != nil {
		return mqi.Attributes{}, err
	}
	return answers, nil
}

func (c conn) Stat() (mqi.AsyncStatus, error) {
	status, o := c.session.stat()
	return valid(status, o, "MQSTAT")
}

func (c conn) Close(h mqi.Handle) error { return c.session.close(h).err("MQCLOSE") }
func (c conn) Commit() error            { return c.session.commit().err("MQCMIT") }
func (c conn) Back() error              { return c.session.back().err("MQBACK") }
func (c conn) Disconnect() error        { return c.session.disconnect().err("MQDISC") }
