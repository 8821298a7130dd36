package service_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/archive"
	"boqd/internal/message/messagetest"
	"boqd/internal/service"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

// counts returns how many records an import stored, skipped and refused.
func (d desk) counts(in service.Import) []int {
	job, err := d.Import(d.t.Context(), in)
	require.NoError(d.t, err)
	return []int{job.Succeeded, job.Skipped, job.Failed}
}

func TestSampleDumpsSurviveImportAndExport(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		d := setUp(t, engine)
		for _, name := range []string{"hex.txt", "hex-with-text-column.txt", "quoted-text.txt"} {
			storetest.Queue(t, d.store, name)
			dump := messagetest.Sample(t, "dumps/"+name)
			assert.Equal(t, []int{6, 0, 0}, d.counts(service.Import{Queue: name, File: bytes.NewReader(dump)}))
			rows, want := d.stored(store.Filter{Queue: name})
			var hashes []string
			for _, row := range rows {
				hashes = append(hashes, row.SHA256.String()[:8])
				assert.Equal(t, store.DeadLetter, row.State)
				assert.Equal(t, "imported", row.Reason)
			}
			require.Equal(t, []string{"8d120ec2", "eaff45bc", "ad59f49c", "3a072e43", "09204ba3", "e3b0c442"}, hashes, name)

			for _, format := range []archive.Format{archive.Dmpmqmsg, archive.JSONL} {
				var file bytes.Buffer
				_, err := d.Export(t.Context(), &file, format, store.Filter{Queue: name}, "")
				require.NoError(t, err)
				exported := func() io.Reader { return bytes.NewReader(file.Bytes()) }
				other := storetest.Queue(t, d.store, name+string(format)).Queue

				assert.Equal(t, []int{0, 6, 0}, d.counts(service.Import{Queue: name, File: exported()}), "they are still stored")
				assert.Equal(t, []int{0, 0, 6}, d.counts(service.Import{Queue: other, File: exported()}), "they name their queue")
				assert.Equal(t, []int{6, 0, 0}, d.counts(service.Import{Queue: other, File: exported(), AllowOtherQueues: true}))
				_, got := d.stored(store.Filter{Queue: other})
				assert.Equal(t, want, got, "%s as %s", name, format)
			}
		}
	})
}

func TestAnInterruptedImportCanBeRunAgain(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		d, ctx := setUp(t, engine), t.Context()
		const twin, records = `{"body":"twin"}` + "\n", 1500
		file := strings.Repeat(twin, records) + "{broken\n"

		failing := io.MultiReader(strings.NewReader(file[:1200*len(twin)]), iotest.ErrReader(errors.New("disk gone")))
		first, err := d.Import(ctx, service.Import{Queue: "A.BOQ", File: failing})
		require.ErrorContains(t, err, "disk gone")
		assert.Equal(t, store.JobFailed, first.State)
		require.Equal(t, 1200, first.Succeeded)

		second, err := d.Import(ctx, service.Import{Queue: "A.BOQ", File: strings.NewReader(file)})
		require.NoError(t, err)
		assert.Equal(t, []int{300, 1200, 1}, []int{second.Succeeded, second.Skipped, second.Failed})
		failed, err := d.Members(ctx, second.ID, store.Failed, 0, 10)
		require.NoError(t, err)
		require.Len(t, failed, 1)
		assert.Equal(t, records+1, failed[0].Line)

		jobs, err := d.ReplayImported(ctx, second, store.JobOptions{}, "")
		require.NoError(t, err)
		require.Len(t, jobs, 1)
		assert.Equal(t, records, jobs[0].Total)
		jobs, err = d.ReplayImported(ctx, second, store.JobOptions{}, "")
		require.NoError(t, err)
		assert.Empty(t, jobs)

		again := service.Import{Queue: "A.BOQ", File: strings.NewReader(file), AllowDuplicates: true}
		assert.Equal(t, []int{records, 0, 1}, d.counts(again))
	})
}

func TestAFileOfAnotherKindLeavesNoJob(t *testing.T) {
	d := setUp(t, storetest.SQLite)
	_, err := d.Import(t.Context(), service.Import{Queue: "A.BOQ", File: strings.NewReader("PK\x03\x04")})
	assert.ErrorAs(t, err, new(*store.RequestError))
	jobs, err := d.Jobs(t.Context(), 0, 10)
	require.NoError(t, err)
	assert.Empty(t, jobs)
}
