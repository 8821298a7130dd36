//go:build ibmmq

package ibm

import (
	"errors"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"

	"github.com/ibm-messaging/mq-golang/v5/ibmmq"
)

type conn struct {
	manager    *ibmmq.MQQueueManager
	objects    map[mqi.Handle]*ibmmq.MQObject
	lastHandle mqi.Handle
	yieldedAt  time.Time

	// Each call starts from a copy of these defaults, since the binding writes its results into what it is given.
	gmo ibmmq.MQGMO
	pmo ibmmq.MQPMO
}

func translate(verb string, err error) error {
	if result, ok := errors.AsType[*ibmmq.MQReturn](err); ok {
		return &mqi.Error{Verb: verb, Reason: mqi.Reason(result.MQRC), Warning: result.MQCC == ibmmq.MQCC_WARNING}
	}
	return err
}

func failed(err error) bool { return err != nil && !mqi.IsWarning(err) }

// object returns, for an unknown handle, one that the binding refuses with reason 2019.
func (c *conn) object(h mqi.Handle) *ibmmq.MQObject {
	if object := c.objects[h]; object != nil {
		return object
	}
	return &ibmmq.MQObject{}
}

func (c *conn) Open(object mqi.Object, options mqi.OpenOptions) (mqi.Handle, error) {
	od := ibmmq.NewMQOD()
	od.ObjectName, od.ObjectQMgrName = object.Queue, object.QueueManager
	if object.Queue == "" {
		od.ObjectType = ibmmq.MQOT_Q_MGR
	}
	opened, err := c.manager.Open(od, int32(options))
	if err = translate("MQOPEN", err); failed(err) {
		return 0, err
	}
	c.lastHandle++
	c.objects[c.lastHandle] = &opened
	return c.lastHandle, err
}

func (c *conn) Close(h mqi.Handle) error {
	err := translate("MQCLOSE", c.object(h).Close(ibmmq.MQCO_NONE))
	if !failed(err) {
		delete(c.objects, h)
	}
	return err
}

func (c *conn) Get(h mqi.Handle, request mqi.GetRequest, buffer []byte) (mqi.Got, error) {
	c.yieldIfDue()
	got := mqi.Got{Token: request.Token, Descriptor: message.Descriptor{CorrelID: request.CorrelID}}
	md := toMQMD(&got.Descriptor)

	gmo := c.gmo
	gmo.Version = ibmmq.MQGMO_VERSION_3
	gmo.Options = int32(request.Options) | ibmmq.MQGMO_PROPERTIES_FORCE_MQRFH2
	gmo.MsgToken = got.Token[:]
	gmo.MatchOptions = ibmmq.MQMO_NONE
	if request.Token != (mqi.Token{}) {
		gmo.MatchOptions |= ibmmq.MQMO_MATCH_MSG_TOKEN
	}
	if request.CorrelID != (message.ID{}) {
		gmo.MatchOptions |= ibmmq.MQMO_MATCH_CORREL_ID
	}

	length, err := c.object(h).Get(&md, &gmo, buffer)
	if err = translate("MQGET", err); failed(err) {
		return mqi.Got{}, err
	}
	got.Descriptor, got.Length = fromMQMD(&md), length
	return got, err
}

func (c *conn) Put(h mqi.Handle, request mqi.PutRequest, m message.Message) error {
	c.yieldIfDue()
	md, pmo := toMQMD(&m.Descriptor), c.pmo
	pmo.Options, pmo.Context = int32(request.Options), c.objects[request.Context]
	return translate("MQPUT", c.object(h).Put(&md, &pmo, m.Data))
}

func (c *conn) Inquire(h mqi.Handle, selectors ...mqi.Selector) (mqi.Attributes, error) {
	attributes := mqi.Attributes{Numbers: map[mqi.Selector]int{}, Texts: map[mqi.Selector]string{}}
	if len(selectors) == 0 { // the binding would panic
		return attributes, nil
	}
	asked := make([]int32, len(selectors))
	for i, selector := range selectors {
		asked[i] = int32(selector)
	}
	answers, err := c.object(h).Inq(asked)
	if err != nil {
		return mqi.Attributes{}, translate("MQINQ", err)
	}
	for selector, answer := range answers {
		switch value := answer.(type) {
		case int32:
			attributes.Numbers[mqi.Selector(selector)] = int(value)
		case string:
			attributes.Texts[mqi.Selector(selector)] = value
		}
	}
	return attributes, nil
}

func (c *conn) Stat() (mqi.AsyncStatus, error) {
	sts := ibmmq.NewMQSTS()
	err := translate("MQSTAT", c.manager.Stat(ibmmq.MQSTAT_TYPE_ASYNC_ERROR, sts))
	return mqi.AsyncStatus{
		Succeeded: int(sts.PutSuccessCount), Warned: int(sts.PutWarningCount), Failed: int(sts.PutFailureCount),
		Reason: mqi.Reason(sts.Reason),
	}, err
}

func (c *conn) Commit() error     { return translate("MQCMIT", c.manager.Cmit()) }
func (c *conn) Back() error       { return translate("MQBACK", c.manager.Back()) }
func (c *conn) Disconnect() error { return translate("MQDISC", c.manager.Disc()) }
