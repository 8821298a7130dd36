package operate_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/message/messagetest"
	"boqd/internal/operate"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var operator = store.Actor{Name: "operator"}

func setUp(t *testing.T, engine storetest.Engine) (operate.Operator, store.Queue) {
	s := engine.Open(t)
	return operate.Operator{Store: s}, storetest.Queue(t, s, "A.BOQ")
}

func stored(t *testing.T, o operate.Operator, f store.Filter) (rows []store.Row, messages []message.Message) {
	require.NoError(t, o.EachPage(t.Context(), f, true, func(page []store.Row) error {
		return o.EachMessage(t.Context(), page, func(row store.Row, m message.Message) error {
			rows, messages = append(rows, row), append(messages, m)
			return nil
		})
	}))
	return rows, messages
}

func TestSampleDumpsSurviveImportAndExport(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		o, q := setUp(t, engine)
		for _, name := range []string{"hex.txt", "hex-with-text-column.txt", "quoted-text.txt"} {
			imported, err := o.Import(t.Context(), q.Queue, bytes.NewReader(messagetest.Sample(t, "dumps/"+name)), operator)
			require.NoError(t, err)
			assert.Equal(t, store.Completed, imported.Job.State)
			rows, want := stored(t, o, imported.Rows)
			var hashes []string
			for _, row := range rows {
				hashes = append(hashes, row.SHA256.String()[:8])
				assert.Equal(t, store.DeadLetter, row.State)
				assert.Equal(t, "imported", row.Reason)
			}
			require.Equal(t, []string{"8d120ec2", "eaff45bc", "ad59f49c", "3a072e43", "09204ba3", "e3b0c442"}, hashes, name)

			for _, format := range []archive.Format{archive.Dmpmqmsg, archive.JSONL} {
				var file bytes.Buffer
				total, err := o.Export(t.Context(), &file, format, imported.Rows, operator)
				require.NoError(t, err)
				assert.Equal(t, 6, total)
				again, err := o.ImportStream(t.Context(), storetest.Queue(t, o.Store, name+string(format)).Queue, &file, operator)
				require.NoError(t, err)
				_, got := stored(t, o, again.Rows)
				assert.Equal(t, want, got, "%s as %s", name, format)
			}
		}
	})
}

// breaksOnSecondReading lets Import hash the file, and then fails after some bytes.
type breaksOnSecondReading struct {
	io.Reader
	start string
}

func (b *breaksOnSecondReading) Seek(int64, int) (int64, error) {
	b.Reader = io.MultiReader(strings.NewReader(b.start), iotest.ErrReader(errors.New("disk gone")))
	return 0, nil
}

func TestAnInterruptedImportCanBeRunAgain(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		o, q := setUp(t, engine)
		const twin, records = `{"body":"twin"}` + "\n", 1500
		file := strings.Repeat(twin, records) + "{broken\n"

		first, err := o.Import(t.Context(), q.Queue, &breaksOnSecondReading{strings.NewReader(file), file[:1200*len(twin)]}, operator)
		require.ErrorContains(t, err, "disk gone")
		assert.Equal(t, store.JobFailed, first.Job.State)
		require.Equal(t, 1200, first.Job.Succeeded)

		second, err := o.Import(t.Context(), q.Queue, strings.NewReader(file), operator)
		require.NoError(t, err)
		assert.Equal(t, []int{300, 1200, 1}, []int{second.Job.Succeeded, second.Job.Skipped, second.Job.Failed})
		failed, err := o.Members(t.Context(), second.Job, store.Failed, 0, 10)
		require.NoError(t, err)
		require.Len(t, failed, 1)
		assert.Equal(t, records+1, failed[0].Line)

		jobs, err := o.ReplayImported(t.Context(), second, store.JobOptions{}, operator)
		require.NoError(t, err)
		require.Len(t, jobs, 1)
		assert.Equal(t, records, jobs[0].Total)
		jobs, err = o.ReplayImported(t.Context(), second, store.JobOptions{}, operator)
		require.NoError(t, err)
		assert.Empty(t, jobs)
	})
}

func TestAFileOfAnotherKindLeavesNoJob(t *testing.T) {
	o, q := setUp(t, storetest.SQLite)
	_, err := o.Import(t.Context(), q.Queue, strings.NewReader("PK\x03\x04"), operator)
	assert.ErrorAs(t, err, new(*store.RequestError))
	jobs, err := o.Jobs(t.Context(), 0, 10)
	require.NoError(t, err)
	assert.Empty(t, jobs)
}

func TestExportIsOrderedAndAudited(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		o, q := setUp(t, engine)
		var want []message.Message
		for i := range 1100 {
			want = append(want, messagetest.Text(fmt.Sprint("body ", i)))
		}
		storetest.Park(t, o.Store, q, store.Poison, "failed", want...)
		var file bytes.Buffer
		_, err := o.Export(t.Context(), &file, archive.JSONL, store.Filter{State: store.Waiting}, operator)
		require.ErrorContains(t, err, "csv only")
		require.Zero(t, file.Len())

		_, err = o.Export(t.Context(), &file, archive.JSONL, store.Filter{}, operator)
		require.NoError(t, err)
		reader, err := archive.NewReader(&file)
		require.NoError(t, err)
		for _, m := range want {
			item, err := reader.Next()
			require.NoError(t, err)
			require.Equal(t, m, item.Message)
		}
		events, err := o.Audit(t.Context(), 0, 10)
		require.NoError(t, err)
		require.Len(t, events, 1)
		assert.Equal(t, operator, events[0].Actor)
		assert.Equal(t, store.EventData{Messages: 1100, Format: "jsonl"}, events[0].Data)
	})
}

func TestAnEditKeepsHeadersAndCodePage(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		o, q := setUp(t, engine)
		build := func(body string) message.Message {
			return messagetest.WithRFH2(messagetest.Recode(messagetest.Text(body), messagetest.BigEndian, 500),
				messagetest.BigEndian, 500, message.Property{Name: "tenant", Value: "sur"})
		}
		const fixed = "<e><timestamp>1</timestamp><numeroDeOrden>AÑO-7</numeroDeOrden></e>"
		id := storetest.Park(t, o.Store, q, store.DeadLetter, "no key", build("<e/>"))[0]

		_, _, err := o.EditAndReplay(t.Context(), id, "<e>注文</e>", store.JobOptions{}, operator)
		require.ErrorAs(t, err, new(*store.RequestError), "CCSID 500 has no such characters")
		job, copyID, err := o.EditAndReplay(t.Context(), id, fixed, store.JobOptions{}, operator)
		require.NoError(t, err)
		assert.Equal(t, 1, job.Total)
		_, _, err = o.EditAndReplay(t.Context(), id, fixed, store.JobOptions{}, operator)
		require.ErrorContains(t, err, "cannot be edited")

		rows, messages := stored(t, o, store.Filter{State: store.AnyParked})
		require.Equal(t, []message.Message{build("<e/>"), build(fixed)}, messages)
		assert.Equal(t, store.Discarded, rows[0].State)
		detail, err := o.Detail(t.Context(), copyID)
		require.NoError(t, err)
		assert.Equal(t, id, detail.EditedFrom)
		assert.Equal(t, "AÑO-7", detail.OrderNumber)
		assert.Equal(t, fixed, detail.Body.Text)
		assert.Equal(t, []operate.Property{{Folder: "usr", Name: "tenant", Type: "string", Value: "sur"}}, detail.Properties)
	})
}

func TestDetailCutsLongBodiesAndShowsBinaryAsHex(t *testing.T) {
	o, q := setUp(t, storetest.SQLite)
	ids := storetest.Park(t, o.Store, q, store.Poison, "failed", messagetest.Text(strings.Repeat("x", operate.PreviewBytes+1)), messagetest.Text("\x00\x01"))
	long, err := o.Detail(t.Context(), ids[0])
	require.NoError(t, err)
	assert.True(t, long.Body.Truncated)
	assert.Equal(t, operate.PreviewBytes, len(long.Body.Text))
	binary, err := o.Detail(t.Context(), ids[1])
	require.NoError(t, err)
	assert.Equal(t, operate.Body{Size: 2, CCSID: 1208, Hex: store.Hex{0, 1}}, binary.Body)
}
