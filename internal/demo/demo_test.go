package demo

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/store/storetest"
)

func TestEveryKindOfMessageShowsWithinFifteenSeconds(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- Run(ctx, nil, config.Defaults().Dashboard, slog.New(slog.DiscardHandler)) }()
		time.Sleep(14200 * time.Millisecond) // on synctest's clock

		files, _ := filepath.Glob(temporary + "/*/demo.db")
		require.Len(t, files, 1)
		db := storetest.Open(t, "sqlite:"+files[0])
		queues, err := db.Overview(ctx)
		require.NoError(t, err)
		require.Len(t, queues, 3)
		for _, q := range queues[:2] {
			activity, err := db.Activity(ctx, q.QueueID, time.Minute, 1)
			require.NoError(t, err)
			assert.Positive(t, min(q.LastPass.Waiting, activity[0].Retried, q.Recovered, q.Poison), "%+v", q)
		}
		deadLetters := queues[2]
		assert.Empty(t, deadLetters.RequestQueueName())
		assert.Positive(t, min(deadLetters.Recovered, deadLetters.DeadLetter), "some go home, and some may not: %+v", deadLetters)

		stop()
		require.NoError(t, <-done)
		assert.NoFileExists(t, files[0])
	})
}
