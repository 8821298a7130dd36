package archive_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var lossless = []archive.Format{archive.Dmpmqmsg, archive.JSONL}

func write(t require.TestingT, format archive.Format, messages ...message.Message) string {
	var file bytes.Buffer
	w := archive.NewWriter(&file, format)
	for _, m := range messages {
		require.NoError(t, w.Write(archive.Record{Message: m, Meta: archive.Meta{Key: "a\n\xff\"b"}}))
	}
	require.NoError(t, w.Close())
	return file.String()
}

func readFrom(t require.TestingT, file io.Reader) (items []archive.Item) {
	r, err := archive.NewReader(file)
	require.NoError(t, err)
	for {
		item, err := r.Next()
		if errors.Is(err, io.EOF) {
			return items
		}
		require.NoError(t, err)
		require.Equal(t, len(items)+1, item.Position)
		item.Message.Data = append([]byte{}, item.Message.Data...) // nil and empty are the same message
		items = append(items, item)
	}
}

func read(t require.TestingT, file string) []archive.Item {
	return readFrom(t, strings.NewReader(file))
}

func messagesOf(t require.TestingT, file string) (messages []message.Message) {
	for _, item := range read(t, file) {
		require.NoError(t, item.Err)
		messages = append(messages, item.Message)
	}
	return messages
}

var anyMessage = rapid.Custom(func(t *rapid.T) message.Message {
	mqmd := message.NewDescriptor().MQMD()
	if rapid.Bool().Draw(t, "odd descriptor") {
		odd := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("\n\r\x00 \t*\"")))
		copy(mqmd[8:], rapid.SliceOfN(odd, 356, 356).Draw(t, "mqmd"))
	}
	d, err := message.ParseMQMD(mqmd)
	require.NoError(t, err)
	data := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	return message.Message{Descriptor: d, Data: []byte(data.Draw(t, "data"))}
})

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		messages := rapid.SliceOfN(anyMessage, 1, 3).Draw(t, "messages")
		for _, format := range lossless {
			file := write(t, format, messages...)
			require.Equal(t, messages, messagesOf(t, file))
			require.Equal(t, messages, messagesOf(t, "\ufeff"+strings.ReplaceAll(file, "\n", "\r\n")))
		}
	})
	large := []message.Message{compose.Text(strings.Repeat("\x00ab\xff", 1<<18)), compose.Text(strings.Repeat("ñ", 1<<17))}
	for _, format := range lossless {
		assert.Equal(t, large, messagesOf(t, write(t, format, large...)))
	}
}

func TestACutFileNeverGivesAnAlteredMessage(t *testing.T) {
	check := func(file string) {
		whole := messagesOf(t, file)
		for end := 40; end < min(len(file), 1800); end++ {
			for i, item := range read(t, file[:end]) {
				if item.Err == nil {
					require.Equal(t, whole[i], item.Message, "cut at byte %d", end)
				}
			}
		}
	}
	for _, format := range lossless {
		check(write(t, format, messagetest.Event("t", "1"), compose.Text("\x00")))
	}
	for _, name := range sampleDumps {
		check(string(messagetest.Sample(t, name)))
	}
}

var sampleDumps = []string{"dumps/hex.txt", "dumps/hex-with-text-column.txt", "dumps/quoted-text.txt"}

func TestSampleDumps(t *testing.T) {
	want := []string{
		"247 8d120ec264d4c17c", "293 eaff45bcaea9598c", "404 ad59f49c1f7588a9",
		"228 3a072e438051eadf", "7 09204ba330e4b08b", "0 e3b0c44298fc1c14",
	}
	for _, name := range sampleDumps {
		file := string(messagetest.Sample(t, name))
		messages := messagesOf(t, file)
		require.Len(t, messages, len(want))
		for i, m := range messages {
			sum := sha256.Sum256(m.Data)
			assert.Equal(t, want[i], fmt.Sprintf("%d %x", len(m.Data), sum[:8]), name)
			content, err := message.Parse(m)
			require.NoError(t, err)
			assert.Equal(t, i < 4, content.Outline().OrderNumber != "", "message %d is an event", i+1)
		}
		d := messages[0].Descriptor
		assert.Equal(t, []any{"producer", "orders", "20270101", "12000000", int32(28), byte(1), int32(1208)},
			[]any{d.UserIdentifier, d.PutApplName, d.PutDate, d.PutTime, d.PutApplType, d.MsgID[23], d.CodedCharSetID})

		utf16, err := message.Encode("\ufeff"+strings.ReplaceAll(file, "\n", "\r\n"), 1200, compose.LittleEndian)
		require.NoError(t, err)
		assert.Equal(t, messages, messagesOf(t, string(utf16)), "as PowerShell redirects it")
	}
}

func TestDumpLines(t *testing.T) {
	got := messagesOf(t, "* DMPMQMSG\nN\nT one\r\nT\nS \"~\"a~~\"\n\nX 6a  <j>\nA AID  me\n* note\nA PRI 4\nS \n")
	require.Len(t, got, 2)
	assert.Equal(t, "one\r\n\n\"a~j", string(got[0].Data))
	assert.Equal(t, " me", got[1].Descriptor.ApplIdentityData)
	assert.EqualValues(t, 4, got[1].Descriptor.Priority)
	assert.Empty(t, read(t, write(t, archive.Dmpmqmsg)))
}

func TestDumpFieldNames(t *testing.T) {
	m := compose.Text("ab")
	m.Descriptor = message.Descriptor{
		Report: 1, MsgType: 2, Expiry: 3, Feedback: 4, Encoding: 5, CodedCharSetID: 6, Format: "f", Priority: 7,
		Persistence: 8, MsgID: message.ID{0xA1}, CorrelID: message.ID{0xA2}, BackoutCount: 9, ReplyToQ: "q", ReplyToQMgr: "m",
		UserIdentifier: "u", AccountingToken: [32]byte{0xA3}, ApplIdentityData: "i", PutApplType: 10, PutApplName: "a\nX 00",
		PutDate: "d", PutTime: "t", ApplOriginData: "o", GroupID: message.ID{0xA4}, MsgSeqNumber: 11, Offset: 12, MsgFlags: 13,
		OriginalLength: 14,
	}
	file := write(t, archive.Dmpmqmsg, m)
	for line := range strings.SplitSeq("VER 2,RPT 1,MST 2,EXP 3,FDB 4,ENC 5,CCS 6,FMT f,PRI 7,PER 8,MSI A100,COI A200,BOC 9,RTQ q,"+
		"RTM m,USR u,ACC A300,AIX 6920,PAT 10,PAN a X 00,PTD d,PTT t,AOX 6F202020,GRP A400,MSQ 11,OFF 12,MSF 13,ORL 14", ",") {
		assert.Contains(t, file, "\nA "+line)
	}
	var record struct{ Descriptor map[string]any }
	require.NoError(t, json.Unmarshal([]byte(write(t, archive.JSONL, m)), &record))
	assert.Subset(t, record.Descriptor, map[string]any{"codedCharSetId": 6.0, "replyToQMgr": "m", "applOriginData": "o", "offset": 12.0})
}

func TestABadRecordFailsAlone(t *testing.T) {
	check := func(before, after string, line int, bad map[string]string) {
		for record, why := range bad {
			items := read(t, before+record+after)
			require.Len(t, items, 3, record)
			assert.ErrorContains(t, items[1].Err, why, record)
			assert.Equal(t, line, items[1].Line, record)
			assert.Empty(t, items[1].Message.Data)
			assert.Equal(t, "AB", string(items[0].Message.Data)+string(items[2].Message.Data), record)
		}
	}
	check("* QLOAD\nN\nX 41\n\n", "\n\nA VER 2\nX 42\n\n", 5, map[string]string{
		"N\nX 414":                             "line 6: an X line",
		"N\nX 41zz":                            "hex digits",
		"N\nX 41 42":                           "hex digits",
		"N\nX 41\nA 42\nX 43":                  "line 7",
		"N\nS \"a":                             "quoted text",
		"N\nS \"a\"b\"":                        "quoted text",
		"garbage\nA PRI 1\nX 41":               "line 5",
		"A ZZZ 1\nX 41":                        "neither",
		"A PRI high\nX 41":                     "priority must be",
		"A PRI 1\nA PRI 2\nX 41":               "twice",
		"A MSI 41\nX 41":                       "48 hex digits",
		"A FMT LONGER THAN 8\nX 41":            "at most 8",
		"A VER 2\nA PRI 1":                     "no X, S or T",
		"A VER 2\n* boqd crc32 00000000\nX 41": "changed",
	})
	check(`{"body":"A"}`+"\n\n", "\n"+`{"body":"B"}`, 3, map[string]string{
		`{"body":"a`: "cut short", `{"body":"a"} x`: "not one JSON", `[1]`: "not one JSON", "{\"body\":\"\xff\"}": "UTF-8",
		`{"body":"\ud800"}`: "UTF-8", `{"id":1,"body":null}`: "has no", `{"body":"a","BODY":"b"}`: "more than one",
		`{"data":"YQ"}`: "base64", `{"body":"a","sha256":"00"}`: "does not match",
		`{"body":"a","descriptor":{"prio":1}}`:          `no field "prio"`,
		`{"body":"a","descriptor":{"expiry":1e12}}`:     "whole number",
		`{"body":"€","descriptor":{"ccsid":819}}`:       "no character '€'",
		`{"body":"a","descriptor":{"format":"MQHRF2"}}`: "binary header",
		`{"body":` + strings.Repeat("[", 20000):         "not one JSON",
	})
}

func TestJSONLNeedsOnlyABody(t *testing.T) {
	ebcdic := compose.Recode(compose.Text("año"), compose.LittleEndian, 284)
	assert.Equal(t,
		[]message.Message{compose.Text("año"), compose.Text("a"), compose.Text(""), compose.Text(`{"n": 1.0}`), ebcdic},
		messagesOf(t, `{"Id": 5, "Body": "año"}
			{"BODYBASE64": "YQ==", "body": null}
			{"data": ""}
			{"body": {"n": 1.0}}
			{"body": "año", "Descriptor": {"CodedCharSetID": "284", "priority": 0.0}}`))
}

func TestOtherFilesAreRefused(t *testing.T) {
	for file, why := range map[string]string{
		"": "is empty", "\ufeff\r\n": "is empty", write(t, archive.CSV): "CSV", "<a/>": "XML", "PK\x03\x04\x00": "binary",
		`[{"body":"a"}]`: "JSON array", "{\n \"body\": 1\n}": "indented", "hello": "unknown kind", "* QLOAD\rN\rX 41\r": "bare CR",
	} {
		_, err := archive.NewReader(strings.NewReader(file))
		assert.ErrorContains(t, err, why)
	}
}

// repeated gives a text many times without holding the result.
func repeated(text string, times int) io.Reader {
	readers := make([]io.Reader, times)
	for i := range readers {
		readers[i] = strings.NewReader(text)
	}
	return io.MultiReader(readers...)
}

func TestOversizeMessageFailsAlone(t *testing.T) {
	mebibyte := strings.Repeat("a", 1<<20)
	for _, file := range [][]io.Reader{
		{strings.NewReader("* QLOAD\nN\n"), repeated("T "+mebibyte+"\n", 100), strings.NewReader("\nN\nX 42\n\n")},
		{strings.NewReader(`{"data":"`), repeated(mebibyte, 140), strings.NewReader("\"}\n{\"body\":\"B\"}")},
	} {
		items := readFrom(t, io.MultiReader(file...))
		require.Len(t, items, 2)
		assert.ErrorContains(t, items[0].Err, "100 MiB")
		assert.Equal(t, "B", string(items[1].Message.Data))
	}
}

func TestInputAndOutputFailuresAreReported(t *testing.T) {
	broken := errors.New("broken")
	r, err := archive.NewReader(io.MultiReader(strings.NewReader("* QLOAD\nN\n"), repeated("X 41\n", 999), iotest.ErrReader(broken)))
	require.NoError(t, err)
	_, err = r.Next()
	assert.ErrorIs(t, err, broken)

	for _, format := range []archive.Format{archive.Dmpmqmsg, archive.JSONL, archive.CSV} {
		reader, pipe := io.Pipe()
		require.NoError(t, reader.CloseWithError(broken))
		w, large := archive.NewWriter(pipe, format), strings.Repeat("a", 1<<17)
		assert.ErrorIs(t, w.Write(archive.Record{Message: compose.Text(large), Meta: archive.Meta{Detail: large}}), broken)
		assert.ErrorIs(t, w.Close(), broken)
	}
}

func TestCSVCellsAreInert(t *testing.T) {
	var file bytes.Buffer
	format, err := archive.ParseFormat("CSV")
	require.NoError(t, err)
	w := archive.NewWriter(&file, format)
	require.NoError(t, w.Write(archive.Record{Meta: archive.Meta{
		ID: 7, QueueManager: "QM1", Queue: "=1+1", State: "\t@a", Key: "-2", OrderNumber: "A-1", Reason: "a;=b, \"c\"",
		Detail: "a\r\n=b", Type: "＋1", Application: "\x00", Attempts: 3, Size: 9, SHA256: "ab", MsgID: "cd", CorrelID: "ef",
		ParkedAt: time.Date(2027, 1, 2, 3, 0, 0, 0, time.FixedZone("", 3600)),
	}}))
	require.NoError(t, w.Close())
	rows, err := csv.NewReader(&file).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, [][]string{
		strings.Fields("id queueManager queue state key orderNumber reason detail type application attempts parkedAt size sha256 msgId correlId"),
		{"7", "QM1", "'=1+1", "' @a", "'-2", "A-1", "a;'=b, \"c\"", "a  =b", "'＋1", "\ufffd", "3", "2027-01-02T02:00:00Z", "9", "ab", "cd", "ef"},
	}, rows)
}

// BenchmarkFiles times one message of 1 KB.
func BenchmarkFiles(b *testing.B) {
	m := messagetest.Event("2027-01-02", strings.Repeat("7", 840))
	for _, format := range lossless {
		b.Run("write-"+string(format), func(b *testing.B) {
			w := archive.NewWriter(io.Discard, format)
			for b.Loop() {
				_ = w.Write(archive.Record{Message: m})
			}
		})
		b.Run("read-"+string(format), func(b *testing.B) {
			r, err := archive.NewReader(repeated(write(b, format, m), b.N))
			require.NoError(b, err)
			b.ResetTimer()
			for range b.N {
				if item, err := r.Next(); err != nil || item.Err != nil {
					b.Fatal(err, item.Err)
				}
			}
		})
	}
}
