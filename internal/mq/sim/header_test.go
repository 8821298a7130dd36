package sim

import (
	"encoding/binary"
	"slices"
	"testing"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
)

type platform struct {
	encoding, ccsid int32
	order           binary.ByteOrder
	page            *charmap.Charmap
}

var (
	x86 = platform{546, 819, binary.LittleEndian, charmap.ISO8859_1}
	jms = platform{273, 819, binary.BigEndian, charmap.ISO8859_1}
	zOS = platform{785, 37, binary.BigEndian, charmap.CodePage037}
)

func (p platform) numbers(n ...int32) []byte {
	encoded, _ := binary.Append(nil, p.order, n)
	return encoded
}

func (p platform) text(s string) []byte {
	encoded, _ := p.page.NewEncoder().Bytes([]byte(s))
	return encoded
}

func (p platform) message(format string, parts ...[]byte) message.Message {
	m := message.Message{Descriptor: message.NewDescriptor(), Data: slices.Concat(parts...)}
	m.Descriptor.Format, m.Descriptor.Encoding, m.Descriptor.CodedCharSetID = format, p.encoding, p.ccsid
	return m
}

func (p platform) rfh2(folder string) []byte {
	length := int32(len(folder))
	return slices.Concat(p.text("RFH "), p.numbers(2, 40+length, 546, 1208), p.text("MQSTR   "), p.numbers(0, 1208, length), []byte(folder))
}

func TestHeaderChainsAreValidated(t *testing.T) {
	for _, p := range []platform{x86, jms, zOS} {
		dlh := slices.Concat(p.text("DLH "), p.numbers(1), make([]byte, 100), p.numbers(p.encoding, inheritCCSID), p.text("MQHMDE  "), make([]byte, 48))
		mde := slices.Concat(p.text("MDE "), p.numbers(2, 72, jms.encoding, jms.ccsid), p.text("MQHRF2  "), make([]byte, 44))
		m := p.message(message.FormatDLH, dlh, mde, jms.rfh2("<usr></usr> "))
		require.Equal(t, mqi.None, validate(&m))

		for length := range len(m.Data) {
			require.NotEqual(t, mqi.None, validateHeaders(message.Message{Descriptor: m.Descriptor, Data: m.Data[:length]}), "cut at %d", length)
		}
		const mdeAt, rfhAt = 172, 172 + 72
		for at, want := range map[int]mqi.Reason{
			0: mqi.HeaderError, 4: mqi.HeaderError, mdeAt: mqi.HeaderError, mdeAt + 8: mqi.HeaderError,
			rfhAt + 8: mqi.HeaderError, rfhAt + 36: mqi.RFHError,
		} {
			m.Data[at] ^= 0xFF
			require.Equal(t, want, validate(&m), "byte %d", at)
			m.Data[at] ^= 0xFF
		}
	}
}

func TestPropertyControl(t *testing.T) {
	for _, c := range []struct {
		folder  string
		control PropertyControl
		options mqi.GetOptions
		kept    bool
	}{
		{"<usr></usr> ", PropertiesCompat, 0, true},
		{"<own></own> ", PropertiesCompat, 0, false},
		{"<own></own> ", PropertiesAll, 0, true},
		{"<usr></usr> ", PropertiesAll, getNoProperties, false},
		{"<usr></usr> ", PropertiesNone, 0, false},
		{"<own></own> ", PropertiesNone, getForceRFH2, true},
	} {
		m, want := jms.message(message.FormatRFH2, jms.rfh2(c.folder), []byte("body")), text("body")
		if c.kept {
			want = m
		}
		require.Equal(t, want, applyPropertyControl(m, c.options, c.control), "%+v", c)
	}
}
