//go:build !ibmmq

package ibm

import (
	"errors"

	"boqd/internal/mq/mqi"
)

// Available reports whether this build can reach IBM MQ.
const Available = false

// Connect always fails in this build.
func Connect(mqi.ConnectOptions) (mqi.Conn, error) {
	return nil, errors.New("this build has no IBM MQ client: build it with -tags ibmmq")
}
