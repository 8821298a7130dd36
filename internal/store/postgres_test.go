package store_test

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestAParkIsDurableThroughAPoolerWhenTheServersCommitsAreNot(t *testing.T) {
	t.Parallel()
	direct := storetest.Postgres.URL(t)
	address, err := url.Parse(direct)
	require.NoError(t, err)
	admin := storetest.SQL(t, direct)
	_, err = admin.Exec(`ALTER DATABASE ` + address.Path[1:] + ` SET synchronous_commit = off`)
	require.NoError(t, err)
	s := storetest.Open(t, storetest.Pooled(t, direct))
	// A deferred trigger runs as part of the commit.
	_, err = admin.Exec(`
		CREATE TABLE at_commit (setting text);
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO at_commit VALUES (current_setting('synchronous_commit'));
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER note AFTER INSERT ON message_data INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()`)
	require.NoError(t, err)

	storetest.Park(t, s, storetest.Queue(t, s, "A.BOQ"), store.Poison, "failed", events(0, 1)...)
	var ofPark, ofOthers string
	require.NoError(t, admin.QueryRow(`SELECT setting, current_setting('synchronous_commit') FROM at_commit`).Scan(&ofPark, &ofOthers))
	assert.Equal(t, []string{"on", "off"}, []string{ofPark, ofOthers})
}

func TestAServerWithNoConnectionToSpareIsWaitedOut(t *testing.T) {
	t.Parallel()
	limited := storetest.Limited(t, 2)
	first := storetest.Open(t, limited)
	q := storetest.Queue(t, first, "A.BOQ")
	var users errgroup.Group
	for range 3 {
		s, err := store.Open(limited)
		require.NoError(t, err)
		t.Cleanup(func() { _ = s.Close() })
		for range 4 {
			users.Go(func() error { return s.AddEvent(ctx, q.QueueID, store.PassRequested, operator, store.EventData{}) })
		}
	}
	require.NoError(t, users.Wait())
	patient, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	events, err := first.Audit(patient, 0, 100)
	require.NoError(t, err)
	assert.Len(t, events, 12)
}

func TestOnlyAURLOfTheSameDatabaseIsTakenOn(t *testing.T) {
	const running = "postgres://boqd:old@db:5432/orders?sslmode=require"
	s, err := store.Open(running)
	require.NoError(t, err)
	defer s.Close()
	for _, change := range [][2]string{{"@db", "@other"}, {"5432", "5433"}, {"orders", "test"}, {"boqd:", "admin:"}, {"?", "?search_path=b&"}, {"5432", "port"}} {
		assert.False(t, s.UseURL(strings.Replace(running, change[0], change[1], 1)), change)
	}
	assert.True(t, s.UseURL(strings.Replace(running, "old", "new", 1)))
}
