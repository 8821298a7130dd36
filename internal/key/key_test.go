package key_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"

	"boqd/internal/key"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type generatorFunc func(string) (string, error)

func (f generatorFunc) GenerateKeyFor(body string) (string, error) { return f(body) }

func derive(t require.TestingT, m message.Message, custom key.Generator, strategies ...string) (key.Key, error) {
	deriver, err := key.New(strategies, `json("id")`, custom)
	require.NoError(t, err)
	content, err := message.Parse(m)
	require.NoError(t, err)
	return deriver.Derive(content)
}

func hexSum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func TestSampleEvents(t *testing.T) {
	for file, want := range map[string]string{
		"prefixed.xml":        "2027-01-02T10:15:30.123|A-1001",
		"latin1.xml":          "2027-01-02|AÑO-7",
		"no-order-number.xml": "2027-01-02|" + hexSum(messagetest.Sample(t, "events/no-order-number.xml")),
		"pascal-case.json":    "2027-01-02T10:15:30.1230000-03:00|9007199254740993",
	} {
		m := compose.Text(string(messagetest.Sample(t, "events/"+file)))
		if file == "latin1.xml" {
			m.Descriptor.CodedCharSetID = 819
		}
		got, err := derive(t, m, nil)
		require.NoError(t, err)
		assert.Equal(t, key.Key{Text: want, Hash: sha256.Sum256([]byte(want))}, got)
	}
}

func TestStrategies(t *testing.T) {
	m := compose.WithRFH2(compose.Text(`{"id": 7}`), compose.BigEndian, 1208)
	m.Descriptor.MsgID, m.Descriptor.CorrelID = message.ID{1}, message.ID{2}
	for names, want := range map[string]string{
		"business-event,BODY":       hexSum([]byte(`{"id": 7}`)),
		"Message-Id,body":           "01" + strings.Repeat("00", 23),
		"correlation-id":            "02" + strings.Repeat("00", 23),
		"business-event,expression": "7",
	} {
		got, err := derive(t, m, nil, strings.Split(names, ",")...)
		require.NoError(t, err)
		assert.Equal(t, want, got.Text, names)
	}
}

func TestNoKeySaysWhy(t *testing.T) {
	for _, test := range []struct{ strategy, body, why string }{
		{"business-event", `<a><numeroDeOrden>secret</numeroDeOrden></a>`, "no timestamp"},
		{"business-event", `secret`, "no timestamp"},
		{"business-event", `<a><timestamp>secret</timestamp>`, "not well-formed"},
		{"business-event", strings.Repeat("<secret>", 300), "more than 256 levels"},
		{"message-id", "secret", "MsgId is all zeros"},
		{"correlation-id", "secret", "CorrelId is all zeros"},
		{"expression", `{"secret": 1}`, "lacks"},
	} {
		_, err := derive(t, compose.Text(test.body), nil, test.strategy, "message-id")
		var problem *message.Problem
		require.ErrorAs(t, err, &problem)
		assert.Contains(t, problem.Reason, test.why)
		assert.Contains(t, problem.Reason, "MessageKeyStrategy")
		assert.NotContains(t, problem.Reason, "secret")
		assert.Contains(t, problem.Detail, "MsgId is all zeros")
	}
}

func TestSettingsAreChecked(t *testing.T) {
	_, err := key.New([]string{"body", "bodi"}, "", nil)
	assert.ErrorContains(t, err, `MessageKeyStrategy: "bodi"`)
	_, err = key.New([]string{"expression"}, "", nil)
	assert.ErrorContains(t, err, "MessageKeyExpression is required")
	_, err = key.New([]string{"expression"}, "jsn('a')", nil)
	assert.ErrorContains(t, err, "MessageKeyExpression: line 1, column 1")
}

func TestCustomGeneratorReplacesTheList(t *testing.T) {
	m := compose.Recode(compose.Text("año"), compose.BigEndian, 284)
	got, err := derive(t, m, generatorFunc(func(body string) (string, error) { return strings.ToUpper(body), nil }), "body")
	require.NoError(t, err)
	assert.Equal(t, key.FromText("AÑO"), got)

	for why, generator := range map[string]generatorFunc{
		"failed":   func(string) (string, error) { return "k", errors.New("no") },
		"panicked": func(string) (string, error) { panic("no") },
		"empty":    func(string) (string, error) { return "", nil },
	} {
		_, err := derive(t, m, generator, "body")
		var problem *message.Problem
		require.ErrorAs(t, err, &problem)
		assert.Contains(t, problem.Reason, why)
	}
}

func TestEveryBodyHasAKeyWithTheBodyFallback(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom([]string{"", "<a><timestamp>", `{"timestamp":`, "["}).Draw(t, "start")
		m := compose.Text(start + string(rapid.SliceOf(rapid.Byte()).Draw(t, "rest")))
		m.Descriptor.CodedCharSetID = rapid.SampledFrom([]int32{1208, 1200, 500, 1252, 0, 9999}).Draw(t, "ccsid")
		got, err := derive(t, m, nil, "business-event", "body")
		require.NoError(t, err)
		require.NotEmpty(t, got.Text)
	})
}
