//go:build ibmmq

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// broker is a queue manager, simulated or real. newBroker gives a test the one that its build tags choose.
type broker interface {
	connect() (mqi.Conn, error)
	options() mqi.ConnectOptions
	// define makes an empty queue, and returns its whole name.
	define(suffix string) string
}

func TestLifecycle(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		for name, restarts := range map[string]bool{"one daemon": false, "a restart between passes": true} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				lifecycle(t, newBroker(t), engine.URL(t), restarts)
			})
		}
	})
}

func lifecycle(t *testing.T, b broker, databaseURL string, restarts bool) {
	const events, retryCount = 250, 3
	boq, req, o := b.define("BOQ"), b.define("REQ"), b.options()
	boqd := rig.NewProgram(t, rig.Settings{
		"QueueManagerName": o.QueueManager, "Channel": o.Channel, "ConnectionInfo": o.ConnectionName, "User": o.User, "Password": o.Password,
		"BackoutQueueName": boq, "DatabaseUrl": databaseURL, "Schedule": often, "MessageKeyStrategy": eventsOnly,
	})
	consumer, db := newConsumer(t, b), storetest.SQL(t, databaseURL)

	var failing []message.Message
	for i := range events {
		failing = append(failing, event(fmt.Sprintf("A-%03d", i)))
	}
	recovering, hopeless := event("recovers"), keyless("no timestamp")
	all := slices.Insert(slices.Clone(failing), events/2, recovering)
	consumer.put(boq, append(slices.Clone(all), hopeless))

	pass, stop := func() { boqd.Run("run", "--once") }, func() {}
	if !restarts {
		pass, stop = func() {}, boqd.Daemon().Stop
	}
	for attempt := 1; attempt <= retryCount; attempt++ {
		pass()
		var delivered []message.Message
		rig.Await(t, "every message has been delivered", func() bool {
			delivered = append(delivered, consumer.getAll(req)...)
			return len(delivered) >= len(all)
		})
		require.Equal(t, all, delivered, "attempt %d", attempt)
		require.Zero(t, count(t, db, "poison_message"))
		if attempt == retryCount {
			delivered = slices.Delete(delivered, events/2, events/2+1)
		}
		consumer.put(boq, delivered)
	}
	pass()
	rig.Await(t, "the failing events are parked", func() bool { return count(t, db, "poison_message") >= events })
	stop()

	assert.Empty(t, consumer.getAll(req))
	assert.Empty(t, consumer.getAll(boq))
	assert.Equal(t, failing, stored(t, db, "poison_message"))
	assert.Equal(t, []message.Message{hopeless}, stored(t, db, "dead_letter_queue"))

	poison := rig.JSON[row](boqd, "list", "--state", "poison", "--oldest-first", "--limit", "1000")
	require.Len(t, poison, events)
	for i, r := range poison {
		assert.Equal(t, row{
			ID: r.ID, Key: hashOf(fmt.Appendf(nil, "%s|A-%03d", timestamp, i)), State: "poison", Reason: "Still failing after all its retries",
			SHA256: hashOf(failing[i].Data), Attempts: retryCount, Size: len(failing[i].Data),
		}, r)
	}
	deadLetter := rig.One[row](boqd, "list", "--state", "dead-letter")
	assert.Contains(t, deadLetter.Reason, "timestamp")
	assert.Contains(t, deadLetter.Reason, "MessageKeyStrategy")

	boqd.Run("run", "--once")
	assert.Equal(t, "recovered", rig.One[row](boqd, "trace", "recovers").State)

	// A night goes by with the recovered event's entry 23 hours idle, and another with it 25 hours idle.
	key := hashOf([]byte(timestamp + "|recovers"))
	for _, night := range []struct {
		later   time.Duration
		entries int
	}{{23 * time.Hour, 1}, {2 * time.Hour, 0}} {
		execute(t, db, "UPDATE message SET changed_at = changed_at - $1 WHERE key = $2", night.later.Milliseconds(), key)
		execute(t, db, "UPDATE queue SET last_expiry_at = last_expiry_at - $1", (26 * time.Hour).Milliseconds())
		boqd.Run("run", "--once")
		assert.Equal(t, night.entries, count(t, db, "entry WHERE key = $1 AND attempts = 3", key))
	}
	assert.Equal(t, events, count(t, db, "poison_message"))
}

// consumer is an application that knows nothing but the MQI.
type consumer struct {
	mqi.Conn
	t *testing.T
}

func newConsumer(t *testing.T, b broker) consumer {
	conn, err := b.connect()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Disconnect()) })
	return consumer{conn, t}
}

func (c consumer) inUnit(queue string, options mqi.OpenOptions, work func(mqi.Handle)) {
	handle, err := c.Open(mqi.Object{Queue: queue}, options)
	require.NoError(c.t, err)
	work(handle)
	require.NoError(c.t, c.Commit())
	require.NoError(c.t, c.Close(handle))
}

func (c consumer) put(queue string, messages []message.Message) {
	c.inUnit(queue, mqi.OpenOutput|mqi.OpenSetAllContext, func(h mqi.Handle) {
		for _, m := range messages {
			require.NoError(c.t, c.Put(h, mqi.PutRequest{Options: mqi.PutSyncpoint | mqi.PutSetAllContext}, m))
		}
	})
}

func (c consumer) getAll(queue string) (messages []message.Message) {
	c.inUnit(queue, mqi.OpenInputShared, func(h mqi.Handle) {
		for {
			buffer := make([]byte, 1024)
			got, err := c.Get(h, mqi.GetRequest{Options: mqi.GetSyncpoint}, buffer)
			if mqi.ReasonOf(err) == mqi.NoMsgAvailable {
				return
			}
			require.NoError(c.t, err)
			messages = append(messages, message.Message{Descriptor: got.Descriptor, Data: buffer[:got.Length]})
		}
	})
	return messages
}
