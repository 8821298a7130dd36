// Package archive writes and reads files of messages, one record at a time.
package archive

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"boqd/internal/message"
)

// Format is a kind of file.
type Format string

// The formats. The first two are lossless and can be read back; CSV is metadata.
const (
	Dmpmqmsg Format = "dmpmqmsg"
	JSONL    Format = "jsonl"
	CSV      Format = "csv"
)

// ParseFormat accepts a format's name in any letter case.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(strings.TrimSpace(name))); format {
	case Dmpmqmsg, JSONL, CSV:
		return format, nil
	}
	return "", fmt.Errorf("unknown format %q: use dmpmqmsg, jsonl or csv", name)
}

// NeedsMessage reports whether a Writer reads Record.Message.
func (f Format) NeedsMessage() bool { return f != CSV }

// Extension returns the end of a file's name, with its dot.
func (f Format) Extension() string {
	if f == Dmpmqmsg {
		return ".txt"
	}
	return "." + string(f)
}

// ContentType returns the media type for a download.
func (f Format) ContentType() string {
	switch f {
	case JSONL:
		return "application/x-ndjson"
	case CSV:
		return "text/csv; charset=utf-8"
	}
	return "text/plain"
}

// Record is a parked message and what boqd knows about it.
type Record struct {
	Message message.Message
	Meta    Meta
}

// Meta describes a parked message. JSONL takes the last four fields from the message itself.
type Meta struct {
	ID           int64
	QueueManager string
	Queue        string
	State        string
	Key          string
	OrderNumber  string
	Reason       string
	Detail       string
	Type         string
	Application  string
	Attempts     int
	ParkedAt     time.Time
	Size         int
	SHA256       string
	MsgID        string
	CorrelID     string
}

// labels gives the text fields that JSONL and CSV share, by name.
func (m *Meta) labels() [9]label {
	return [...]label{
		{"queueManager", m.QueueManager},
		{"queue", m.Queue},
		{"state", m.State},
		{"key", m.Key},
		{"orderNumber", m.OrderNumber},
		{"reason", m.Reason},
		{"detail", m.Detail},
		{"type", m.Type},
		{"application", m.Application},
	}
}

type label struct{ name, value string }

func (m *Meta) parkedAt() string {
	if m.ParkedAt.IsZero() {
		return ""
	}
	return m.ParkedAt.UTC().Format(time.RFC3339Nano)
}

// Writer writes a file. Close completes it, and leaves the underlying io.Writer open.
type Writer interface {
	Write(Record) error
	Close() error
}

const bufferSize = 64 << 10

// NewWriter returns a buffered Writer. It panics on a Format that ParseFormat would refuse.
func NewWriter(w io.Writer, format Format) Writer {
	out := output{bufio.NewWriterSize(w, bufferSize)}
	switch format {
	case Dmpmqmsg:
		return newDumpWriter(out)
	case JSONL:
		return &jsonlWriter{out: out}
	case CSV:
		return newCSVWriter(out)
	}
	panic(fmt.Sprintf("archive: unknown format %q", format))
}

// output leans on bufio.Writer repeating its first error, so that a record's last write reports for all.
type output struct{ *bufio.Writer }

func (o output) put(data []byte) { _, _ = o.Write(data) }
