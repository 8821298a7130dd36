package archive

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"
)

// Comments that qload skips and boqd reads.
const (
	checksumComment = "* boqd crc32 " // of the MQMD and the data: the format has no length to show a cut
	exactComment    = "* boqd exact " // a field's code and its bytes in hex, where a line cannot carry them
	queueComment    = "* boqd queue " // the backout queue, as QUEUE@QMGR
)

// dumpLineBytes is the width of qload's own X lines.
const dumpLineBytes = 25

type dumpWriter struct {
	out  output
	line []byte
}

func newDumpWriter(out output) *dumpWriter {
	out.put([]byte("* QLOAD format, written by boqd\n\n"))
	return &dumpWriter{out: out}
}

func (w *dumpWriter) Close() error { return w.out.Flush() }

func (w *dumpWriter) Write(r Record) error {
	mqmd, data := r.Message.Descriptor.MQMD(), r.Message.Data
	w.line = fmt.Appendf(w.line[:0], "A VER 2\n%s%s\n", checksumComment, checksum(mqmd, data))
	if r.Meta.Queue != "" {
		w.line = fmt.Appendf(w.line, "%s%s@%s\n", queueComment, r.Meta.Queue, r.Meta.QueueManager)
	}
	for _, f := range fields {
		w.line = appendAttribute(w.line, f, mqmd)
	}
	if len(data) == 0 {
		w.line = append(w.line, "X \n"...)
	}
	w.out.put(w.line)
	for chunk := range slices.Chunk(data, dumpLineBytes) {
		w.line = append(appendUpperHex(append(w.line[:0], "X "...), chunk), '\n')
		w.out.put(w.line)
	}
	return w.out.WriteByte('\n')
}

func checksum(mqmd, data []byte) string {
	return fmt.Sprintf("%08X", crc32.Update(crc32.ChecksumIEEE(mqmd), crc32.IEEETable, data))
}

func appendAttribute(out []byte, f field, mqmd []byte) []byte {
	out = append(append(append(out, "A "...), f.code...), ' ')
	switch f.kind {
	case numberField:
		out = f.appendNumber(out, mqmd)
	case bytesField, hexTextField:
		out = appendUpperHex(out, f.in(mqmd))
	case textField:
		text := f.text(mqmd)
		for _, b := range text {
			if b == '\n' || b == '\r' || b == 0 {
				b = ' '
			}
			out = append(out, b)
		}
		if !bytes.HasSuffix(out, text) {
			out = fmt.Appendf(out, "\n%s%s %X", exactComment, f.code, f.in(mqmd))
		}
	}
	return append(out, '\n')
}

func appendUpperHex(out, data []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, b := range data {
		out = append(out, digits[b>>4], digits[b&0xF])
	}
	return out
}
