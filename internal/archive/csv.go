package archive

import (
	"encoding/csv"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"boqd/internal/message"
)

type csvWriter struct {
	out *csv.Writer
	row []string
}

func newCSVWriter(out output) *csvWriter {
	header := []string{"id"}
	for _, l := range new(Meta).labels() {
		header = append(header, l.name)
	}
	w := &csvWriter{out: csv.NewWriter(out.Writer)}
	_ = w.out.Write(append(header, "attempts", "parkedAt", "size", "sha256", "msgId", "correlId")) // only buffered
	return w
}

func (w *csvWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}

func (w *csvWriter) Write(r Record) error {
	m := &r.Meta
	w.row = append(w.row[:0], strconv.FormatInt(m.ID, 10))
	for _, l := range m.labels() {
		w.row = append(w.row, inert(l.value))
	}
	w.row = append(w.row, strconv.Itoa(m.Attempts), m.parkedAt(), strconv.Itoa(m.Size),
		inert(m.SHA256), inert(m.MsgID), inert(m.CorrelID))
	return w.out.Write(w.row)
}

// inert puts an apostrophe wherever a formula could start. That includes after a semicolon, where a
// spreadsheet set up for Spanish or German starts a new cell.
func inert(text string) string {
	parts := strings.Split(message.Printable(text, math.MaxInt), ";")
	for i, part := range parts {
		start := strings.TrimLeftFunc(part, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
		if first, _ := utf8.DecodeRuneInString(start); strings.ContainsRune("=+-@＝＋－＠", first) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
