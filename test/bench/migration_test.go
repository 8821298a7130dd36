//go:build ibmmq && !containers

package bench

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/store"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// BenchmarkMigration upgrades a database that the released format 1 has filled.
func BenchmarkMigration(b *testing.B) {
	onEach(b, []int{100_000, 1_000_000}, func(b *testing.B, engine storetest.Engine, count int) {
		s := site{rig.New(b, engine.URL(b), nil), b}
		b.ReportMetric(0, "ns/op")
		released := s.Program
		released.Binary, released.Stdout = rig.Released(b), io.Discard
		s.time(released, "import", s.writeDump(count))

		upgrade := s.Start("run", "--once")
		s.report("migrate", count, s.await(upgrade))
		require.Contains(b, upgrade.Log(), "migrating the database")
		require.Equal(b, count, rig.One[store.QueueStatus](s.Program, "status").DeadLetter)
	})
}
