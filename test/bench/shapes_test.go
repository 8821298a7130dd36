//go:build ibmmq && !containers

package bench

import (
	"encoding/binary"
	"fmt"
	"strings"

	"boqd/internal/message"
	"boqd/internal/message/compose"
)

// shape makes the nth message of a workload.
type shape func(n int) message.Message

func identified(n int, m message.Message) message.Message {
	binary.BigEndian.PutUint64(m.Descriptor.MsgID[16:], uint64(n)+1)
	binary.BigEndian.PutUint64(m.Descriptor.CorrelID[:], uint64(n+1)*0x9e3779b97f4a7c15)
	m.Descriptor.PutApplName = fmt.Sprint("application-", n%6)
	return m
}

func xmlOf(size int) shape {
	return func(n int) message.Message {
		head := fmt.Sprintf(`<Event%d xmlns:ei="urn:example:eventos"><ei:timestamp>2027-01-02T10:15:30.123</ei:timestamp><ei:numeroDeOrden>A-%d</ei:numeroDeOrden>`, n%12, n)
		line, tail := fmt.Sprintf(`<ei:linea><ei:sku>%08x</ei:sku><ei:cantidad>2</ei:cantidad></ei:linea>`, uint32(n)*2654435761), fmt.Sprintf(`</Event%d>`, n%12)
		body := head + strings.Repeat(line, (size-len(head)-len(tail))/len(line))
		return identified(n, compose.Text(body+strings.Repeat(" ", size-len(body)-len(tail))+tail))
	}
}

var event = xmlOf(1024)

func jsonEvent(n int) message.Message {
	lines := strings.Repeat(`{"sku":"0123abcd","cantidad":2,"precio":18450.00},`, 18)
	return identified(n, compose.Text(fmt.Sprintf(`{"lineas":[%s{}],"timestamp":"2027-01-02T10:15:30Z","numeroDeOrden":"A-%d"}`, lines, n)))
}

func jmsEvent(n int) message.Message {
	return compose.WithRFH2(jsonEvent(n), compose.BigEndian, 1208,
		message.Property{Folder: "mcd", Name: "Msd", Value: "jms_text"}, message.Property{Name: "order", Value: fmt.Sprint(n)})
}
