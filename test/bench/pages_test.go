//go:build ibmmq && !containers

package bench

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// seed parks rows over 28 days, in two queues and two states, with eight reasons, twelve types and
// six applications. The oldest thousand have a reason of their own, so that a rare filter is measured too.
func (s site) seed(rows int) (middle time.Time) {
	db := storetest.Open(s.b, s.Settings["DatabaseUrl"])
	queues := []store.Queue{storetest.Queue(s.b, db, rig.BOQ), storetest.Queue(s.b, db, "OTHER.BOQ")}
	const span = 28 * 24 * time.Hour
	start, chunks := time.Now().Add(-span), rows/store.MaxUnitOfWork
	for chunk := range chunks {
		messages := make([]message.Message, store.MaxUnitOfWork)
		for i := range messages {
			messages[i] = event(chunk*len(messages) + i)
		}
		db.Now = func() time.Time { return start.Add(span / time.Duration(chunks) * time.Duration(chunk)) }
		reason, state := fmt.Sprint("Still failing, for reason ", chunk%8), []store.State{store.Poison, store.Poison, store.DeadLetter}[chunk%3]
		if chunk == 0 {
			reason = "rare"
		}
		storetest.Park(s.b, db, queues[chunk%5/4], state, reason, messages...)
	}
	return start.Add(span / 2)
}

// percentile95 is that of 40 requests, in milliseconds.
func (s site) percentile95(daemon *rig.Daemon, path string) float64 {
	var took []time.Duration
	for range 40 {
		started := time.Now()
		status, body := daemon.Get(path)
		took = append(took, time.Since(started))
		require.Equal(s.b, http.StatusOK, status, "%s: %.500s", path, body)
	}
	slices.Sort(took)
	return took[37].Seconds() * 1000
}

func BenchmarkPages(b *testing.B) {
	for _, c := range []struct {
		engine storetest.Engine
		rows   int
	}{{storetest.SQLite, 10_000}, {storetest.SQLite, 100_000}, {storetest.Postgres, 100_000}, {storetest.Postgres, 1_000_000}} {
		b.Run(fmt.Sprintf("%s/%d", c.engine, c.rows), func(b *testing.B) {
			s := newSite(b, c.engine, rig.Settings{"SleepDurationBetweenRetries": "3600", "Schedule": "@yearly"})
			middle := s.seed(c.rows)
			s.fill(10_000, func(n int) message.Message { return event(c.rows + n) })
			s.Run("hold", "--reason", "rare")
			daemon := s.Daemon()
			rig.Await(b, "its first pass has ended", func() bool { return rig.One[struct{ Waiting int }](s.Program, "run", "--once").Waiting > 0 })

			for name, path := range map[string]string{
				"overview":       "/dashboard",
				"list":           "/dashboard/poison",
				"list-middle":    fmt.Sprintf("/dashboard/dead-letter?after=%d.1", middle.UnixMilli()),
				"list-queue":     "/dashboard/poison?queue=OTHER.BOQ",
				"list-rare":      "/dashboard/poison?reason=rare",
				"list-type":      "/dashboard/poison?type=Event3&application=application-3",
				"list-no-match":  "/dashboard/poison?type=Event3&application=application-4",
				"list-time":      "/dashboard/poison?until=" + url.QueryEscape(middle.Format(time.RFC3339)),
				"list-waiting":   "/dashboard/waiting",
				"groups":         "/dashboard/poison?group=type",
				"groups-week":    "/dashboard/poison?group=type&since=7d",
				"groups-month":   "/dashboard/poison?group=type&since=27d",
				"groups-waiting": "/dashboard/waiting?group=type",
				"confirm-all":    "/dashboard/confirm?action=replay&state=poison",
				"confirm-type":   "/dashboard/confirm?action=replay&state=poison&type=Event3",
				"confirm-week":   "/dashboard/confirm?action=replay&state=poison&since=7d",
				"confirm-month":  "/dashboard/confirm?action=replay&state=poison&since=27d",
				"confirm-one":    "/dashboard/confirm?action=replay&id=1",
				"jobs":           "/dashboard/jobs",
				"job":            "/dashboard/jobs/1",
				"audit":          "/dashboard/audit",
				"search-order":   fmt.Sprint("/dashboard/search?search=A-", c.rows/3),
				"search-msgid":   "/dashboard/search?search=" + event(c.rows/3).Descriptor.MsgID.String(),
				"message":        fmt.Sprint("/dashboard/messages/", c.rows/2),
				"trace":          fmt.Sprint("/dashboard/trace?value=A-", c.rows/3),
				"api-trace":      fmt.Sprint("/api/v1/trace?value=A-", c.rows/3),
				"api-report":     "/api/v1/report",
				"api-queues":     "/api/v1/queues",
				"api-list":       "/api/v1/messages?state=poison",
				"metrics":        "/metrics",
			} {
				b.ReportMetric(s.percentile95(daemon, path), name+"-ms")
			}
		})
	}
}

// seedEstate spreads rows evenly over queues, 28 days, two states, eight reasons, twelve types and six applications.
// Hardly two of a queue's rows on one day are then alike, which is the worst case for the tallies.
// It copies message 1, and builds the indexes afterwards, which is several times quicker.
func (s site) seedEstate(queues, rows int) {
	db := storetest.Open(s.b, s.Settings["DatabaseUrl"])
	storetest.Park(s.b, db, storetest.Queue(s.b, db, rig.BOQ), store.Poison, "rare", event(0))
	for n := 1; n < queues; n++ {
		storetest.Queue(s.b, db, fmt.Sprintf("APP%03d.BOQ", n))
	}
	_, err := storetest.SQL(s.b, s.Settings["DatabaseUrl"]).Exec(fmt.Sprintf(`
		SET work_mem = '256MB';
		SET maintenance_work_mem = '256MB';
		DO $$ DECLARE
			indexes constant pg_indexes[] := ARRAY(SELECT i FROM pg_indexes i WHERE tablename = 'message' AND indexname <> 'message_pkey');
			queues constant bigint[] := ARRAY(SELECT id FROM queue);
			span constant bigint := 28::bigint * 86400000;
			i pg_indexes;
		BEGIN
			FOREACH i IN ARRAY indexes LOOP EXECUTE 'DROP INDEX ' || i.indexname; END LOOP;
			INSERT INTO message (queue_id, state, parked_as, key_hash, key, order_number, type, application, msg_id, correl_id, size,
				sha256, body_hash, expiry, reason, rule, attempts, retry_times, first_seen_at, listed_at, changed_at, history)
			SELECT queues[1 + n %% %[1]d], kind.state, kind.state, hash, 'key-' || n, 'A-' || n, 'Event' || k %% 12, 'application-' || k %% 6,
				substr(hash, 1, 24), '', m.size, hash, hash, -1, 'Still failing, for reason ' || k / 12 %% 8, '', 3, '', at, at, at, m.history
			FROM message m, generate_series(1, %[2]d) n, abs(hashint4(n) / 2) k, sha256(int4send(n)) hash,
				LATERAL (SELECT m.listed_at - span + span / %[2]d * n AS at, (ARRAY['poison', 'poison', 'dead-letter'])[1 + k / 96 %% 3] AS state) kind;
			FOREACH i IN ARRAY indexes LOOP EXECUTE i.indexdef; END LOOP;
		END $$;
		INSERT INTO daily_total
		SELECT queue_id, day, state, 0, sum(messages) FROM tally_by_day GROUP BY 1, 2, 3 ON CONFLICT DO NOTHING;
		INSERT INTO event (queue_id, at, type, actor, note, job_id, data)
		SELECT queue_id, listed_at, CASE WHEN id %% 1010 < 10 THEN 'pass.requested' ELSE 'messages.parked' END, '', '', 0, '{}'
		FROM message WHERE id %% 7 = 0`, queues, rows))
	require.NoError(s.b, err)
	_, err = storetest.SQL(s.b, s.Settings["DatabaseUrl"]).Exec(`VACUUM ANALYZE`)
	require.NoError(s.b, err)
}

func BenchmarkEstatePages(b *testing.B) {
	const queues, rows = 200, 1_000_000
	s := newSite(b, storetest.Postgres, rig.Settings{"Schedule": "@yearly"})
	started := time.Now()
	s.seedEstate(queues, rows)
	b.ReportMetric(time.Since(started).Seconds(), "seed-s")
	daemon := s.Daemon()

	const one = "queue=APP100.BOQ"
	for name, path := range map[string]string{
		"overview":            "/dashboard",
		"overview-sorted":     "/dashboard?sort=poison",
		"overview-queue":      "/dashboard?" + one,
		"list":                "/dashboard/poison",
		"list-queue":          "/dashboard/poison?" + one,
		"list-rare":           "/dashboard/poison?reason=rare",
		"list-type":           "/dashboard/poison?type=Event3&application=application-3",
		"groups":              "/dashboard/search?group=reason",
		"groups-queue":        "/dashboard/search?group=reason&" + one,
		"groups-hours":        "/dashboard/poison?group=type&since=2h",
		"groups-week":         "/dashboard/poison?group=type&since=7d",
		"groups-month":        "/dashboard/poison?group=type&since=27d",
		"groups-month-reason": "/dashboard/poison?group=type&since=27d&reason=reason+3",
		"confirm-month-type":  "/dashboard/confirm?action=replay&state=poison&since=27d&type=Event3",
		"groups-month-queue":  "/dashboard/poison?group=type&since=27d&" + one,
		"confirm-all":         "/dashboard/confirm?action=replay&state=poison",
		"confirm-queue":       "/dashboard/confirm?action=replay&state=poison&" + one,
		"confirm-type":        "/dashboard/confirm?action=replay&state=poison&type=Event3",
		"confirm-month":       "/dashboard/confirm?action=replay&state=poison&since=27d",
		"search-order":        fmt.Sprint("/dashboard/search?search=A-", rows/3),
		"trace":               fmt.Sprint("/dashboard/trace?value=A-", rows/3),
		"message":             "/dashboard/messages/1",
		"jobs":                "/dashboard/jobs",
		"audit":               "/dashboard/audit",
		"audit-queue":         "/dashboard/audit?" + one,
		"settings-queue":      "/dashboard/settings?" + one,
		"api-queues":          "/api/v1/queues",
		"api-report":          "/api/v1/report",
		"metrics":             "/metrics",
	} {
		b.ReportMetric(s.percentile95(daemon, path), name+"-ms")
	}
}
