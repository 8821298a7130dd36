package message_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const big, little = compose.BigEndian, compose.LittleEndian

func parse(t require.TestingT, m message.Message) *message.Content {
	content, err := message.Parse(m)
	require.NoError(t, err)
	return content
}

func TestHeaderChains(t *testing.T) {
	for _, encoding := range []int32{big, little, 785} {
		for _, ccsid := range []int32{1208, 819, 500, 1047} {
			t.Run(fmt.Sprint(encoding, "/", ccsid), func(t *testing.T) {
				event := compose.Recode(messagetest.Event("t", "Ñ"), little, 1200)
				mde := message.MDE{Layout: message.Layout{Encoding: big, CCSID: 37, Format: "MQHRF2"}, GroupID: message.ID{7}, Offset: 9}
				m := compose.WithFolders(event, encoding, ccsid, 1200, `<usr><año dt="i4">1</año></usr>`)
				m = compose.WithFolders(m, big, 37, 1208, `<mq><g><a>&lt;</a><b xsi:nil="true"/></g></mq>`, `<x><ok>1</ok><cut`)
				inner := compose.WithMDE(m, encoding, ccsid, mde)
				m = compose.WithDLH(inner, encoding, ccsid, message.DLH{Reason: 265, DestQName: "A.REQ", PutApplName: "app\x00\x00"})

				content := parse(t, m)
				require.Len(t, content.Headers, 4)
				assert.Equal(t, &message.DLH{
					Layout: message.Layout{Encoding: encoding, CCSID: ccsid, Format: "MQHMDE"},
					Reason: 265, DestQName: "A.REQ", PutApplName: "app",
				}, content.DeadLetter())
				assert.Equal(t, &mde, content.Headers[1])
				assert.Equal(t, []message.Property{
					{Folder: "mq", Name: "g.a", Type: "string", Value: "<"},
					{Folder: "mq", Name: "g.b", Type: "null"},
					{Folder: "x", Name: "ok", Type: "string", Value: "1"},
					{Folder: "usr", Name: "año", Type: "i4", Value: "1"},
				}, content.Properties())
				assert.Equal(t, event.Data, content.Body)
				assert.Same(t, &m.Data[len(m.Data)-1], &content.Body[len(content.Body)-1], "the body is not copied")
				assert.Equal(t, "Ñ", content.Outline().OrderNumber)

				stripped, err := m.WithoutDeadLetterHeader()
				require.NoError(t, err)
				assert.Equal(t, inner, stripped)
				stripped, err = inner.WithoutDeadLetterHeader()
				require.NoError(t, err)
				assert.Equal(t, inner, stripped)
			})
		}
	}
}

func TestInheritedCCSID(t *testing.T) {
	m := compose.Recode(messagetest.Event("t", "1"), big, 500)
	m.Descriptor.CodedCharSetID = -2
	m = compose.WithDLH(m, big, 500, message.DLH{})
	assert.Equal(t, "t", parse(t, m).Outline().Timestamp)
	stripped, err := m.WithoutDeadLetterHeader()
	require.NoError(t, err)
	assert.EqualValues(t, 500, stripped.Descriptor.CodedCharSetID)
}

func TestHeaderBehindAnUnknownCCSID(t *testing.T) {
	for _, written := range []int32{819, 37} {
		m := compose.WithDLH(compose.Text("a"), big, written, message.DLH{DestQName: "Q"})
		m.Descriptor.CodedCharSetID = 930
		assert.Equal(t, "Q", parse(t, m).DeadLetter().DestQName)
	}
}

func TestUnreadableHeaderLeavesAUsableContent(t *testing.T) {
	for why, damage := range map[string]struct{ offset, value int32 }{
		"starts with": {0, 0}, "version": {4, 1 << 25}, "length is 35": {8, 35}, "length is 9999": {8, 9999},
		"CCSID 7": {32, 7}, "folder 1": {36, -4}, "does not fit": {36, 1 << 30},
	} {
		inner := compose.WithFolders(compose.Text("body"), big, 1208, 1208, "<usr/>")
		binary.BigEndian.PutUint32(inner.Data[damage.offset:], uint32(damage.value))
		content, err := message.Parse(compose.WithDLH(inner, little, 819, message.DLH{}))
		var problem *message.Problem
		require.ErrorAs(t, err, &problem, why)
		assert.Equal(t, message.ReasonBadHeader, problem.Reason)
		assert.Contains(t, problem.Detail, why)
		assert.NotNil(t, content.DeadLetter())
		assert.Equal(t, inner.Data, content.Body)
	}

	cut := compose.WithDLH(compose.Text(""), big, 819, message.DLH{})
	cut.Data = cut.Data[:171]
	unchanged, err := cut.WithoutDeadLetterHeader()
	assert.ErrorContains(t, err, "needs 172 bytes")
	assert.Equal(t, cut, unchanged)

	endless := compose.Text("")
	for range 101 {
		endless = compose.WithRFH2(endless, big, 1208)
	}
	_, err = message.Parse(endless)
	assert.ErrorContains(t, err, "more than 100 headers")
}

func TestPublicSamples(t *testing.T) {
	for file, headers := range map[string]int{"single_rfh2.dat": 1, "multiple_rfh2.dat": 2} {
		content := parse(t, message.Message{
			Descriptor: message.Descriptor{Format: "MQHRF2", Encoding: 273, CodedCharSetID: 1208},
			Data:       messagetest.Sample(t, "public/"+file),
		})
		assert.Len(t, content.Headers, headers)
		assert.Len(t, content.Body, 49)
		assert.Equal(t, message.Outline{Type: "testData"}, content.Outline())
		assert.Contains(t, content.Properties(), message.Property{Folder: "psc", Name: "QName", Type: "string", Value: "PUBOUT"})
	}
	pcf := parse(t, message.Message{
		Descriptor: message.Descriptor{Format: "MQEVENT", Encoding: 546, CodedCharSetID: 819},
		Data:       messagetest.Sample(t, "public/pcf_with_cfsf.dat"),
	})
	assert.Len(t, pcf.Body, 296)
	assert.Equal(t, message.ReasonUnstructured, pcf.Outline().Problem.Reason)
}

func FuzzParse(f *testing.F) {
	event := messagetest.Event("t", "1")
	for _, m := range []message.Message{
		event,
		compose.Text(`{"a":[{"b":"\""}],"timestamp":1}`),
		compose.Text(`<?x a="b"?><!DOCTYPE a [<!ENTITY b "c">]><a b='&#x41;'><!--c--><![CDATA[d]]><e/></a>`),
		compose.WithDLH(compose.WithRFH2(event, big, 500, message.Property{Name: "a", Value: "b"}), little, 819, message.DLH{}),
		compose.WithMDE(compose.WithFolders(event, little, 819, 1200, "<usr><a>1</a></usr>"), big, 37, message.MDE{}),
	} {
		f.Add(m.Descriptor.Format, m.Descriptor.Encoding, m.Descriptor.CodedCharSetID, m.Data)
	}
	f.Fuzz(func(t *testing.T, format string, encoding, ccsid int32, data []byte) {
		original := bytes.Clone(data)
		m := message.Message{Descriptor: message.Descriptor{Format: format, Encoding: encoding, CodedCharSetID: ccsid}, Data: data}
		content, _ := message.Parse(m)
		content.Properties()
		content.Outline()
		_, _ = content.XML()
		_, _ = content.JSON()
		stripped, _ := m.WithoutDeadLetterHeader()
		preview, _, _ := content.Preview(len(data) / 2)
		require.True(t, utf8.ValidString(preview))
		require.True(t, bytes.HasSuffix(original, content.Body) && bytes.HasSuffix(stripped.Data, content.Body))
		require.True(t, bytes.Equal(original, data), "reading changed the message")
	})
}

func TestMQMDRoundTrip(t *testing.T) {
	d := message.NewDescriptor()
	d.PutApplName, d.MsgID, d.Offset = " a\xff\x00b", message.ID{23: 1}, -7
	got, err := message.ParseMQMD(d.MQMD())
	require.NoError(t, err)
	assert.Equal(t, d, got)
	_, err = message.ParseMQMD(d.MQMD()[1:])
	assert.Error(t, err)
}

func TestPutAt(t *testing.T) {
	d := message.Descriptor{PutDate: "20270102", PutTime: "10153012"}
	assert.Equal(t, time.Date(2027, 1, 2, 10, 15, 30, 120e6, time.UTC), d.PutAt())
	for _, bad := range []string{"", "1015", "25000000", "101530ab"} {
		d.PutTime = bad
		assert.Zero(t, d.PutAt(), bad)
	}
}

func TestPrintable(t *testing.T) {
	assert.Equal(t, "a b\ufffd\ufffd[0m\ufffd\ufffdñ", message.Printable("a\nb\x00\x1b[0m\xff\u202eñ", 100))
	assert.Equal(t, "a", message.Printable("añ", 2))
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(0, 50).Draw(t, "limit")
		got := message.Printable(string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")), limit)
		require.True(t, utf8.ValidString(got) && len(got) <= limit && !strings.ContainsFunc(got, unicode.IsControl))
	})
}
