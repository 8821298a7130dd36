package archive

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"unicode/utf8"

	"boqd/internal/message"

	"github.com/go-json-experiment/json/jsontext"
)

type jsonlWriter struct {
	out  output
	line []byte
}

func (w *jsonlWriter) Close() error { return w.out.Flush() }

func (w *jsonlWriter) Write(r Record) error {
	data := r.Message.Data
	line := fmt.Appendf(w.line[:0], `{"id":%d`, r.Meta.ID)
	for _, l := range r.Meta.labels() {
		line = appendString(appendName(line, l.name), l.value)
	}
	line = fmt.Appendf(line, `,"attempts":%d,"parkedAt":"%s","size":%d,"sha256":"%x","descriptor":{`,
		r.Meta.Attempts, r.Meta.parkedAt(), len(data), sha256.Sum256(data))
	line = append(appendDescriptor(line, r.Message.Descriptor.MQMD()), '}')
	if isPlainText(r.Message) {
		line = appendString(appendName(line, "body"), data)
	} else {
		const chunkBytes = 3 << 12 // a multiple of 3 needs no padding
		line = append(line, `,"data":"`...)
		for chunk := range slices.Chunk(data, chunkBytes) {
			w.out.put(line)
			line = base64.StdEncoding.AppendEncode(line[:0], chunk)
		}
		line = append(line, '"')
	}
	w.line = append(line, "}\n"...)
	_, err := w.out.Write(w.line)
	return err
}

// isPlainText says whether the data can be written readably. Escapes can make text six times as long, so
// large messages go in base64.
func isPlainText(m message.Message) bool {
	return m.Descriptor.CodedCharSetID == 1208 && !hasHeader(m.Descriptor) && len(m.Data) <= 1<<20 &&
		utf8.Valid(m.Data) && bytes.IndexByte(m.Data, 0) < 0
}

func hasHeader(d message.Descriptor) bool {
	return d.Format == message.FormatRFH2 || d.Format == message.FormatDLH || d.Format == message.FormatMDE
}

func appendDescriptor(out, mqmd []byte) []byte {
	for _, f := range fields {
		out = appendName(out, f.name)
		switch {
		case f.kind == numberField:
			out = f.appendNumber(out, mqmd)
		case f.kind == bytesField:
			out = append(hex.AppendEncode(append(out, '"'), f.in(mqmd)), '"')
		case utf8.Valid(f.text(mqmd)):
			out = appendString(out, f.text(mqmd))
		default:
			out = fmt.Appendf(out, `{"hex":"%x"}`, f.text(mqmd))
		}
	}
	return out
}

func appendName(out []byte, name string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(append(append(out, '"'), name...), `":`...)
}

func appendString[Text string | []byte](out []byte, text Text) []byte {
	out, _ = jsontext.AppendQuote(out, text) // the error says that invalid UTF-8, which only Meta can hold, became U+FFFD
	return out
}
