package archive

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"boqd/internal/message"
)

// dumpDefaults is the MQMD of a record that gives none. Nothing says that its body is text.
var dumpDefaults = func() []byte {
	d := message.NewDescriptor()
	d.Format = ""
	return d.MQMD()
}()

// dumpRecord gathers a record's lines. After its first error it only looks for its end.
type dumpRecord struct {
	line     int
	err      error
	mqmd     []byte
	seen     [message.DescriptorSize]bool // by field offset
	fields   int
	checksum string
	source   Source
	data     bytes.Buffer

	hasBody   bool
	hasText   bool // has S or T lines
	lastWidth int  // the bytes in the last body line
	widest    int
	closed    bool // an empty line follows the body
}

func readDumpRecord(lines *lineReader) (Item, bool) {
	r := dumpRecord{mqmd: bytes.Clone(dumpDefaults)}
	for lines.next() {
		line := bytes.TrimSuffix(lines.text, []byte("\r"))
		var err error
		switch {
		case lines.tooLong:
			err, r.hasBody = errLineTooLong, true
		case len(bytes.TrimSpace(line)) == 0:
			r.closed = r.hasBody
			continue
		case line[0] == '*' && (r.line == 0 || r.hasBody):
			continue
		case line[0] == '*':
			err = r.comment(line)
		case isBodyLine(line):
			if line[0] == 'T' && !lines.crlf {
				line = lines.text
			}
			err = r.body(line)
		case r.endsBefore(line):
			lines.unread()
			return r.item(), true
		default:
			err = r.attribute(line)
		}
		if r.line == 0 {
			r.line = lines.number
		}
		if r.err == nil && err != nil {
			r.err = fmt.Errorf("line %d: %w", lines.number, err)
		}
	}
	if r.err == nil && r.hasBody && r.mayBeCut(lines.terminated) {
		r.err = errors.New("the file may have been cut inside this record; if it is whole, end it with an empty line")
	}
	return r.item(), r.line > 0
}

func isBodyLine(line []byte) bool {
	return (line[0] == 'X' || line[0] == 'S' || line[0] == 'T') && (len(line) == 1 || line[1] == ' ')
}

// parseAttribute splits "A COD value". VER is the field at offset 0, with no width.
func parseAttribute(line []byte) (f field, value []byte, ok bool) {
	rest, isAttribute := bytes.CutPrefix(line, []byte("A "))
	code, value, _ := bytes.Cut(rest, []byte(" "))
	if string(code) == "VER" {
		return field{code: "VER"}, value, isAttribute
	}
	f, ok = fieldsByCode[string(code)]
	return f, value, ok && isAttribute
}

func isNoDescriptor(line []byte) bool { return string(bytes.TrimSpace(line)) == "N" }

// endsBefore says whether a line that is not body starts the next record. A garbled line in the middle of a
// body does not, or the part before it would pass for a whole message.
func (r *dumpRecord) endsBefore(line []byte) bool {
	f, _, ok := parseAttribute(line)
	return r.closed || r.hasBody && (ok || isNoDescriptor(line)) || ok && f.code == "VER" && r.seen[f.offset]
}

func (r *dumpRecord) attribute(line []byte) error {
	if isNoDescriptor(line) {
		return nil
	}
	f, value, ok := parseAttribute(line)
	switch {
	case !ok:
		return errors.New("this is neither a known A line nor an N, X, S or T line")
	case r.seen[f.offset]:
		return fmt.Errorf("%s is given twice", f.code)
	}
	r.seen[f.offset] = true
	r.fields++
	if f.width == 0 {
		return nil
	}
	return f.set(r.mqmd, f.kind, value)
}

func (r *dumpRecord) comment(line []byte) error {
	if sum, ok := bytes.CutPrefix(line, []byte(checksumComment)); ok {
		r.checksum = string(bytes.ToUpper(bytes.TrimSpace(sum)))
	}
	if name, ok := bytes.CutPrefix(line, []byte(queueComment)); ok {
		r.source.Queue, r.source.QueueManager, _ = strings.Cut(string(bytes.TrimSpace(name)), "@")
	}
	if rest, ok := bytes.CutPrefix(line, []byte(exactComment)); ok {
		code, value, _ := bytes.Cut(rest, []byte(" "))
		f, known := fieldsByCode[string(code)]
		if !known {
			return errors.New("the comment names no descriptor field")
		}
		return f.set(r.mqmd, bytesField, value)
	}
	return nil
}

func (r *dumpRecord) body(line []byte) (err error) {
	r.hasBody, r.closed = true, false
	if r.err != nil {
		return nil
	}
	if r.line == 0 {
		return errors.New("a body with no A or N line before it")
	}
	content, decoded := line[min(2, len(line)):], r.data.AvailableBuffer()
	switch line[0] {
	case 'X':
		decoded, err = appendHexLine(decoded, content)
	case 'S':
		decoded, err = appendQuotedLine(decoded, content)
	case 'T':
		decoded = append(append(decoded, content...), '\n')
	}
	if r.data.Len()+len(decoded) > message.MaxSize {
		r.data = bytes.Buffer{}
		return errTooLarge
	}
	r.data.Write(decoded)
	r.hasText, r.lastWidth, r.widest = r.hasText || line[0] != 'X', len(decoded), max(r.widest, len(decoded))
	return err
}

// appendHexLine ignores the column of text that qload -da writes in angle brackets.
func appendHexLine(out, content []byte) ([]byte, error) {
	digits, column, _ := bytes.Cut(bytes.TrimSpace(content), []byte(" "))
	out, err := hex.AppendDecode(out, digits)
	if column = bytes.TrimSpace(column); err != nil || len(column) > 0 && column[0] != '<' {
		return nil, errors.New("an X line must hold pairs of hex digits")
	}
	return out, nil
}

func appendQuotedLine(out, content []byte) ([]byte, error) {
	if content = bytes.TrimSpace(content); len(content) == 0 {
		return out, nil
	}
	for i := 1; content[0] == '"' && i < len(content); i++ {
		isLast := i == len(content)-1
		if content[i] == '"' && isLast {
			return out, nil
		}
		if content[i] == '~' && !isLast && (content[i+1] == '"' || content[i+1] == '~') {
			i++
		} else if content[i] == '"' || content[i] == '~' {
			break
		}
		out = append(out, content[i])
	}
	return nil, errors.New(`an S line must hold one "quoted text", with ~ before each " or ~ in it`)
}

// mayBeCut judges the record at the end of the file. qload puts an empty line after each record, which an
// editor may have trimmed and a person may never have typed.
func (r *dumpRecord) mayBeCut(endsInNewline bool) bool {
	const fewestFieldsFromQload = 22
	typedByHand := r.fields > 0 && r.fields < fewestFieldsFromQload
	endsInShortLine := !r.hasText && (r.lastWidth < r.widest || r.lastWidth == r.data.Len() && r.lastWidth < dumpLineBytes)
	return !r.closed && r.checksum == "" && (!endsInNewline || !typedByHand && !endsInShortLine)
}

func (r *dumpRecord) item() Item {
	item := Item{Line: r.line, Source: r.source, Err: r.err}
	switch {
	case r.err != nil:
	case !r.hasBody:
		item.Err = errors.New("the record has no X, S or T line")
	case r.checksum != "" && r.checksum != checksum(r.mqmd, r.data.Bytes()):
		item.Err = errors.New(`the record is cut short or changed; if it was edited on purpose, delete its "boqd crc32" line`)
	default:
		item.Message.Data = r.data.Bytes()
		item.Message.Descriptor, item.Err = message.ParseMQMD(r.mqmd)
	}
	return item
}
