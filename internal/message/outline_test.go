package message_test

import (
	"runtime"
	"strings"
	"testing"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOutline(t *testing.T) {
	nest := func(open, closing string, depth int) string {
		return strings.Repeat(open, depth) + strings.Repeat(closing, depth)
	}
	for _, test := range []struct{ name, body, kind, timestamp, order, reason string }{
		{"own children only", `<p:E><x><timestamp>no</timestamp></x><numeroDeOrdenDeEnvio>no</numeroDeOrdenDeEnvio><p:TIMESTAMP>t</p:TIMESTAMP></p:E>`, "E", "t", "", ""},
		{"prolog", "\ufeff \r\n<?xml version='1.0' encoding='UTF-16'?>\u0085<!--<a>--><E a='>'><timestamp>t</timestamp ></E>\x00", "E", "t", "", ""},
		{"references", `<E><timestamp>&lt;&#65;&#xD1;&amp;amp;&#xD800;&</timestamp><numeroDeOrden> 0<!--x--><![CDATA[&lt;]]></numeroDeOrden></E>`, "E", "<AÑ&amp;&#xD800;&", " 0&lt;", ""},
		{"entities stay", `<!DOCTYPE E [<!ENTITY a "bbb"><!ENTITY b "&a;&a;">]><E><timestamp>&b;</timestamp></E>`, "E", "&b;", "", ""},
		{"blank is absent", `<E><timestamp/><timestamp> </timestamp><timestamp>t</timestamp><timestamp>u</timestamp></E>`, "E", "t", "", ""},
		{"invalid UTF-8 stays", "<E><timestamp>\xfe</timestamp></E>", "E", "\xfe", "", ""},
		{"stops early", `<E><numeroDeOrden>1</numeroDeOrden><timestamp>t</timestamp><cut`, "E", "t", "1", ""},
		{"cut XML", `<E><timestamp>t</timestamp><numeroDeOrden>12`, "E", "t", "", message.ReasonNotXML},
		{"crossed tags", `<E><a></E></a>`, "E", "", "", message.ReasonNotXML},
		{"XML at the limit", nest("<a>", "</a>", 256), "a", "", "", ""},
		{"XML past the limit", nest("<a>", "</a>", 257), "a", "", "", message.ReasonTooDeep},
		{"JSON", `{"x":{"timestamp":"no"},"TimeSt\u0061mp":"\u00d1","numeroDeOrden":1.50}`, "JSON", "Ñ", "1.50", ""},
		{"JSON null", "{\"timestamp\":\"t\",\"numeroDeOrden\":null}\x00", "JSON", "t", "", ""},
		{"lone surrogate", `{"timestamp":"\ud801"}`, "JSON", `\ud801`, "", ""},
		{"cut JSON", `{"timestamp":"t","numeroDeOrden":"12`, "JSON", "t", "", message.ReasonNotJSON},
		{"JSON array", `[{"timestamp":"t"}]`, "JSON", "", "", ""},
		{"JSON at the limit", `{"b":"[[[\"[","a":` + nest("[", "]", 255) + `}`, "JSON", "", "", ""},
		{"JSON past the limit", `{"a":` + nest("[", "]", 256) + `,"timestamp":1,"numeroDeOrden":2}`, "JSON", "", "", message.ReasonTooDeep},
		{"log line", `[INFO] started`, "", "", "", message.ReasonNotJSON},
		{"empty", ``, "", "", "", message.ReasonUnstructured},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, reason := parse(t, compose.Text(test.body)).Outline(), ""
			if got.Problem != nil {
				reason = got.Problem.Reason
			}
			assert.Equal(t, []string{test.kind, test.timestamp, test.order, test.reason},
				[]string{got.Type, got.Timestamp, got.OrderNumber, reason})
		})
	}
}

func TestReadingLeavesTheMessageAlone(t *testing.T) {
	const buffer = "<E a='\n'><timestamp>t</timestamp></E>next message"
	m := compose.Text(buffer)
	m.Data = m.Data[:strings.Index(buffer, "next")]
	content := parse(t, m)
	content.Outline()
	_, err := content.XML()
	require.NoError(t, err)
	assert.Equal(t, buffer, string(m.Data[:len(buffer)]))
}

func TestOutlineCopiesALargeBodyOnceAtMost(t *testing.T) {
	filler := strings.Repeat("x", 1<<20)
	for _, body := range []string{"<E><a>" + filler + "</a><timestamp>t</timestamp></E>", `{"a":"` + filler + `","timestamp":"t"}`} {
		for _, ccsid := range []int32{1208, 500} {
			content := parse(t, compose.Recode(compose.Text(body), big, ccsid))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			assert.Equal(t, "t", content.Outline().Timestamp)
			runtime.ReadMemStats(&after)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(body)*5/4))
		}
	}
}

func TestEditKeepsTheHeaders(t *testing.T) {
	wrap := func(order string) message.Message {
		m := compose.Recode(messagetest.Event("t", order), big, 284)
		return compose.WithRFH2(m, little, 819, message.Property{Name: "a", Value: "b"})
	}
	original := wrap("1")
	edited, err := parse(t, original).WithBody(string(messagetest.Event("t", "Ñ").Data))
	require.NoError(t, err)
	assert.Equal(t, wrap("Ñ"), edited)
	assert.Equal(t, wrap("1"), original)
}

// BenchmarkOutline reads events of 1 KB whose fields come first, and last.
func BenchmarkOutline(b *testing.B) {
	xmlFields, xmlRest := `<ei:timestamp>2027-01-02</ei:timestamp><ei:numeroDeOrden>A-1</ei:numeroDeOrden>`, strings.Repeat(`<ei:remitente>la tienda de la esquina</ei:remitente>`, 17)
	jsonFields, jsonRest := `"timestamp":"2027-01-02","numeroDeOrden":"A-1",`, strings.Repeat(`"remitente":"la tienda de la esquina",`, 25)
	for name, body := range map[string]string{
		"xml-first": `<E xmlns:ei="urn:e">` + xmlFields + xmlRest + `</E>`, "xml-last": `<E xmlns:ei="urn:e">` + xmlRest + xmlFields + `</E>`,
		"json-first": `{` + jsonFields + jsonRest + `"z":1}`, "json-last": `{` + jsonRest + jsonFields + `"z":1}`,
	} {
		b.Run(name, func(b *testing.B) {
			m := compose.Text(body)
			b.ReportAllocs()
			for b.Loop() {
				if content, _ := message.Parse(m); content.Outline().OrderNumber != "A-1" {
					b.Fatal("no order number")
				}
			}
		})
	}
}
