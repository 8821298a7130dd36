//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

var writtenRetention = rig.Settings{"OlderPoisonMessagesExpirationDays": "30", "OlderDeadLetterQueueExpirationDays": "30"}

// newAgedRows parks a poison message and a dead letter, forty days ago.
func newAgedRows(t *testing.T, engine storetest.Engine, settings rig.Settings) *ledger {
	l := newLedger(t, engine.URL(t), 0, rig.Settings{"MessageKeyStrategy": "business-event"})
	l.Program = l.With(settings)
	l.send(event("POISON"), keyless("DEAD"))
	l.Run("run", "--once")
	require.Equal(t, tally{Poison: 1, DeadLetter: 1}, l.audit())
	l.ageRows(40)
	return l
}

// ageRows knows both data formats, so that these tests can show the released boqd failing.
func (l *ledger) ageRows(days int) {
	statement := "UPDATE message SET listed_at = listed_at - $1, changed_at = changed_at - $1"
	if schemaVersion(l.t, l.db) == 1 {
		statement = "UPDATE parked SET parked_at = parked_at - $1"
	}
	execute(l.t, l.db, statement, (time.Duration(days) * 24 * time.Hour).Milliseconds())
}

func (l *ledger) runExpiry() {
	execute(l.t, l.db, "UPDATE queue SET last_expiry_at = 0")
	l.Run("run", "--once")
}

type deletion struct {
	ID          int64
	OrderNumber string `json:"order_number"`
	SHA256      string
}

func auditedDeletions(boqd rig.Program) (deletions []deletion) {
	type auditEvent struct {
		Type string
		Data struct{ Deleted []deletion }
	}
	for _, e := range rig.JSON[auditEvent](boqd, "audit") {
		if e.Type == "messages.deleted" {
			deletions = append(deletions, e.Data.Deleted...)
		}
	}
	return deletions
}

func TestUnhandledMessagesExpireButAreKept(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newAgedRows(t, engine, nil)
		l.runExpiry()
		assert.Zero(t, count(t, l.db, "poison_message"))
		assert.Zero(t, count(t, l.db, "dead_letter_queue"))
		found := rig.JSON[row](l.Program, "list", "--search", "POISON")
		require.Len(t, found, 1, "the unhandled message was deleted")
		assert.Equal(t, "expired", found[0].State)

		// An expired row is kept for good.
		l.ageRows(400)
		l.runExpiry()
		expired := rig.JSON[row](l.Program, "list", "--state", "expired")
		require.Len(t, expired, 2)
		assert.Empty(t, auditedDeletions(l.Program))

		l.Run("restore", fmt.Sprint(expired[0].ID), fmt.Sprint(expired[1].ID))
		l.runExpiry()
		require.Equal(t, tally{Poison: 1, DeadLetter: 1}, l.audit(), "restored rows start their retention afresh")
		l.replayAll()
		l.Run("run", "--once")
		assert.Equal(t, []message.Message{event("POISON")}, l.receive())
	})
}

func TestWrittenRetentionDeletesAndIsAudited(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newAgedRows(t, engine, writtenRetention)
		want := rig.JSON[deletion](l.Program, "list")
		require.Len(t, want, 2)
		l.runExpiry()
		assert.Zero(t, count(t, l.db, "parked_message"))
		assert.Empty(t, rig.JSON[row](l.Program, "list", "--search", "POISON"))
		assert.ElementsMatch(t, want, auditedDeletions(l.Program), "deletions in the audit log")
	})
}

func TestHandledMessagesAgeFromWhenTheyWereHandled(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newAgedRows(t, engine, writtenRetention)
		discarded := rig.One[deletion](l.Program, "list", "--state", "dead-letter")
		l.Run("discard", fmt.Sprint(discarded.ID))
		l.replayAll()
		l.Run("run", "--once")
		l.runExpiry()
		require.Len(t, rig.JSON[row](l.Program, "list", "--state", "discarded"), 1, "deleted on the day of its discard")
		require.Len(t, rig.JSON[row](l.Program, "list", "--state", "replayed"), 1, "deleted on the day of its replay")

		l.ageRows(40)
		l.runExpiry()
		assert.Empty(t, rig.JSON[row](l.Program, "list", "--state", "discarded"))
		assert.Contains(t, auditedDeletions(l.Program), discarded)
	})
}

func TestExampleSettingsDeleteNoUnhandledMessage(t *testing.T) {
	t.Parallel()
	example, err := os.ReadFile("../../config.example.yaml")
	require.NoError(t, err)
	written := regexp.MustCompile(`(?m)^ *Older(PoisonMessages|DeadLetterQueue)ExpirationDays:.*`)
	assert.Empty(t, written.FindAllString(string(example), -1))
}
