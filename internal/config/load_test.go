package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const minimal = `IbmMQReprocessing:
  QueueManagerName: QM1
  Channel: APP.SVRCONN
  ConnectionInfo: mq(1414)
  BackoutQueueName: ORDERS.BOQ
`

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// source adds YAML lines to the minimal file, and variables that are given without their prefix.
func source(t *testing.T, lines string, variables ...string) Source {
	t.Helper()
	var environ []string
	for _, assignment := range variables {
		environ = append(environ, Section+"__"+assignment)
	}
	return Source{File: write(t, "boqd.yaml", minimal+"  "+strings.ReplaceAll(lines, "\n", "\n  ")), Environ: environ}
}

// load forgets where the settings came from, so that those of two files can be compared.
func load(t *testing.T, from Source) Settings {
	t.Helper()
	settings, err := Load(from)
	require.NoError(t, err)
	settings.files = nil
	return settings
}

func TestSamplesMeanTheSame(t *testing.T) {
	const samples = "../../../shared/samples/config/"
	if _, err := os.Stat(samples); err != nil {
		t.Skip("../shared is absent")
	}
	fromYAML := load(t, Source{File: samples + "appsettings.yml"})
	assert.Equal(t, fromYAML, load(t, Source{File: samples + "appsettings.json"}))
	assert.Equal(t, 90, fromYAML.SleepDurationBetweenRetries)
	assert.Equal(t, "127.0.0.1(1416)", fromYAML.ConnectionInfo)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := minimal + "  RetryCount: 10\n  UseKeyAsIt: true\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	want := load(t, Source{File: write(t, "clean.yaml", clean)})
	require.Equal(t, 10, want.RetryCount)

	for name, content := range map[string]string{
		"windows.yml": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"utf16.yaml":  wide,
		"quoted.yaml": minimal + "  retrycount: ' 010 '\n  USEKEYASIT: \"True\"\n  Dashboard:\n  Rules:\nLogging: [1]\n",
		"merged.yaml": "base: &base {RetryCount: 1, UseKeyAsIt: yes}\n" + minimal + "  RetryCount: 10\n  <<: *base\n",
		"studio.JSON": "\ufeff{ // \xf3rdenes\r\n\"ibmmqreprocessing\": {\"QueueManagerName\": \"QM1\", \"Channel\": \"APP.SVRCONN\", /* c */" +
			`"ConnectionInfo": "mq (1414)", "BackoutQueueName": "ORDERS.BOQ", "QueueName": null, "UseKeyAsIt": true,}, "IbmMQReprocessing:RetryCount": "10",} // end`,
	} {
		assert.Equal(t, want, load(t, Source{File: write(t, name, content)}), name)
	}
}

func TestTextIsNeverReadAsANumber(t *testing.T) {
	for _, text := range []string{"0123", "1e5", "no", "0x1F", "1.10", "1_000", "2024-01-02"} {
		settings := load(t, source(t, "User: "+text+"\nPassword: "+text))
		assert.Equal(t, text, settings.User)
		assert.Equal(t, text, settings.Password.Reveal())
	}
}

func TestAnyPasswordSurvivesJSONAndVariables(t *testing.T) {
	base := source(t, "User: app")
	path := write(t, "boqd.json", "")
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[ -~ñ€😀\t]{1,40}`).Draw(t, "password")
		fromVariable, err := Load(Source{File: base.File, Environ: []string{Section + "__Password=" + password}})
		require.NoError(t, err)
		assert.Equal(t, password, fromVariable.Password.Reveal())

		content, err := json.Marshal(map[string]map[string]string{Section: {
			"QueueManagerName": "QM1", "CcdtUrl": "file:///t.json", "BackoutQueueName": "A.BOQ", "User": "app", "Password": password,
		}})
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, content, 0o600))
		fromJSON, err := Load(Source{File: path})
		require.NoError(t, err)
		assert.Equal(t, password, fromJSON.Password.Reveal())
	})
}

func TestLayers(t *testing.T) {
	from := source(t, `RetryCount: "#{placeholder}"
BrowseBatchSize: 1
MaxRetriesPerSecond: 1
QueueName: OLD
AllowedQueues: [A]
Dashboard: {Listen: ":1", Password: kept}
Rules: [{Name: a, When: size > 1, Action: park}, {Name: b, Action: park}]`,
		"retrycount=3", "Rules__0__Action=Leave", "Rules__10__Name=z", "Rules__10__Action=park", "Rules__2__Name=y", "Rules__2__Action=retry",
		"RetryDelays__2=00:30:00", "RetryDelays=1m, 7")
	overlay := `IbmMQReprocessing: {RetryCount: 2, BrowseBatchSize: 2, QueueName: "", AllowedQueues: [], Dashboard.Listen: ":2", Rules: [{Name: c, Action: park}]}`
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(from.File), "boqd.Production.yaml"), []byte(overlay), 0o600))
	from.Env = "Production"

	settings := load(t, from)
	assert.Equal(t, []int{3, 2, 1}, []int{settings.RetryCount, settings.BrowseBatchSize, settings.MaxRetriesPerSecond})
	assert.Empty(t, settings.QueueName)
	assert.Empty(t, settings.AllowedQueues)
	assert.Equal(t, ":2", settings.Dashboard.Listen)
	assert.Equal(t, "kept", settings.Dashboard.Password.Reveal())
	assert.Equal(t, []Rule{{Name: "c", Action: ActionLeave}, {Name: "y", Action: ActionRetry}, {Name: "z", Action: ActionPark}}, settings.Rules)
	assert.Equal(t, []time.Duration{time.Minute, 7 * time.Second, 30 * time.Minute}, settings.RetryDelays)

	from.Environ = append(from.Environ, "BOQD_CONFIG="+from.File, "BOQD_ENV=Staging")
	assert.Equal(t, ":2", load(t, from).Dashboard.Listen, "a flag wins over its variable")
	_, err := Load(Source{Environ: from.Environ})
	assert.ErrorContains(t, err, "boqd.Staging.yaml")
}

func TestVariablesSuffice(t *testing.T) {
	settings := load(t, Source{Environ: []string{
		"XDG_STATE_HOME=/state", "IBMMQREPROCESSING_SERVICE_HOST=10.0.0.1", "OTHER__THING=1",
		"IBMMQREPROCESSING__QUEUEMANAGERNAME=QM1", "IbmMQReprocessing:Channel=C",
		"IbmMQReprocessing__ConnectionInfo=a(1), b, ::1(2)", "IbmMQReprocessing__BackoutQueueName=A.BOQ",
	}})
	assert.Equal(t, "a(1),b,::1(2)", settings.ConnectionInfo)
	assert.Equal(t, "sqlite:/state/boqd/boqd.db", settings.DatabaseURL.Reveal())
}

func TestSecretFiles(t *testing.T) {
	file := write(t, "secret", "\ufeff from file \r\n")
	password := func(from Source) string { return load(t, from).Password.Reveal() }

	assert.Equal(t, " from file ", password(source(t, "User: u\nPassword: lower", "PasswordFile="+file)))
	assert.Equal(t, "higher", password(source(t, "User: u\nPasswordFile: /absent", "Password=higher")))
	assert.Equal(t, "lower", password(source(t, "User: u\nPassword: lower", "PasswordFile=")))
	assert.Equal(t, " from file ", password(source(t, "User: u\nPasswordFile: "+file+"\nPassword: ''")))
}

func TestValuesAreCompleted(t *testing.T) {
	settings := load(t, source(t, `MaxBatchBytes: 2 MiB
MessageKeyStrategy: Body
RetryDelays: [90, 1.02:03:04.5, 5M]
Tls: {KeyRepository: /keys.p12}
AllowedQueues: [ORDERS.BOQ@QM2]
Rules: [{Name: r, When: attempts > 1, Action: RETRY, RetryCount: "0", Queue: $destq}]`))

	assert.Equal(t, ByteSize(2<<20), settings.MaxBatchBytes)
	assert.Equal(t, []string{"body"}, settings.MessageKeyStrategy)
	assert.Equal(t, []time.Duration{90 * time.Second, 26*time.Hour + 3*time.Minute + 4500*time.Millisecond, 5 * time.Minute}, settings.RetryDelays)
	assert.Equal(t, "ANY_TLS12_OR_HIGHER", settings.TLS.CipherSpec)
	rule := settings.Rules[0]
	assert.NotNil(t, rule.Condition)
	assert.Equal(t, Rule{Name: "r", When: "attempts > 1", Action: ActionRetry, RetryCount: new(0), Queue: "$DESTQ", Condition: rule.Condition}, rule)
	assert.NoError(t, settings.Validate(), "completed settings stay valid")
}

func TestUnreadableSources(t *testing.T) {
	for want, from := range map[string]Source{
		"no settings found":                    {File: write(t, "other.yaml", "Logging: {}")},
		"no settings found: give":              {File: write(t, "empty.json", "\r\n")},
		"needs --config":                       {Env: "Production"},
		"larger than the limit of 1 MiB":       {File: write(t, "large.yaml", strings.Repeat("#", maxFileBytes+1))},
		"more than the limit of 100000":        {File: write(t, "loop.yaml", "IbmMQReprocessing: &a {<<: *a}")},
		"expected settings under":              {File: write(t, "list.json", "[1]")},
		"did you mean IbmMQReprocessing?":      {File: write(t, "section.yaml", "IbmMQReprocesing: {}")},
		"two underscores":                      {Environ: []string{"IbmMQReprocessing_RetryCount=1"}},
		"line.json:3: unknown setting":         {File: write(t, "line.json", "{\n\"IbmMQReprocessing\": {\n\"Chanel\": 1}}")},
		"not valid JSON: line 1, column 14":    {File: write(t, "bare.json", `{"Password": hunter2}`)},
		"a backslash is written":               {File: write(t, "slash.json", `{"Password": "hunter2\q"}`)},
		"Password: the value is not UTF-8":     source(t, "User: u\nPassword: hunter2\xf1"),
		"PasswordFile: open /absent":           source(t, "User: u\nPasswordFile: /absent"),
		"is empty":                             source(t, "User: u\nPasswordFile: "+write(t, "empty", "\n")),
		"PasswordFile is already set, as Pass": source(t, "Password: hunter2\nPasswordFile: b"),
	} {
		_, err := Load(from)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
