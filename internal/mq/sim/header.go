package sim

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"

	"golang.org/x/text/encoding/charmap"
)

// The simulator reads headers by itself, so that it does not share the mistakes of the parser it helps to test.

type headerLayout struct {
	id        string
	version   int32
	size      int // of the fixed part
	nextAt    int // offset of the Encoding, CCSID and Format of what follows
	sized     bool
	whenWrong mqi.Reason
}

var headerLayouts = map[string]headerLayout{
	message.FormatRFH2: {"RFH", 2, 36, 12, true, mqi.RFHError},
	message.FormatMDE:  {"MDE", 2, 72, 12, true, mqi.MDEError},
	message.FormatDLH:  {"DLH", 1, 172, 108, false, mqi.DLHError},
}

var ebcdicCCSIDs = []int32{37, 273, 277, 278, 280, 284, 285, 297, 500, 871, 1047, 1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149}

const inheritCCSID = -2

func number(m *message.Message, at int) int32 {
	if m.Descriptor.Encoding&0xF == 2 {
		return int32(binary.LittleEndian.Uint32(m.Data[at:]))
	}
	return int32(binary.BigEndian.Uint32(m.Data[at:]))
}

func name(m *message.Message, at, width int) string {
	text := m.Data[at : at+width]
	if slices.Contains(ebcdicCCSIDs, m.Descriptor.CodedCharSetID) {
		text, _ = charmap.CodePage037.NewDecoder().Bytes(text) // letters and digits are alike in all these pages
	}
	return strings.TrimRight(string(text), " \x00")
}

// skipHeader checks the header that m starts with, and returns m without it.
func skipHeader(m message.Message, layout headerLayout) (message.Message, mqi.Reason) {
	if len(m.Data) < layout.size {
		return m, layout.whenWrong
	}
	length := layout.size
	if layout.sized {
		length = int(number(&m, 8))
	}
	ccsid := number(&m, layout.nextAt+4)
	switch {
	case name(&m, 0, 4) != layout.id, number(&m, 4) != layout.version, length < layout.size, length > len(m.Data), ccsid == 0:
		return m, mqi.HeaderError
	case m.Descriptor.Format == message.FormatRFH2 && !foldersFill(&m, layout.size, length):
		return m, mqi.RFHError
	case m.Descriptor.Format == message.FormatMDE && length != layout.size:
		return m, mqi.MDEError
	}
	rest := message.Message{Descriptor: m.Descriptor, Data: m.Data[length:]}
	rest.Descriptor.Encoding, rest.Descriptor.Format = number(&m, layout.nextAt), name(&m, layout.nextAt+8, 8)
	if ccsid != inheritCCSID {
		rest.Descriptor.CodedCharSetID = ccsid
	}
	return rest, mqi.None
}

func foldersFill(m *message.Message, at, end int) bool {
	for at+4 <= end {
		length := int(number(m, at))
		if length < 0 {
			return false
		}
		at += 4 + length
	}
	return at == end && end%4 == 0
}

func validateHeaders(m message.Message) (refusal mqi.Reason) {
	for refusal == mqi.None {
		layout, isHeader := headerLayouts[m.Descriptor.Format]
		if !isHeader {
			break
		}
		m, refusal = skipHeader(m, layout)
	}
	return refusal
}

// applyPropertyControl drops the leading MQRFH2 headers where the get's options, or else the queue, say so.
func applyPropertyControl(m message.Message, options mqi.GetOptions, control PropertyControl) message.Message {
	if options&getNoProperties != 0 {
		control = PropertiesNone
	}
	if options&getForceRFH2 != 0 || control == PropertiesAll {
		return m
	}
	bare := m
	for refusal := mqi.None; refusal == mqi.None && bare.Descriptor.Format == message.FormatRFH2; {
		bare, refusal = skipHeader(bare, headerLayouts[message.FormatRFH2])
	}
	headers := m.Data[:len(m.Data)-len(bare.Data)]
	for _, folder := range []string{"<mcd>", "<jms>", "<usr>", "<mqext>"} {
		if control == PropertiesCompat && bytes.Contains(headers, []byte(folder)) {
			return m
		}
	}
	return bare
}
