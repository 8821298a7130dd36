package message

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// DescriptorSize is the length of a version 2 MQMD.
const DescriptorSize = 364

const mqmdPrefix = "MD  \x02\x00\x00\x00"

// fieldVisitor meets each field of an MQMD in layout order, so that the layout is written once.
type fieldVisitor interface {
	number(*int32)
	text(value *string, width int)
	raw([]byte)
}

func (d *Descriptor) visit(v fieldVisitor) {
	v.number(&d.Report)
	v.number(&d.MsgType)
	v.number(&d.Expiry)
	v.number(&d.Feedback)
	v.number(&d.Encoding)
	v.number(&d.CodedCharSetID)
	v.text(&d.Format, 8)
	v.number(&d.Priority)
	v.number(&d.Persistence)
	v.raw(d.MsgID[:])
	v.raw(d.CorrelID[:])
	v.number(&d.BackoutCount)
	v.text(&d.ReplyToQ, 48)
	v.text(&d.ReplyToQMgr, 48)
	v.text(&d.UserIdentifier, 12)
	v.raw(d.AccountingToken[:])
	v.text(&d.ApplIdentityData, 32)
	v.number(&d.PutApplType)
	v.text(&d.PutApplName, 28)
	v.text(&d.PutDate, 8)
	v.text(&d.PutTime, 8)
	v.text(&d.ApplOriginData, 4)
	v.raw(d.GroupID[:])
	v.number(&d.MsgSeqNumber)
	v.number(&d.Offset)
	v.number(&d.MsgFlags)
	v.number(&d.OriginalLength)
}

// MQMD returns the descriptor as IBM lays it out on x86: little-endian, text padded with blanks.
func (d Descriptor) MQMD() []byte {
	w := mqmdWriter(append(make([]byte, 0, DescriptorSize), mqmdPrefix...))
	d.visit(&w)
	return w
}

// ParseMQMD is the inverse of Descriptor.MQMD. It trims trailing blanks and NULs from text, and nothing else.
func ParseMQMD(mqmd []byte) (Descriptor, error) {
	var d Descriptor
	if len(mqmd) != DescriptorSize || string(mqmd[:len(mqmdPrefix)]) != mqmdPrefix {
		return d, fmt.Errorf("these %d bytes are not a version 2 MQMD", len(mqmd))
	}
	r := mqmdReader(mqmd[len(mqmdPrefix):])
	d.visit(&r)
	return d, nil
}

type mqmdWriter []byte

func (w *mqmdWriter) number(n *int32) { *w = binary.LittleEndian.AppendUint32(*w, uint32(*n)) }
func (w *mqmdWriter) raw(b []byte)    { *w = append(*w, b...) }

func (w *mqmdWriter) text(value *string, width int) {
	const blanks = "                                                "
	kept := min(len(*value), width)
	*w = append(append(*w, (*value)[:kept]...), blanks[:width-kept]...)
}

type mqmdReader []byte

func (r *mqmdReader) next(n int) []byte {
	field := (*r)[:n]
	*r = (*r)[n:]
	return field
}

func (r *mqmdReader) number(n *int32) { *n = int32(binary.LittleEndian.Uint32(r.next(4))) }
func (r *mqmdReader) raw(b []byte)    { copy(b, r.next(len(b))) }

func (r *mqmdReader) text(value *string, width int) {
	*value = strings.TrimRight(string(r.next(width)), " \x00")
}
