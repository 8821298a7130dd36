package dashboard

import (
	"strings"
	"testing"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/service"

	"github.com/stretchr/testify/assert"
)

func TestMessageIsShownInWords(t *testing.T) {
	s := newSite(t)
	body := compose.Recode(compose.Text(`{"año":9007199254740993,"importe":1.50}`), compose.BigEndian, 500)
	m := compose.WithRFH2(body, compose.BigEndian, 1208, message.Property{Name: "tenant", Value: "sur"})
	m = compose.WithDLH(m, compose.BigEndian, 1208, message.DLH{Reason: 2053, DestQName: "ORDERS.REQ"})
	m.Descriptor.Expiry, m.Descriptor.Report, m.Descriptor.MsgFlags = 900, 0x1800|0x80, 0x10
	copy(m.Descriptor.CorrelID[:], "order-17")
	s.park("failed", m)

	page := s.read("/dashboard/messages/1")
	for _, want := range []string{
		`{ "año": 9007199254740993, "importe": 1.50 }`, "CCSID 500", "tenant usr · stringsur", "MQRC_Q_FULL (2053)", "Was bound forORDERS.REQ",
		"Datagram · Persistent", "1m30s left", "on delivery, pass the MsgId on", "last in its group", "order-17",
	} {
		assert.Contains(t, page, want)
	}
	assert.Contains(t, s.read("/dashboard/messages/1?view=hex"), "00000000 c0 7f 81 49")
	assert.Equal(t, string(body.Data), s.get("/dashboard/messages/1/body").html)
	assert.Equal(t, string(m.Data), s.get("/dashboard/messages/1/data").html)
}

func TestAMessageThatWasNeverParkedShowsItsIdentifiersAndNoBody(t *testing.T) {
	s := newServedSite(t, nil)
	m := orders(1, 1)[0]
	m.Descriptor.PutApplName = "shop"
	copy(m.Descriptor.MsgID[:], "abc")
	s.backOut(m)
	s.pass()
	assert.Regexp(t, "Put byshop MsgId6162630* .*no copy of its body", s.read("/dashboard/messages/1"))
	assert.Contains(t, s.get("/dashboard/messages/1/body").text(), "has never been parked")
	assert.Contains(t, s.get("/dashboard/messages/1/edit").text(), "cannot be edited")
}

func TestPreviewStopsButTheDownloadIsWhole(t *testing.T) {
	s := newSite(t)
	body := "<html>" + strings.Repeat("x", service.PreviewBytes) + "THE END</html>"
	s.park("failed", compose.Text(body))
	for _, view := range []string{"formatted", "text", "hex"} {
		page := s.read("/dashboard/messages/1?view=" + view)
		assert.True(t, strings.Contains(page, "stops at 256 KB") && !strings.Contains(page, "THE END"), view)
	}
	file := s.get("/dashboard/messages/1/body")
	assert.True(t, file.html == body)
	assert.Equal(t, "application/octet-stream", file.header.Get("Content-Type"))
	assert.Contains(t, file.header.Get("Content-Disposition"), "attachment")
}

func TestUnreadableMessagesAreShownInHex(t *testing.T) {
	s := newSite(t)
	unknown, damaged := compose.Text("abc"), compose.Text("RFH \x00")
	unknown.Descriptor.CodedCharSetID, damaged.Descriptor.Format = 64000, message.FormatRFH2
	s.park("failed", unknown, damaged)
	assert.Regexp(t, "CCSID is not supported 00000000 61 62 63", s.read("/dashboard/messages/1"))
	assert.Regexp(t, "52 46 48 20 00.*An MQ header cannot be read", s.read("/dashboard/messages/2"))
}
