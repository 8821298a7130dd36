package config

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// estate is source for a file with no BackoutQueueName at its top level.
func estate(t *testing.T, lines string, variables ...string) Source {
	t.Helper()
	return source(t, lines, append(variables, "BackoutQueueName=")...)
}

func TestWithoutQueuesThereIsOneQueue(t *testing.T) {
	settings := load(t, source(t, "Queues: []"))
	assert.Equal(t, []Settings{settings}, settings.EachQueue())
}

func TestEachQueueIsComplete(t *testing.T) {
	settings := load(t, estate(t, `DatabaseUrl: sqlite:/data/boqd.db
Dashboard: {Password: open-sesame}
Rules: [{Name: large, When: size > 10, Action: PARK}]
Queues: [{BackoutQueueName: B.BOQ}, {BackoutQueueName: A.BOQ}, {BackoutQueueName: A.BOQ, QueueManagerName: QM2}]`))
	assert.Equal(t, []string{"B.BOQ@QM1", "A.BOQ@QM1", "A.BOQ@QM2"}, settings.QueueNames())
	queues := settings.EachQueue()
	for _, queue := range queues {
		assert.Empty(t, queue.Queues)
		assert.Equal(t, Secret("sqlite:/data/boqd.db"), queue.DatabaseURL)
		assert.True(t, queue.Dashboard.HasLogin())
		assert.Equal(t, ActionPark, queue.Rules[0].Action)
		assert.NotNil(t, queue.Rules[0].Condition)
	}
}

func TestHundredsOfItemsMayRepeatRulesWhichAreCompiledOnce(t *testing.T) {
	var rules []string
	for i := range 30 {
		rules = append(rules, fmt.Sprintf("{Name: r%d, When: size > %[1]d, Action: park}", i))
	}
	lines := "Rules: &shared [" + strings.Join(rules, ", ") + "]\nQueues:"
	for i := range 200 {
		lines += fmt.Sprintf("\n- {BackoutQueueName: Q%d.BOQ, Rules: *shared}", i)
	}
	queues := load(t, estate(t, lines)).EachQueue()
	require.Len(t, queues, 200)
	assert.Equal(t, "Q10.BOQ", queues[10].BackoutQueueName)
	require.NotNil(t, queues[0].Rules[29].Condition)
	assert.Same(t, queues[0].Rules[29].Condition, queues[199].Rules[29].Condition)
}

func TestMistakesInQueuesNameTheItemAndTheSetting(t *testing.T) {
	const rule = "Rules: [{Name: a, Action: retry, Queue: A.BOQ@QM1}]"
	const tls = ", Tls: {KeyRepository: a.p12}}, {BackoutQueueName: C.BOQ, Tls: "
	for second, want := range map[string]string{
		"{BackoutQueueName: A.BOQ}":                                      "Queues[1] A.BOQ: BackoutQueueName: A.BOQ@QM1 is already listed, as Queues[0]",
		"{BackoutQueueName: B.BOQ, QueueName: A.BOQ}":                    "Queues[1] B.BOQ: QueueName: retries would go to A.BOQ@QM1, which is the BackoutQueueName of Queues[0]",
		"{BackoutQueueName: B.BOQ, QueueManagerName: QM2, " + rule + "}": "Queues[1] B.BOQ: Rules[0].Queue: retries would go to A.BOQ@QM1",
		"{BackoutQueueName: A.REQ, QueueName: X}":                        "Queues[0] A.BOQ: QueueName, which is unset and so derived: retries would go to A.REQ@QM1",
		"{BackoutQueueName: A, QueueName: X}":                            "Queues[0] A.BOQ: QueueName, which is unset and so derived: retries would go to A@QM1",
		"{}":                                                             "Queues[1]: BackoutQueueName is required",
		"{RetryCount: 1}":                                                "Queues[1]: BackoutQueueName is required",
		"B.BOQ":                                                          "Queues[1] takes settings, not a single value; write BackoutQueueName: B.BOQ",
		"{BackoutQueueName: DLQ}":                                        "Queues[1] DLQ: QueueName is required",
		"{BackoutQueueName: B.BOQ, RetryCuont: 1}":                       `unknown setting "Queues[1].RetryCuont"; did you mean Queues[1].RetryCount?`,
		"{BackoutQueueName: B.BOQ, RetryCount: many}":                    `Queues[1].RetryCount: "many" is not a whole number`,
		"{BackoutQueueName: B.BOQ, RetryCount: -1}":                      "Queues[1] B.BOQ: RetryCount must be at least 0",
		"{BackoutQueueName: B.BOQ, PasswordFile: /no/such/file}":         "Queues[1].PasswordFile: open /no/such/file",
		"{BackoutQueueName: B.BOQ, User: u, TokenFile: t}":               "Queues[1] B.BOQ: TokenFile conflicts with User",
		"{BackoutQueueName: B.BOQ, DatabaseUrlFile: x}":                  "Queues[1].DatabaseUrlFile: this setting is for the whole process",
		"{BackoutQueueName: B.BOQ, Dashboard: {Listen: ':1'}}":           "Queues[1].Dashboard: this setting is for the whole process",
		"{BackoutQueueName: B.BOQ, webhooks: []}":                        "Queues[1].webhooks: this setting is for the whole process",
		"{BackoutQueueName: B.BOQ, Queues: []}":                          "Queues[1].Queues: this setting is for the whole process",
		"{BackoutQueueName: B.BOQ" + tls + "{KeyRepository: b.p12}}":     "Queues[2] C.BOQ: Tls.KeyRepository differs from that of Queues[1] B.BOQ, and MQ opens one",
		"{BackoutQueueName: B.BOQ" + tls + "{PeerName: CN=x}}":           "Queues[2] C.BOQ: Tls.KeyRepository differs",

		"{BackoutQueueName: B.BOQ" + tls + "{KeyRepository: a.p12, KeyRepositoryPassword: hunter2}}": "Queues[2] C.BOQ: Tls.KeyRepositoryPassword differs",
	} {
		_, err := Load(estate(t, "Queues: [{BackoutQueueName: A.BOQ}, "+second+"]"))
		if assert.ErrorContains(t, err, want, second) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestOneQueuesNamesAreRefusedAtTheTopLevel(t *testing.T) {
	_, err := Load(source(t, "Queues: [{BackoutQueueName: A.BOQ}]"))
	assert.ErrorContains(t, err, "BackoutQueueName conflicts with Queues")
	_, err = Load(estate(t, "QueueName: A.REQ\nQueues: [{BackoutQueueName: A.BOQ}]"))
	assert.ErrorContains(t, err, "QueueName conflicts with Queues")
}

func TestQueuesThatOnlyLookLikeAConflict(t *testing.T) {
	load(t, estate(t, `Queues:
- {BackoutQueueName: A.BOQ, QueueName: A.IN}
- {BackoutQueueName: A.REQ, QueueName: X, Tls: {KeyRepository: a.p12, CertificateLabel: one}}
- {BackoutQueueName: B.BOQ, QueueManagerName: QM2, QueueName: A.BOQ, Tls: {KeyRepository: a.p12, CertificateLabel: two}}`))
}

func TestQueuesFromOverlaysAndVariables(t *testing.T) {
	from := estate(t, "Queues: [{BackoutQueueName: A.BOQ, RetryCount: 1}, {BackoutQueueName: B.BOQ, RetryCount: 1}]",
		"Queues__1__RetryCount=7", "queues__10__backoutqueuename=C.BOQ", "RetryCount=4")
	counts := func() (found []string) {
		for _, queue := range load(t, from).EachQueue() {
			found = append(found, fmt.Sprint(queue.BackoutQueueName, "=", queue.RetryCount))
		}
		return found
	}
	assert.Equal(t, []string{"A.BOQ=1", "B.BOQ=7", "C.BOQ=4"}, counts())

	from.Env = "Test"
	overlay := Section + ": {Queues: [{BackoutQueueName: X.BOQ}, {BackoutQueueName: Y.BOQ}]}"
	require.NoError(t, os.WriteFile(strings.Replace(from.File, ".yaml", ".Test.yaml", 1), []byte(overlay), 0o600))
	assert.Equal(t, []string{"X.BOQ=4", "Y.BOQ=7", "C.BOQ=4"}, counts())
}

func TestFilesAreAllThatWasRead(t *testing.T) {
	shared := write(t, "shared", "one")
	link := shared + ".link"
	require.NoError(t, os.Symlink(write(t, "own", "two"), link))
	from := estate(t, fmt.Sprintf(`User: app
PasswordFile: %s
Dashboard: {PasswordFile: %[1]s}
Queues: [{BackoutQueueName: A.BOQ}, {BackoutQueueName: B.BOQ, PasswordFile: %s}]`, shared, link))
	from.Env = "Test"
	overlay := strings.Replace(from.File, ".yaml", ".Test.yaml", 1)
	require.NoError(t, os.WriteFile(overlay, nil, 0o600))

	settings, err := Load(from)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{from.File, overlay, shared, link}, settings.Files())
	assert.Equal(t, Secret("two"), settings.EachQueue()[1].Password)
}

func TestQueuesArePrintedAsWhatDiffersMaskedAndLoadAgain(t *testing.T) {
	const lines = `User: app
RetryDelays: [1m]
Queues:
- {BackoutQueueName: A.BOQ}
- {BackoutQueueName: B.BOQ, RetryDelays: [], User: "", OutageGuard: {Probes: 2}}`
	settings := load(t, estate(t, lines))
	printed, err := json.Marshal(settings)
	require.NoError(t, err)
	assert.Contains(t, string(printed),
		`"Queues":[{"BackoutQueueName":"A.BOQ"},{"BackoutQueueName":"B.BOQ","User":"","RetryDelays":[],"OutageGuard":{"Probes":2}}]`)
	again := load(t, Source{File: write(t, "printed.json", fmt.Sprintf(`{%q: %s}`, Section, printed))})
	assert.Empty(t, Changed(settings.EachQueue()[1], again.EachQueue()[1]))

	secret := load(t, estate(t, lines, "Queues__0__Password=hunter2"))
	assert.Contains(t, secret.Entries(), Entry{"Queues[0].Password", masked})
	assert.NotContains(t, fmt.Sprintf("%v %+v", secret.Entries(), secret), "hunter2")
}

func TestOneQueue(t *testing.T) {
	settings := load(t, estate(t, "Queues: [{BackoutQueueName: A.BOQ}, {BackoutQueueName: STOCK.BOQ}, {BackoutQueueName: A.BOQ, QueueManagerName: QM2}]"))
	for name, want := range map[string]string{"STOCK.BOQ": "STOCK.BOQ@QM1", "A.BOQ@QM2": "A.BOQ@QM2"} {
		queue, err := settings.OneQueue(name)
		require.NoError(t, err)
		assert.Equal(t, want, queue.FullQueueName())
	}
	for name, want := range map[string]string{
		"":          "choose one with --queue: A.BOQ@QM1, STOCK.BOQ@QM1, A.BOQ@QM2",
		"A.BOQ":     "one of A.BOQ@QM1, A.BOQ@QM2",
		"stock.boq": "did you mean STOCK.BOQ@QM1?",
	} {
		_, err := settings.OneQueue(name)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, "a, b, c, d, e and 2 more", SomeNames(strings.Fields("a b c d e f g")))
}
