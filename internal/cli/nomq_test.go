//go:build !ibmmq

package cli

import (
	"testing"

	"boqd/internal/store/storetest"
)

func TestABuildWithoutMQSaysHowToGetOne(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	for _, command := range []string{"run", "check", "plan"} {
		c.fails("go build -tags ibmmq ./cmd/boqd", command)
	}
}
