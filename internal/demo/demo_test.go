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
		activity, err := db.Activity(ctx, queues[0].QueueID, time.Minute, 1)
		require.NoError(t, err)
		assert.Positive(t, min(queues[0].LastPass.Waiting, activity[0].Retried, queues[0].Poison, queues[0].DeadLetter), "%+v", queues[0])

		stop()
		require.NoError(t, <-done)
		assert.NoFileExists(t, files[0])
	})
}
