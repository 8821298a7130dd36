package archive

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"boqd/internal/message"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errTooLarge = errors.New("the message is larger than 100 MiB, the most that IBM MQ carries")

// Item is one record of a file: a message, or why the record is bad. Err never quotes the message.
type Item struct {
	Position int // the record's number, from 1
	Line     int // the line on which it starts, from 1
	Message  message.Message
	Source   Source
	Err      error
}

// Source is the backout queue that a record says it was exported from. Either name may be empty.
type Source struct{ Queue, QueueManager string }

// Reader reads a dmpmqmsg or JSONL file.
type Reader struct {
	lines    *lineReader
	read     func(*lineReader) (item Item, found bool)
	position int
}

var (
	dumpStart  = regexp.MustCompile(`^\s*\* (?i:QLOAD|DMPMQMSG)`)
	jsonlStart = regexp.MustCompile(`^\s*\{[ \t]*["}]`)
	jsonStart  = regexp.MustCompile(`^\s*(\[\s*[{\]]|\{\s*")`)
)

// NewReader tells the format from the start of the file, and refuses a file of any other kind.
func NewReader(r io.Reader) (*Reader, error) {
	input := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), bufferSize)
	start, err := input.Peek(1024)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("read the file: %w", err)
	}
	firstLine, _, _ := bytes.Cut(start, []byte("\n"))
	lines := &lineReader{input: input, crlf: bytes.HasSuffix(firstLine, []byte("\r"))}
	switch {
	case (dumpStart.Match(start) || jsonlStart.Match(start)) && bytes.ContainsRune(bytes.TrimSpace(firstLine), '\r'):
		return nil, errors.New("the file's lines end in a bare CR: save it with LF or CRLF")
	case dumpStart.Match(start):
		return &Reader{lines: lines, read: readDumpRecord}, nil
	case jsonlStart.Match(start):
		return &Reader{lines: lines, read: readJSONLRecord}, nil
	}
	return nil, fmt.Errorf(`the file %s: boqd reads dmpmqmsg dumps, which start with "* DMPMQMSG" or "* QLOAD", `+
		`and JSON Lines, one object a line`, describe(start))
}

func describe(start []byte) string {
	text := bytes.TrimSpace(start)
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case len(text) == 0:
		return "is empty"
	case bytes.IndexByte(text, 0) >= 0:
		return "is binary or compressed"
	case text[0] == '<':
		return "looks like XML"
	case jsonStart.Match(text):
		return "is a JSON array or indented JSON (jq -c rewrites those)"
	case bytes.ContainsAny(firstLine, ",;\t"):
		return "looks like CSV"
	}
	return "is of an unknown kind"
}

// Next returns the next record, good or bad. Its error is io.EOF at the end, or a failure to read the file.
func (r *Reader) Next() (Item, error) {
	item, found := r.read(r.lines)
	if r.lines.err != nil {
		return Item{}, fmt.Errorf("read line %d: %w", r.lines.number+1, r.lines.err)
	}
	if !found {
		return Item{}, io.EOF
	}
	r.position++
	item.Position = r.position
	return item, nil
}
