package sim

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

// Requests and replies share one layout, which test/standin/wire.h declares too: six little-endian
// 32-bit words, an MQMD and a message token, then the data.
const (
	wordsSize = 6 * 4
	headSize  = wordsSize + message.DescriptorSize + len(mqi.Token{})
)

// Codes of requests.
const (
	verbConnect = iota + 1
	verbDisconnect
	verbOpen
	verbClose
	verbGet
	verbPut
	verbInquire
	verbStat
	verbCommit
	verbBack
)

type frame struct {
	code    int32 // the verb; in a reply, the completion code
	handle  mqi.Handle
	options int32         // in a reply, the reason
	value   int32         // a length or a context handle, depending on the verb
	delay   time.Duration // in a reply: the latency, which travels in microseconds
	mqmd    [message.DescriptorSize]byte
	token   mqi.Token
	data    []byte
}

func (f *frame) read(r *bufio.Reader) error {
	head, err := r.Peek(headSize)
	if err != nil {
		return err
	}
	words := fields(head)
	f.code, f.handle, f.options, f.value = words.number(), mqi.Handle(words.number()), words.number(), words.number()
	_, length := words.number(), words.number()
	if length < 0 || length > message.MaxSize {
		return fmt.Errorf("a frame of %d bytes", length)
	}
	copy(f.mqmd[:], words.next(len(f.mqmd)))
	copy(f.token[:], words)
	if _, err := r.Discard(headSize); err != nil {
		return err
	}
	f.data = make([]byte, length) // a put keeps it
	_, err = io.ReadFull(r, f.data)
	return err
}

// write leaves errors to the flush, as bufio allows.
func (f *frame) write(w *bufio.Writer) error {
	head := appendNumbers(w.AvailableBuffer(), int(f.code), int(f.handle), int(f.options), int(f.value), int(f.delay.Microseconds()), len(f.data))
	_, _ = w.Write(append(append(head, f.mqmd[:]...), f.token[:]...))
	_, _ = w.Write(f.data)
	return w.Flush()
}

func (f *frame) complete(o outcome) {
	f.options = int32(o.reason)
	if o.warning {
		f.code = 1
	} else if o.failed() {
		f.code = 2
	}
}

func appendNumbers(data []byte, numbers ...int) []byte {
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint32(data, uint32(n))
	}
	return data
}

// fields reads numbers and length-prefixed texts. Past its end they are zero and empty.
type fields []byte

func (f *fields) next(n int) []byte {
	field := (*f)[:min(max(n, 0), len(*f))]
	*f = (*f)[len(field):]
	return field
}

func (f *fields) number() int32 {
	var word [4]byte
	copy(word[:], f.next(4))
	return int32(binary.LittleEndian.Uint32(word[:]))
}

func (f *fields) text() string { return string(f.next(int(f.number()))) }
