//go:build ibmmq && containers

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/ibm"
	"boqd/internal/mq/mqi"
	"boqd/internal/store/storetest"
	"boqd/test/contract/realmq"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// ibmMQ is a container of IBM's developer image.
type ibmMQ struct {
	t  *testing.T
	qm *realmq.QueueManager
}

func newBroker(t *testing.T) broker {
	qm, err := realmq.Start(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, qm.Stop()) })
	return ibmMQ{t, qm}
}

func (b ibmMQ) connect() (mqi.Conn, error)  { return ibm.Connect(b.qm.Options) }
func (b ibmMQ) options() mqi.ConnectOptions { return b.qm.Options }

func (b ibmMQ) define(suffix string) string {
	name := "DEV.ORDERS." + suffix
	_, err := b.qm.MQSC(b.t.Context(), "DEFINE QLOCAL("+name+")")
	require.NoError(b.t, err)
	return name
}
