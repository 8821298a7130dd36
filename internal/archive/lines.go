package archive

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"boqd/internal/message"
)

// maxLineBytes has room for the largest message in base64, and its metadata.
const maxLineBytes = message.MaxSize/3*4 + 256<<10

var errLineTooLong = errors.New("the line is longer than 133 MiB, which is room for a 100 MiB message in base64")

// lineReader is a bufio.Scanner that can go on after a line that is too long.
type lineReader struct {
	input *bufio.Reader
	crlf  bool // the file's first line ends so

	text       []byte // without its LF, and valid until the next line is read
	number     int
	terminated bool
	tooLong    bool
	err        error
	repeat     bool
}

// unread makes next give the same line again.
func (l *lineReader) unread() { l.repeat = true }

func (l *lineReader) next() bool {
	if l.repeat {
		l.repeat = false
		return true
	}
	var (
		pieces [][]byte
		size   int
	)
	for l.err == nil {
		piece, err := l.input.ReadSlice('\n')
		if size += len(piece); size > maxLineBytes {
			pieces, piece = nil, nil
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			pieces = append(pieces, bytes.Clone(piece))
		case err != nil && !errors.Is(err, io.EOF):
			l.err = err
		case size == 0:
			return false
		default:
			if pieces != nil {
				piece = bytes.Join(append(pieces, piece), nil)
			}
			l.text, l.terminated = bytes.CutSuffix(piece, []byte("\n"))
			l.tooLong = size > maxLineBytes
			l.number++
			return true
		}
	}
	return false
}
