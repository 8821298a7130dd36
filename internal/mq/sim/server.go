package sim

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

const (
	socketBuffer = 64 << 10

	msgIDOffset    = 48 // in an MQMD
	correlIDOffset = 72
)

// Serve answers the stand-in library until the listener is closed. It then closes its connections,
// waits for the calls in hand and returns nil.
func Serve(qm *QueueManager, listener net.Listener) error {
	var clients sync.WaitGroup
	defer clients.Wait()
	serving, stop := context.WithCancel(context.Background())
	defer stop()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return fmt.Errorf("accept an MQ client: %w", err)
		}
		clients.Go(func() {
			defer socket.Close()
			defer context.AfterFunc(serving, func() { socket.Close() })()
			qm.serve(socket)
		})
	}
}

// serve runs one connection. However the socket ends, the connection is lost and so backed out.
func (qm *QueueManager) serve(socket net.Conn) {
	r, w := bufio.NewReaderSize(socket, socketBuffer), bufio.NewWriterSize(socket, socketBuffer)
	var request, reply frame
	if request.read(r) != nil || request.code != verbConnect {
		return
	}
	s, connected := qm.connect(parseConnect(request.data), int(request.value))
	defer func() {
		qm.mu.Lock()
		defer qm.mu.Unlock()
		s.lose(false)
	}()
	reply.delay = qm.latencyOf(verbConnect)
	reply.complete(connected)
	if reply.write(w) != nil || connected.failed() {
		return
	}
	for request.read(r) == nil {
		reply = frame{delay: qm.latencyOf(request.code)}
		result := s.answer(&request, &reply)
		reply.complete(result)
		awaited := request.code != verbPut || mqi.PutOptions(request.options)&mqi.PutAsyncResponse == 0
		if awaited && reply.write(w) != nil || result.reason == mqi.ConnectionBroken {
			return
		}
	}
}

func parseConnect(f fields) (r connectRequest) {
	for _, number := range []*int32{
		&r.CNOVersion, &r.CDVersion, &r.CSPVersion, &r.SCOVersion, &r.Options, &r.MaxMessageLength, &r.AuthenticationType,
	} {
		*number = f.number()
	}
	for _, text := range []*string{
		&r.QueueManager, &r.ApplName, &r.CCDTURL,
		&r.Channel, &r.ConnectionName, &r.CipherSpec, &r.PeerName,
		&r.User, &r.Password, &r.Token,
		&r.KeyRepository, &r.CertificateLabel, &r.KeyRepositoryPassword,
	} {
		*text = f.text()
	}
	return r
}

func (s *session) answer(request, reply *frame) (result outcome) {
	data := fields(request.data)
	switch request.code {
	case verbOpen:
		reply.handle, result = s.open(mqi.Object{Queue: data.text(), QueueManager: data.text()}, mqi.OpenOptions(request.options))
		return result
	case verbClose:
		return s.close(request.handle)
	case verbGet:
		return s.answerGet(request, reply)
	case verbPut:
		return s.answerPut(request, reply)
	case verbInquire:
		return s.answerInquire(request, reply)
	case verbStat:
		status, result := s.stat()
		reply.data = appendNumbers(nil, status.Succeeded, status.Warned, status.Failed, int(status.Reason))
		return result
	case verbCommit:
		return s.commit()
	case verbBack:
		return s.back()
	case verbDisconnect:
		return s.disconnect()
	}
	return failed(mqi.ConnectionBroken)
}

// answerGet matches on the identifiers that are not zero: the library clears the others.
func (s *session) answerGet(request, reply *frame) outcome {
	got, result := s.get(request.handle, getRequest{
		GetRequest: mqi.GetRequest{
			Options:  mqi.GetOptions(request.options),
			Token:    request.token,
			CorrelID: message.ID(request.mqmd[correlIDOffset:]),
		},
		msgID:        message.ID(request.mqmd[msgIDOffset:]),
		bufferLength: int(max(request.value, 0)),
	})
	if !result.failed() {
		copy(reply.mqmd[:], got.Descriptor.MQMD())
		reply.value, reply.token, reply.data = int32(got.Length), got.Token, got.data
	}
	return result
}

func (s *session) answerPut(request, reply *frame) outcome {
	descriptor, err := message.ParseMQMD(request.mqmd[:])
	if err != nil { // the library sends nothing but version 2
		return failed(mqi.ConnectionBroken)
	}
	m := message.Message{Descriptor: descriptor, Data: request.data}
	result := s.put(request.handle, mqi.PutRequest{Options: mqi.PutOptions(request.options), Context: mqi.Handle(request.value)}, &m)
	copy(reply.mqmd[:], m.Descriptor.MQMD())
	return result
}

// answerInquire replies with the numbers, then the texts. The value is how many numbers there are.
func (s *session) answerInquire(request, reply *frame) outcome {
	var selectors []mqi.Selector
	for data := fields(request.data); len(data) > 0; {
		selectors = append(selectors, mqi.Selector(data.number()))
	}
	answers, result := s.inquire(request.handle, selectors)
	var texts []byte
	for _, selector := range selectors {
		const firstText = 2001
		if selector >= firstText {
			texts = fmt.Appendf(texts, "%-48.48s", answers.Texts[selector]) // all those simulated are this wide
			continue
		}
		n, applies := answers.Numbers[selector]
		if !applies {
			n = -1
		}
		reply.data = appendNumbers(reply.data, n)
		reply.value++
	}
	reply.data = append(reply.data, texts...)
	return result
}
