//go:build ibmmq && containers

package contract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"boqd/internal/mq/ibm"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/test/contract/realmq"

	"github.com/stretchr/testify/require"
)

// One container serves the whole suite, whose tests therefore run one at a time.
var shared *realmq.QueueManager

func TestMain(m *testing.M) {
	var err error
	if shared, err = realmq.Start(context.Background()); err != nil {
		log.Fatal(err)
	}
	backends["real"] = func(t *testing.T) backend { return ibmMQ{t} }
	m.Run()
	if err := shared.Stop(); err != nil {
		log.Fatal(err)
	}
}

type ibmMQ struct{ t *testing.T }

func (r ibmMQ) connect() (mqi.Conn, error) { return ibm.Connect(shared.Options) }

func (r ibmMQ) mqsc(format string, arguments ...any) {
	r.t.Helper()
	_, err := shared.MQSC(context.Background(), fmt.Sprintf(format, arguments...)) // clean-ups outlive the test's context
	require.NoError(r.t, err)
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (r ibmMQ) define(name string, s sim.QueueSpec) {
	switch {
	case s.AliasOf != "":
		r.mqsc("DEFINE QALIAS(%s) TARGET(%s)", name, s.AliasOf)
	case s.Remote:
		r.mqsc("DEFINE QLOCAL(%[1]s.XMIT) USAGE(XMITQ)\nDEFINE QREMOTE(%[1]s) RNAME(Q) RQMNAME(QM2) XMITQ(%[1]s.XMIT)", name)
	default:
		r.mqsc("DEFINE QLOCAL(%s) MAXDEPTH(%d) MAXMSGL(%d) BOQNAME('%s') BOTHRESH(%d) +\nPUT(%s) GET(%s) PROPCTL(%s) DEFPRESP(%s) DEFREADA(%s)",
			name, cmp.Or(s.MaxDepth, 5000), cmp.Or(s.MaxMessageLength, 4<<20), cmp.Or(s.BackoutQueue, " "), s.BackoutThreshold,
			pick(s.InhibitPut, "DISABLED", "ENABLED"), pick(s.InhibitGet, "DISABLED", "ENABLED"),
			[]string{"COMPAT", "NONE", "ALL"}[s.Properties], pick(s.DefaultAsync, "ASYNC", "SYNC"), pick(s.DefaultReadAhead, "YES", "NO"))
	}
	if s.Deny == 0 {
		return
	}
	var granted []string
	for authority, word := range map[sim.Authority]string{
		sim.AuthPut: "PUT", sim.AuthGet: "GET", sim.AuthBrowse: "BROWSE", sim.AuthInquire: "INQ", sim.AuthPassAll: "PASSALL", sim.AuthSetAll: "SETALL",
	} {
		if s.Deny&authority == 0 {
			granted = append(granted, word)
		}
	}
	// The most specific profile is the one that counts.
	r.mqsc("SET AUTHREC PROFILE('%s') OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(%s)", name, strings.Join(granted, ","))
}

func (r ibmMQ) configure(s sim.ManagerSpec) {
	apply := func(s sim.ManagerSpec) {
		r.mqsc("ALTER QMGR MAXUMSGS(%d)\nALTER CHANNEL(%s) CHLTYPE(SVRCONN) MAXMSGL(%d)",
			cmp.Or(s.MaxUncommitted, 10000), shared.Options.Channel, cmp.Or(s.ChannelMaxMessageLength, 4<<20))
	}
	apply(s)
	r.t.Cleanup(func() { apply(sim.ManagerSpec{}) })
}

func (r ibmMQ) cutAll() {
	r.mqsc("STOP CHANNEL(%s) MODE(FORCE) STATUS(INACTIVE)", shared.Options.Channel)
	require.Eventually(r.t, func() bool { // the command only asks
		status, _ := shared.MQSC(r.t.Context(), "DISPLAY CHSTATUS("+shared.Options.Channel+")")
		return strings.Contains(status, "AMQ8420") // channel status not found
	}, time.Minute, 200*time.Millisecond)
}

// strandable connects through a relay that can fall silent with its sockets open. Heartbeats do the noticing.
func (r ibmMQ) strandable() (mqi.Conn, func(), func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	defer listener.Close()
	server, err := net.Dial("tcp", shared.Address)
	require.NoError(r.t, err)
	var relay sync.WaitGroup
	relay.Go(func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		relay.Go(func() { _, _ = io.Copy(server, client) })
		_, _ = io.Copy(client, server)
	})
	r.t.Cleanup(func() {
		server.Close()
		relay.Wait()
	})

	options := shared.Options
	options.ConnectionName = fmt.Sprintf("127.0.0.1(%d)", listener.Addr().(*net.TCPAddr).Port)
	c, err := ibm.Connect(options)
	require.NoError(r.t, err)
	return c, func() { require.NoError(r.t, server.SetDeadline(time.Now())) }, func() {}
}

// IBM's sample JMS consumer meets a message that has reached the backout threshold. App Connect is not covered.
func TestWhatJMSChangesWhenItRequeues(t *testing.T) {
	e := env{t, require.New(t), ibmMQ{t}}
	boq := e.queue(sim.QueueSpec{})
	q, c := e.queue(sim.QueueSpec{BackoutQueue: boq, BackoutThreshold: 1}), e.client()
	e.send(q, withProperties("body"))
	sent := c.get(c.open(q, mqi.OpenInputShared), mqi.GetSyncpoint)
	e.NoError(c.Back())

	o := shared.Options
	output, err := shared.Exec(t.Context(), "/opt/mqm/java/jre64/jre/bin/java",
		"-cp", "/opt/mqm/java/lib/com.ibm.mq.allclient.jar:/opt/mqm/samp/jms/samples", "JmsConsumer",
		"-m", o.QueueManager, "-d", q, "-h", "localhost", "-p", "1414", "-l", o.Channel, "-u", o.User, "-w", o.Password)
	requeued := e.browse(boq)
	if err != nil && len(requeued) == 0 {
		t.Skipf("this image cannot run IBM's JMS sample: %v", err)
	}
	e.Len(requeued, 1, output)
	e.True(bytes.HasSuffix(requeued[0].Data, []byte("body")))
	e.Contains(string(requeued[0].Data), ">7</tries>")
	t.Logf("sent     %+v %q\nrequeued %+v %q", sent.Descriptor, sent.Data, requeued[0].Descriptor, requeued[0].Data)
}
