//go:build ibmmq

package e2e

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/message/messagetest"
)

const (
	timestamp = "2027-01-02T10:15:30.123"
	// Schedules. With the second, a daemon makes only its pass at start.
	often  = "@every 200ms"
	rarely = "@every 87600h"
	// eventsOnly is a key strategy with no fallback, under which a keyless message is a dead letter.
	eventsOnly = "business-event"
)

// row is a line of boqd list.
type row struct {
	ID                         int64
	Key, State, Reason, Detail string
	SHA256                     string
	Attempts, Size             int
}

// sent fills in a descriptor as a sender and its queue manager would, so that any change to it shows.
func sent(name string, m message.Message) message.Message {
	d, sum := &m.Descriptor, sha256.Sum256([]byte(name))
	d.MsgID, d.CorrelID, d.AccountingToken = message.ID(sum[:]), message.ID(sum[8:]), [32]byte{3, 'p', 'a', 'y'}
	d.Priority, d.ReplyToQ, d.ReplyToQMgr = 4, "ORDERS.REPLY", "QM.SHOP"
	d.UserIdentifier, d.ApplIdentityData, d.ApplOriginData = "shop", "till 7", "web"
	d.PutApplType, d.PutApplName, d.PutDate, d.PutTime = 28, "checkout", "20270102", "10153012"
	return m
}

func event(order string) message.Message { return sent(order, messagetest.Event(timestamp, order)) }

func keyless(name string) message.Message { return sent(name, messagetest.Event("", name)) }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// count counts the rows of a table, which a WHERE clause may follow.
func count(t testing.TB, db *sql.DB, from string, args ...any) (rows int) {
	t.Helper()
	require.NoError(t, db.QueryRow("SELECT count(*) FROM "+from, args...).Scan(&rows))
	return rows
}

func execute(t testing.TB, db *sql.DB, statement string, args ...any) {
	t.Helper()
	_, err := db.Exec(statement, args...)
	require.NoError(t, err)
}

// stored reads the messages of poison_message or dead_letter_queue, in the order of their parking.
func stored(t testing.TB, db *sql.DB, view string) (messages []message.Message) {
	t.Helper()
	rows, err := db.Query("SELECT descriptor, data FROM " + view + " ORDER BY id")
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var m message.Message
		var mqmd []byte
		require.NoError(t, rows.Scan(&mqmd, &m.Data))
		m.Descriptor, err = message.ParseMQMD(mqmd)
		require.NoError(t, err)
		messages = append(messages, m)
	}
	require.NoError(t, rows.Err())
	return messages
}
