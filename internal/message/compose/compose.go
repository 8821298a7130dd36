// Package compose builds messages, for the demo and for tests. Its functions panic on text or a CCSID that
// cannot be written, which is a mistake in the caller.
package compose

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"html"
	"slices"
	"strings"

	"boqd/internal/message"
)

// MQ Encodings, by the byte order of their integers.
const (
	BigEndian    = 273
	LittleEndian = 546
)

// Text returns a persistent UTF-8 message with the given body.
func Text(body string) message.Message {
	return message.Message{Descriptor: message.NewDescriptor(), Data: []byte(body)}
}

// Recode rewrites a UTF-8 message that has no headers in another CCSID.
func Recode(m message.Message, encoding, ccsid int32) message.Message {
	m.Data = encode(string(m.Data), encoding, ccsid)
	m.Descriptor.Encoding, m.Descriptor.CodedCharSetID = encoding, ccsid
	return m
}

// WithDLH puts an MQDLH, written in the given Encoding and CCSID, in front of a message. The Layout of dlh is ignored.
func WithDLH(m message.Message, encoding, ccsid int32, dlh message.DLH) message.Message {
	h := header{encoding: encoding, ccsid: ccsid}
	h.text("DLH", 4)
	h.numbers(1, dlh.Reason)
	h.text(dlh.DestQName, 48)
	h.text(dlh.DestQMgrName, 48)
	h.describe(m)
	h.numbers(dlh.PutApplType)
	h.text(dlh.PutApplName, 28)
	h.text(dlh.PutDate, 8)
	h.text(dlh.PutTime, 8)
	return h.before(m, message.FormatDLH)
}

// WithRFH2 puts an MQRFH2, written in the given Encoding and CCSID, in front of a message. A property with
// no Folder goes in "usr".
func WithRFH2(m message.Message, encoding, ccsid int32, properties ...message.Property) message.Message {
	var names []string
	elements := map[string]string{}
	for _, p := range properties {
		folder, dataType := cmp.Or(p.Folder, "usr"), ""
		if p.Type != "" && p.Type != "string" {
			dataType = fmt.Sprintf(" dt=%q", p.Type)
		}
		if elements[folder] == "" {
			names = append(names, folder)
		}
		elements[folder] += fmt.Sprintf("<%s%s>%s</%[1]s>", p.Name, dataType, html.EscapeString(p.Value))
	}
	var folders []string
	for _, name := range names {
		folders = append(folders, fmt.Sprintf("<%s>%s</%[1]s>", name, elements[name]))
	}
	return WithFolders(m, encoding, ccsid, 1208, folders...)
}

// WithFolders is WithRFH2 for folders given as text, to be written in nameValueCCSID.
func WithFolders(m message.Message, encoding, ccsid, nameValueCCSID int32, folders ...string) message.Message {
	pairs := header{encoding: encoding}
	for _, folder := range folders {
		data := encode(folder, encoding, nameValueCCSID)
		for len(data)%4 != 0 {
			data = append(data, encode(" ", encoding, nameValueCCSID)...)
		}
		pairs.numbers(int32(len(data)))
		pairs.data = append(pairs.data, data...)
	}
	h := header{encoding: encoding, ccsid: ccsid}
	h.text("RFH", 4)
	h.numbers(2, int32(36+len(pairs.data)))
	h.describe(m)
	h.numbers(0, nameValueCCSID)
	h.data = append(h.data, pairs.data...)
	return h.before(m, message.FormatRFH2)
}

// WithMDE puts an MQMDE, written in the given Encoding and CCSID, in front of a message. The Layout of mde is ignored.
func WithMDE(m message.Message, encoding, ccsid int32, mde message.MDE) message.Message {
	h := header{encoding: encoding, ccsid: ccsid}
	h.text("MDE", 4)
	h.numbers(2, 72)
	h.describe(m)
	h.numbers(0)
	h.data = append(h.data, mde.GroupID[:]...)
	h.numbers(mde.MsgSeqNumber, mde.Offset, mde.MsgFlags, mde.OriginalLength)
	return h.before(m, message.FormatMDE)
}

type header struct {
	encoding, ccsid int32
	data            []byte
}

func (h *header) numbers(values ...int32) {
	var order binary.AppendByteOrder = binary.BigEndian
	if h.encoding&0xF == LittleEndian&0xF {
		order = binary.LittleEndian
	}
	for _, value := range values {
		h.data = order.AppendUint32(h.data, uint32(value))
	}
}

func (h *header) text(value string, width int) {
	h.data = append(h.data, encode(value+strings.Repeat(" ", width), h.encoding, h.ccsid)[:width]...)
}

func (h *header) describe(m message.Message) {
	h.numbers(m.Descriptor.Encoding, m.Descriptor.CodedCharSetID)
	h.text(m.Descriptor.Format, 8)
}

func (h *header) before(m message.Message, format string) message.Message {
	m.Descriptor.Encoding, m.Descriptor.CodedCharSetID, m.Descriptor.Format = h.encoding, h.ccsid, format
	m.Data = slices.Concat(h.data, m.Data)
	return m
}

func encode(text string, encoding, ccsid int32) []byte {
	data, err := message.Encode(text, ccsid, encoding)
	if err != nil {
		panic(err)
	}
	return data
}
