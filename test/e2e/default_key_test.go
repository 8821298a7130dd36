//go:build ibmmq && !containers

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message/compose"
	"boqd/internal/store/storetest"
)

func TestAnyBodyIsRetriedByDefault(t *testing.T) {
	t.Parallel()
	l := newLedger(t, storetest.SQLite.URL(t), 2, nil)
	delete(l.Settings, "MessageKeyStrategy")
	l.send(sent("JSON", compose.Text(`{"orderId":7}`)), sent("flat", compose.Text("0000007ORDER   20270102")))
	for range l.retries {
		l.Run("run", "--once")
		retried := l.receive()
		require.Len(t, retried, 2, "messages that are no business events got no retry")
		l.backOut(retried...)
	}
	l.Run("run", "--once")
	assert.Equal(t, tally{Poison: 2}, l.audit())
}
