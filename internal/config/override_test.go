package config

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// overridable gives values for settings that do not depend on each other.
var overridable = map[string][]string{
	"QueueManagerName":                  {"QM7", "QM8"},
	"RetryCount":                        {"0", "9", `""`},
	"UseKeyAsIt":                        {"true", "false", "null"},
	"OlderPoisonMessagesExpirationDays": {"0", "4", `""`},
	"Schedule":                          {`"@hourly"`, `"@every 5s"`, `""`},
	"RetryDelays":                       {"[1m, 2m, 3m]", "[9s]", "[]"},
	"MessageKeyStrategy":                {"[BODY]", "[message-id, correlation-id, body]", "[]"},
	"Rules":                             {"[{Name: a, When: size > 1, Action: park}, {Name: b, Action: leave}]", "[{Name: c, Action: retry, RetryCount: 2}]", "[]"},
	"OutageGuard.Enabled":               {"true", "false"},
	"OutageGuard.Probes":                {"1", "2", `""`},
	"Tls.PeerName":                      {"CN=a", "CN=b", `""`},
	"Tls.CertificateLabel":              {"x", `""`},
	"Password":                          {"one", "two", `""`},
}

func drawSettings(t *rapid.T) map[string]string {
	drawn := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(overridable)) {
		if rapid.Bool().Draw(t, "give "+name) {
			drawn[name] = rapid.SampledFrom(overridable[name]).Draw(t, name)
		}
	}
	return drawn
}

// flow writes layers of settings as one YAML mapping, in which the last to give a setting wins.
func flow(layers ...map[string]string) string {
	merged := map[string]string{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		pairs = append(pairs, name+": "+merged[name])
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func TestAnItemMeansWhatAFileOfItsOwnWould(t *testing.T) {
	base := map[string]string{"QueueManagerName": "QM1", "Channel": "APP", "ConnectionInfo": "mq(1414)", "User": "app"}
	loadFlow := func(t2 *rapid.T, layers ...map[string]string) Settings {
		settings, err := Load(Source{File: write(t, "boqd.yaml", Section+": "+flow(layers...))})
		require.NoError(t2, err)
		settings.files = nil
		return settings
	}
	rapid.Check(t, func(t *rapid.T) {
		top := drawSettings(t)
		var want []Settings
		var items []string
		for _, name := range []string{"A.BOQ", "B.BOQ", "C.BOQ"} {
			item := drawSettings(t)
			item["BackoutQueueName"] = name
			items = append(items, flow(item))
			want = append(want, loadFlow(t, base, top, item))
		}
		got := loadFlow(t, base, top, map[string]string{"Queues": "[" + strings.Join(items, ", ") + "]"}).EachQueue()
		require.Len(t, got, len(want))
		for i := range got {
			assert.Equal(t, want[i].Entries(), got[i].Entries())
			assert.Equal(t, want[i].Password.Reveal(), got[i].Password.Reveal())
			assert.Empty(t, Changed(want[i], got[i]))
		}
	})
}

func TestAnItemsOwnLoginOrAddressReplacesTheTopLevels(t *testing.T) {
	const password = "User: app\nPassword: secret"
	for _, c := range []struct {
		top, item string
		changed   []string
	}{
		{password, "QueueManagerName: QM2", []string{"QueueManagerName"}},
		{password, "User: app", nil},
		{password, "User: other", []string{"User", "Password"}},
		{password, `User: ""`, []string{"User", "Password"}},
		{password, "TokenFile: jwt", []string{"User", "Password", "TokenFile"}},
		{"Password: shared", "User: other", []string{"User"}},
		{"TokenFile: jwt", "User: other", []string{"User", "TokenFile"}},
		{"Tls: {KeyRepository: k, PeerName: CN=a}", "CcdtUrl: t.json", []string{"Channel", "ConnectionInfo", "Tls.CipherSpec", "Tls.PeerName", "CcdtUrl"}},
		{"CcdtUrl: t.json", "ConnectionInfo: other(1)", []string{"ConnectionInfo", "CcdtUrl"}},
	} {
		settings := load(t, estate(t, c.top+"\nQueues: [{BackoutQueueName: A.BOQ, "+c.item+"}]"))
		assert.ElementsMatch(t, append(c.changed, "BackoutQueueName"), Changed(settings, settings.EachQueue()[0]), c.item)
	}
}
