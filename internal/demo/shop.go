package demo

import (
	"fmt"
	"time"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/mq/sim"
)

const (
	openingOrders = 24
	orderInterval = 500 * time.Millisecond
	// untilParked outlasts the first delivery and every retry. A replay then succeeds, as if a fix had been deployed.
	untilParked = 1 + retryCount
)

// shop is the made-up producer and consumer.
type shop struct {
	qm           *sim.QueueManager
	orders       int
	failuresLeft map[[24]byte]int
}

// kinds are sent in rotation. Each fails at the consumer a set number of times.
var kinds = []struct {
	application string
	failures    int
	build       func(timestamp, order string) message.Message
}{
	{"storefront", 1, xmlEvent("OrdenCreada")},
	{"storefront", untilParked, xmlEvent("EnvioEntregado")},
	{"payments", 2, jmsEvent},
	{"warehouse", 0, xmlEvent("OrdenCreada")},
	{"legacy-billing", 1, func(timestamp, order string) message.Message {
		// It names a queue that is not allowed, so it becomes a dead letter.
		const queueFull = 2053
		header := message.DLH{Reason: queueFull, DestQName: "BILLING.REQ", PutApplName: "legacy-billing"}
		return compose.WithDLH(xmlEvent("FacturaEmitida")(timestamp, order), compose.BigEndian, 819, header)
	}},
	{"warehouse", 3, xmlEvent("EnvioEntregado")},
	{"payments", untilParked, jmsEvent},
	{"storefront", 0, xmlEvent("OrdenCreada")},
	{"CICS", untilParked, func(timestamp, order string) message.Message {
		return compose.Recode(xmlEvent("CobroRechazado")(timestamp, order), compose.BigEndian, 500)
	}},
	{"storefront", 1, xmlEvent("OrdenCreada")},
	{"payments", 0, jmsEvent},
}

func xmlEvent(root string) func(timestamp, order string) message.Message {
	return func(timestamp, order string) message.Message {
		return compose.Text(fmt.Sprintf(`<%[1]s xmlns:ei="urn:example:eventos"><ei:timestamp>%[2]s</ei:timestamp><ei:numeroDeOrden>%[3]s</ei:numeroDeOrden>`+
			`<ei:destino><ei:localidad>Añatuya</ei:localidad><ei:codigoPostal>3760</ei:codigoPostal></ei:destino>`+
			`<ei:importe moneda="ARS">18450.00</ei:importe></%[1]s>`, root, timestamp, order))
	}
}

func jmsEvent(timestamp, order string) message.Message {
	body := fmt.Sprintf(`{"timestamp":%q,"numeroDeOrden":%q,"pago":{"id":9007199254740993,"importe":18450.00,"aprobado":true}}`, timestamp, order)
	return compose.WithRFH2(compose.Text(body), compose.BigEndian, 1208,
		message.Property{Folder: "mcd", Name: "Msd", Value: "jms_text"}, message.Property{Name: "tenant", Value: "sur"})
}

func (s *shop) produce() {
	kind, now := kinds[s.orders%len(kinds)], time.Now().UTC()
	s.orders++
	order := fmt.Sprintf("A-%d", 1000+s.orders)
	m := kind.build(now.Format("2006-01-02T15:04:05.000Z"), order)
	md := &m.Descriptor
	copy(md.MsgID[:], fmt.Sprintf("AMQ DEMO        %08d", s.orders))
	copy(md.CorrelID[:], "order-"+order)
	md.UserIdentifier, md.PutApplType, md.PutApplName = "app", 6, kind.application
	md.PutDate, md.PutTime = now.Format("20060102"), now.Format("150405")+"00"
	s.failuresLeft[md.MsgID] = kind.failures
	s.qm.Add(requestQueue, m)
}

// consume backs out what it cannot process.
func (s *shop) consume() {
	for _, m := range s.qm.Drain(requestQueue) {
		id := m.Descriptor.MsgID
		if s.failuresLeft[id] == 0 {
			delete(s.failuresLeft, id)
			continue
		}
		s.failuresLeft[id]--
		s.qm.Add(backoutQueue, m)
	}
}
