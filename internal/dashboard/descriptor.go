package dashboard

import (
	"encoding/hex"
	"strings"
	"time"

	"boqd/internal/message"
)

// flag is a bit of an MQMD field, with the code of its label.
type flag struct {
	bit  int32
	code string
}

// The MQRO_ and MQMF_ bits.
var (
	reportFlags = []flag{
		{0x1000000, "exception"},
		{0x200000, "expiration"},
		{0x100, "arrival"},
		{0x800, "delivery"},
		{0x1, "positive"},
		{0x2, "negative"},
		{0x4, "activity"},
		{0x8000000, "discard"},
		{0x80, "pass-msg-id"},
		{0x40, "pass-correl-id"},
		{0x4000, "pass-expiry"},
	}
	messageFlags = []flag{{0x1, "may-segment"}, {0x2, "segment"}, {0x4, "last-segment"}, {0x8, "in-group"}, {0x10, "last-in-group"}}
)

// platforms names the common MQAT_ values.
var platforms = map[int32]string{
	1: "CICS", 2: "z/OS", 3: "IMS", 6: "UNIX", 7: "IBM MQ", 8: "IBM i", 11: "Windows", 26: "Broker", 28: "Java", 37: "AMQP",
}

// descriptor takes an MQMD's numbers apart for the page that words them.
type descriptor struct{ message.Descriptor }

func (d descriptor) Reports() []string { return codesOf(d.Report, reportFlags) }
func (d descriptor) Flags() []string   { return codesOf(d.MsgFlags, messageFlags) }
func (d descriptor) Platform() string  { return platforms[d.PutApplType] }

// ByteOrder is the part of the Encoding that is about integers.
func (d descriptor) ByteOrder() int32 { return d.Encoding & 0xf }

// TimeLeft is the expiry, which MQ counts in tenths of a second.
func (d descriptor) TimeLeft() time.Duration { return time.Duration(d.Expiry) * time.Second / 10 }

// Accounting is the accounting token in hex, or empty if it is unset.
func (d descriptor) Accounting() string {
	if d.AccountingToken == [32]byte{} {
		return ""
	}
	return hex.EncodeToString(d.AccountingToken[:])
}

func codesOf(field int32, flags []flag) (codes []string) {
	for _, f := range flags {
		if field&f.bit != 0 {
			codes = append(codes, f.code)
		}
	}
	return codes
}

// idText reads an identifier as the plain text that senders often put in one, or returns nothing.
func idText(id message.ID) string {
	text := strings.TrimRight(string(id[:]), "\x00 ")
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return ""
	}
	return text
}
