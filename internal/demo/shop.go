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

const (
	ordersQueue     = "ORDERS.REQ"
	paymentsQueue   = "PAYMENTS.REQ"
	stockQueue      = "STOCK.REQ"
	shippingQueue   = "SHIPPING.REQ"
	deadLetterQueue = "SHOP.DLQ"
)

// backoutQueues has, for each queue with a flaky consumer, where that puts what it cannot process.
var backoutQueues = map[string]string{ordersQueue: "ORDERS.BOQ", paymentsQueue: "PAYMENTS.BOQ"}

// shop is the made-up producers and consumers.
type shop struct {
	qm           *sim.QueueManager
	orders       int
	failuresLeft map[[24]byte]int
}

func newShop(qm *sim.QueueManager) *shop {
	for requestQueue, backoutQueue := range backoutQueues {
		qm.Define(requestQueue, sim.QueueSpec{BackoutQueue: backoutQueue, BackoutThreshold: 1})
		qm.Define(backoutQueue, sim.QueueSpec{})
	}
	for _, name := range []string{stockQueue, shippingQueue, deadLetterQueue} {
		qm.Define(name, sim.QueueSpec{})
	}
	return &shop{qm: qm, failuresLeft: map[[24]byte]int{}}
}

type builder func(timestamp, order string) message.Message

// kinds are sent in rotation. Each fails at the consumer a set number of times.
var kinds = []struct {
	queue       string
	application string
	failures    int
	build       builder
}{
	{ordersQueue, "storefront", 1, xmlEvent("OrdenCreada")},
	{ordersQueue, "storefront", untilParked, xmlEvent("EnvioEntregado")},
	{paymentsQueue, "payments", 2, jmsEvent},
	{deadLetterQueue, "warehouse", 0, undelivered(stockQueue, xmlEvent("StockReservado"))},
	// Its queue is not allowed, so it is parked as a dead letter.
	{deadLetterQueue, "legacy-billing", 0, undelivered("BILLING.REQ", xmlEvent("FacturaEmitida"))},
	{ordersQueue, "warehouse", 3, xmlEvent("EnvioEntregado")},
	{paymentsQueue, "payments", untilParked, jmsEvent},
	{deadLetterQueue, "storefront", 0, undelivered(shippingQueue, xmlEvent("EnvioSolicitado"))},
	{ordersQueue, "CICS", untilParked, func(timestamp, order string) message.Message {
		return compose.Recode(xmlEvent("CobroRechazado")(timestamp, order), compose.BigEndian, 500)
	}},
	{ordersQueue, "storefront", 1, xmlEvent("OrdenCreada")},
	{paymentsQueue, "payments", 0, jmsEvent},
}

// undelivered is a message as a channel leaves it on the dead-letter queue, when its own queue is full.
func undelivered(queue string, build builder) builder {
	return func(timestamp, order string) message.Message {
		const queueFull = 2053
		header := message.DLH{Reason: queueFull, DestQName: queue, PutApplName: "amqrmppa"}
		return compose.WithDLH(build(timestamp, order), compose.BigEndian, 819, header)
	}
}

func xmlEvent(root string) builder {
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
	if kind.failures > 0 {
		s.failuresLeft[md.MsgID] = kind.failures
	}
	s.qm.Add(kind.queue, m)
}

// consume backs out what it cannot process.
func (s *shop) consume() {
	s.qm.Drain(stockQueue)
	s.qm.Drain(shippingQueue)
	for requestQueue, backoutQueue := range backoutQueues {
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
}
