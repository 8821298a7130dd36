package expression_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"boqd/internal/expression"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	orderJSON = `{"id": 9007199254740993, "amount": 150.50, "quoted": "0042", "name": "Ñandú", "paid": true,
		"none": null, "blank": "", "at": "2027-01-02", "lines": [{"sku": "a"}, {"sku": "b"}]}`
	orderXML = `<?xml version="1.0" encoding="UTF-16"?><o:Order xmlns:o="urn:o" xmlns="urn:d" o:kind="a:b">
		<o:id>007</o:id><total>99.5</total><note>a &amp; <![CDATA[<b>]]></note><line/><line/></o:Order>`
)

func parse(t testing.TB, m message.Message) *message.Content {
	t.Helper()
	content, err := message.Parse(m)
	require.NoError(t, err)
	return content
}

func wrapped() message.Message {
	m := compose.WithRFH2(compose.Text(orderJSON), compose.BigEndian, 1208,
		message.Property{Folder: "mcd", Name: "Type", Value: "from mcd"},
		message.Property{Folder: "jms", Name: "Dst", Value: "queue:///A"},
		message.Property{Name: "Type", Value: "from usr"},
		message.Property{Name: "tries", Type: "i4", Value: "12"},
		message.Property{Name: "urgent", Type: "boolean", Value: "1"})
	m = compose.WithDLH(m, compose.BigEndian, 500, message.DLH{Reason: 2053, DestQName: "ORDERS.REQ"})
	m.Descriptor.Priority, m.Descriptor.PutApplName, m.Descriptor.MsgID = 5, "shop", message.ID{0xAB}
	return m
}

func TestConditions(t *testing.T) {
	tests := []struct {
		name        string
		message     message.Message
		true, false []string
	}{
		{"json", compose.Text(orderJSON), []string{
			`json("amount") > 100`, `100 < json("amount")`, `json("amount") == 150.5`, `json("amount") == "150.50"`,
			`json("id") == 9007199254740993`, `json("quoted") == 42`, `json("quoted") < json("amount")`,
			`json("amount") * 2 == 301`, `json("quoted") + 1 == 43`, `json("quoted") % 2 == 0`, `int(json("amount")) == 150`,
			`json("quoted") * 2 + json("quoted") == 126`, `number(json("quoted")) + number(json("amount")) > 192`,
			`json("paid") == true`, `json("at") >= "2027-01-01"`, `json("lines.#") == 2`, `json("lines.1.sku") == "b"`,
			`json("quoted") in [1, 42]`, `json("quoted") in 40..50`, `json("name") in ["x", "Ñandú"]`, `json("name") not in ["x"]`,
			`upper(json("name")) startsWith "ÑA"`, `json("blank") == ""`, `json("name") != nil`, `json("name") matches "^Ñ"`,
			`type == "JSON" && body contains "sku" && size > 100`, `attempts == 2`, `1 < json("quoted") < 50`,
		}, []string{
			`json("id") == 9007199254740992`, `json("quoted") == "42"`, `json("name") > 1`, `json("name") != 1`,
			`json("paid") == false`, `json("name") == nil`, `json("amount") < 20`,
		}},
		{"missing", compose.Text(orderJSON), []string{
			`json("no") == nil`, `json("none") == nil`, `(json("no") ?? 5) == 5`, `(json("no") ?? json("quoted")) > 41`,
			`json("no") > 1 || size > 0`, `int(json("no")) > 1 || size > 0`, `not (json("no") == "a")`, `xpath("/a") == nil`,
			`!dlh.present && dlh.reason == 0 && dlh.destQName == ""`,
		}, []string{
			`json("no") > 1`, `json("no") < 1`, `json("no") == ""`, `json("no") != "a"`, `json("no") contains ""`,
			`json("no") in ["", 0]`, `json("no") * 2 < 5`, `5 % json("no") == 0`, `lower(property("no")) == ""`,
			`xpath("/a") < 1`, `date(json("no")) < now()`, `let a = json("no"); a == ""`,
		}},
		{"xml", compose.Recode(compose.Text(orderXML), compose.BigEndian, 500), []string{
			`type == "Order"`, `xpath("/Order/id") == "007"`, `xpath("/o:Order/other:id") == 7`, `xpath("//total") < 100`,
			`xpath("/*/@o:kind") == "a:b"`, `xpath("/Order[@kind='a:b']/child::o:id") == 7`, `xpath("count(//line)") == 2`,
			`xpath("//note") == "a & <b>"`, `xpath("//note/text()") == "a & <b>"`, `xpath("//line") == ""`,
			`xpath("//total > 99") == true`, `xpath("//*[local-name()='id']") == 7`,
		}, []string{`xpath("//no") == ""`, `xpath("number(//no)") != 0`, `json("id") != "x"`}},
		{"headers", wrapped(), []string{
			`dlh.present && dlh.reason in [2051, 2053] && dlh.destQName endsWith ".REQ"`, `dlh.format == "MQHRF2"`,
			`md.priority == 5 && md.PutApplName == "shop"`, `md.msgId startsWith "ab00"`, `md.ccsid == md.codedCharSetId`,
			`property("Type") == "from usr"`, `property("mcd.Type") == "from mcd"`, `property("Dst") == property("jms.Dst")`,
			`property("tries") > 9`, `property("urgent") == true`, `json("paid") == true`, `property("tries") > md.priority`,
		}, []string{`dlh.reason == 2051`, `md.format == "MQSTR"`}},
		{"unknown CCSID", message.Message{Data: []byte("a")}, []string{`size == 1`}, []string{`body contains ""`}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			content := parse(t, test.message)
			for want, sources := range map[bool][]string{true: test.true, false: test.false} {
				for _, source := range sources {
					program, err := expression.CompileCondition(source)
					if assert.NoError(t, err, source) {
						got, err := program.Matches(content, 2)
						assert.NoError(t, err, source)
						assert.Equal(t, want, got, source)
					}
				}
			}
		})
	}
}

func keyOf(t *testing.T, source string, m message.Message) (string, error) {
	t.Helper()
	program, err := expression.CompileKey(source)
	require.NoError(t, err, source)
	return program.Key(parse(t, m))
}

func TestKeysAreTakenAsWritten(t *testing.T) {
	for source, want := range map[string]string{
		`json("id") + "|" + json("amount")`:            "9007199254740993|150.50",
		`json("no") ?? json("blank") ?? json("name")`:  "Ñandú",
		`md.correlId ?? md.putApplName`:                "shop",
		`dlh.destQName + string(md.priority)`:          "ORDERS.REQ5",
		`type == "JSON" ? json("quoted") : xpath("/")`: "0042",
		`md.msgId`: message.ID{0xAB}.String(),
	} {
		got, err := keyOf(t, source, wrapped())
		assert.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestNoKey(t *testing.T) {
	for source, reason := range map[string]string{
		`json("no") + "|" + json("id")`: expression.ReasonMissingField,
		`json("blank") + "|"`:           expression.ReasonMissingField,
		`upper(property("no")) + "|"`:   expression.ReasonMissingField,
		`md.correlId`:                   expression.ReasonMissingField,
		`"to " + dlh.destQName`:         expression.ReasonMissingField,
		`xpath("/a") + "|"`:             message.ReasonNotXML,
		`""`:                            expression.ReasonEmptyKey,
		`string(date(json("name")))`:    expression.ReasonFailed,
	} {
		_, err := keyOf(t, source, compose.Text(orderJSON))
		var problem *message.Problem
		require.ErrorAs(t, err, &problem, source)
		assert.Equal(t, reason, problem.Reason, source)
	}
}

func TestMistakesAreLocated(t *testing.T) {
	for source, want := range map[string]string{
		"size > 1 &&\n  bodi == 1": "line 2, column 3: unknown name bodi",
		`md.prioriti == 1`:         "line 1, column 4: unknown field md.prioriti",
		`size == "a"`:              "line 1, column 6: invalid operation",
		`md.msgId > 1`:             "line 1, column 10: invalid operation",
		`xpath("/a[") == "b"`:      "line 1, column 7: invalid XPath",
		`json(1) == "b"`:           "line 1, column 6: cannot use int",
		`json("a")`:                "line 1, column 1: expected bool",
		`size >`:                   "line 1, column 6: unexpected token",
		` `:                        "empty",
	} {
		_, err := expression.CompileCondition(source)
		assert.ErrorContains(t, err, want, source)
	}
	for source, want := range map[string]string{
		`string(attempts)`: "unknown name attempts", `size`: "expected string", `string(now())`: "unknown name now",
	} {
		_, err := expression.CompileKey(source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestLimits(t *testing.T) {
	program, err := expression.CompileCondition(`json("a") == 1 || xpath("/a") == 1`)
	require.NoError(t, err)
	for body, reason := range map[string]string{
		strings.Repeat("[", 1e6):                       message.ReasonTooDeep,
		strings.Repeat("<a>", 1e6):                     message.ReasonTooDeep,
		"<a>" + strings.Repeat("<b/>", 5e5+1) + "</a>": message.ReasonTooManyNodes,
	} {
		_, err := program.Matches(parse(t, compose.Text(body)), 0)
		assert.ErrorContains(t, err, reason)
	}
}

func TestConcurrentUse(t *testing.T) {
	program, err := expression.CompileKey(`xpath("//numeroDeOrden") ?? "none"`)
	require.NoError(t, err)
	var group sync.WaitGroup
	for i := range 8 {
		order := fmt.Sprint("A-", i)
		content := parse(t, messagetest.Event("t", order))
		for range 20 {
			group.Go(func() {
				got, err := program.Key(content)
				assert.NoError(t, err)
				assert.Equal(t, order, got)
			})
		}
	}
	group.Wait()
}
