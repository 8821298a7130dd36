package message

import (
	"fmt"
	"strings"
)

// Layout says how a header or a body is written. Each header holds the layout of what follows it.
type Layout struct {
	Encoding int32
	CCSID    int32
	Format   string
}

// Header is a *DLH, an *RFH2 or an *MDE.
type Header interface {
	// Name is the structure's name in IBM's manuals.
	Name() string
	// Next is the layout of what follows, with an inherited CCSID filled in.
	Next() Layout
}

// Next returns the layout itself, for the headers that embed it.
func (l Layout) Next() Layout { return l }

// DLH is a dead-letter header.
type DLH struct {
	Layout
	Reason       int32 // an MQ reason or feedback code
	DestQName    string
	DestQMgrName string
	PutApplType  int32
	PutApplName  string
	PutDate      string
	PutTime      string
}

// Name returns "MQDLH".
func (*DLH) Name() string { return "MQDLH" }

// MDE carries the fields of a version 2 descriptor behind one of version 1.
type MDE struct {
	Layout
	GroupID        ID
	MsgSeqNumber   int32
	Offset         int32
	MsgFlags       int32
	OriginalLength int32
}

// Name returns "MQMDE".
func (*MDE) Name() string { return "MQMDE" }

const (
	dlhSize       = 172
	mdeSize       = 72
	rfh2FixedSize = 36
)

// headerKind is what is fixed about a header. Its read may rely on minSize bytes, and returns the full size.
type headerKind struct {
	name, strucID string
	version       int32
	minSize       int
	read          func(headerFields) (Header, int, error)
}

var headerKinds = map[string]headerKind{
	FormatDLH:  {"MQDLH", "DLH ", 1, dlhSize, readDLH},
	FormatMDE:  {"MQMDE", "MDE ", 2, mdeSize, readMDE},
	FormatRFH2: {"MQRFH2", "RFH ", 2, rfh2FixedSize, readRFH2},
}

// readHeader reads the header that layout announces at the start of data. It returns nil if there is none.
func readHeader(data []byte, layout Layout) (header Header, size int, err error) {
	kind, isHeader := headerKinds[layout.Format]
	if !isHeader {
		return nil, 0, nil
	}
	if len(data) < kind.minSize {
		return nil, 0, fmt.Errorf("an %s needs %d bytes, and %d are left", kind.name, kind.minSize, len(data))
	}
	fields := headerFields{data: data, layout: layout, page: headerPage(data, kind.strucID, layout.CCSID)}
	if fields.page == nil {
		return nil, 0, fmt.Errorf("an %s starts with %q, not with the bytes %X", kind.name, kind.strucID, data[:4])
	}
	if version := fields.number(4); version != kind.version {
		return nil, 0, fmt.Errorf("the %s's version reads as %d in Encoding %d, and must be %d",
			kind.name, version, layout.Encoding, kind.version)
	}
	return kind.read(fields)
}

// headerPage finds the code page of a header's text. The names in it are the same in all ASCII pages and
// in all EBCDIC pages, so a header can be read even behind a CCSID that is unknown, or is UTF-16.
func headerPage(data []byte, strucID string, ccsid int32) codePage {
	for _, candidate := range [...]int32{ccsid, 1208, 500} {
		if page, problem := codePageOf(candidate, 0); problem == nil && string(page.decode(data[:4])) == strucID {
			return page
		}
	}
	return nil
}

// headerFields reads a header's fields by offset.
type headerFields struct {
	data   []byte
	layout Layout
	page   codePage
}

func (f headerFields) number(offset int) int32 {
	return int32(orderOf(f.layout.Encoding).Uint32(f.data[offset:]))
}

func (f headerFields) text(offset, width int) string {
	text, _, _ := strings.Cut(string(f.page.decode(f.data[offset:offset+width])), "\x00")
	return strings.TrimRight(text, " ")
}

// next reads Encoding, CCSID and Format, which every header has in a row.
func (f headerFields) next(offset int) Layout {
	const ccsidDefault, ccsidInherit = 0, -2
	next := Layout{Encoding: f.number(offset), CCSID: f.number(offset + 4), Format: f.text(offset+8, 8)}
	if next.CCSID == ccsidInherit || next.CCSID == ccsidDefault {
		next.CCSID = f.layout.CCSID
	}
	return next
}

func readDLH(f headerFields) (Header, int, error) {
	return &DLH{
		Reason: f.number(8), DestQName: f.text(12, 48), DestQMgrName: f.text(60, 48), Layout: f.next(108),
		PutApplType: f.number(124), PutApplName: f.text(128, 28), PutDate: f.text(156, 8), PutTime: f.text(164, 8),
	}, dlhSize, nil
}

func readMDE(f headerFields) (Header, int, error) {
	if size := f.number(8); size != mdeSize {
		return nil, 0, fmt.Errorf("the MQMDE's length is %d, and must be %d", size, mdeSize)
	}
	return &MDE{
		Layout: f.next(12), GroupID: ID(f.data[32:56]),
		MsgSeqNumber: f.number(56), Offset: f.number(60), MsgFlags: f.number(64), OriginalLength: f.number(68),
	}, mdeSize, nil
}

func (d Descriptor) layout() Layout {
	return Layout{Encoding: d.Encoding, CCSID: d.CodedCharSetID, Format: d.Format}
}

// WithoutDeadLetterHeader returns the message as it was before a leading MQDLH was put on it, sharing its
// data. A message without one is returned as it is, and so, with a *Problem, is one whose MQDLH is unreadable.
func (m Message) WithoutDeadLetterHeader() (Message, error) {
	if m.Descriptor.Format != FormatDLH {
		return m, nil
	}
	header, size, err := readHeader(m.Data, m.Descriptor.layout())
	if err != nil {
		return m, &Problem{ReasonBadHeader, err.Error()}
	}
	next := header.Next()
	m.Descriptor.Encoding, m.Descriptor.CodedCharSetID, m.Descriptor.Format = next.Encoding, next.CCSID, next.Format
	m.Data = m.Data[size:]
	return m, nil
}
