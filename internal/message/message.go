// Package message models an MQ message: its descriptor, header chain, code page and body. It does no I/O.
package message

// MaxSize is the largest message that IBM MQ carries.
const MaxSize = 100 << 20

// Message is a message as the queue manager hands it over: Data holds any MQ headers, then the body.
type Message struct {
	Descriptor Descriptor
	Data       []byte
}
