package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEveryTicksAtMultiplesSinceTheEpoch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		every := time.Duration(rapid.Int64Range(1, 1_000_000).Draw(t, "seconds")) * time.Second
		now := time.Unix(0, rapid.Int64Range(0, 4e18).Draw(t, "now"))
		schedule, err := ParseSchedule("@every " + every.String())
		require.NoError(t, err)

		next := schedule.Next(now)
		assert.Zero(t, next.UnixNano()%int64(every))
		assert.Positive(t, next.Sub(now))
		assert.LessOrEqual(t, next.Sub(now), every)
		assert.Equal(t, every, schedule.Next(next).Sub(next))
	})
}

func TestCronSchedule(t *testing.T) {
	schedule, err := ParseSchedule(" CRON_TZ=UTC  0 3 * * * ")
	require.NoError(t, err)
	assert.Equal(t, "CRON_TZ=UTC 0 3 * * *", schedule.String())
	assert.Equal(t, time.Date(2026, 5, 2, 3, 0, 0, 0, time.UTC), schedule.Next(time.Date(2026, 5, 1, 3, 0, 0, 0, time.UTC)))

	for _, text := range []string{"", "0 0 30 2 *", "@every 0s", "@every -1m", "@every", "TZ=UTC", "* * * * * *"} {
		_, err := ParseSchedule(text)
		assert.Error(t, err, text)
	}
}
