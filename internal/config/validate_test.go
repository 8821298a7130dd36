package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	webhookSecret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz"
	passwordHash  = "$2a$04$0123456789012345678901uABCDEFGHIJKLMNOPQRSTUVWXYZabcd"
)

func requireMistake(t *testing.T, from Source, want string) {
	t.Helper()
	_, err := Load(from)
	require.ErrorContains(t, err, want)
	assert.NotContains(t, err.Error(), "\n")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestMistakesInVariablesNameTheSetting(t *testing.T) {
	for assignments, want := range map[string]string{
		"QueueManagerName=":                   "QueueManagerName is required",
		"Channel=":                            "Channel is required",
		"ConnectionInfo=":                     "ConnectionInfo is required",
		"BackoutQueueName=":                   "BackoutQueueName is required",
		"RetryCont=1":                         `variable IbmMQReprocessing__RetryCont: unknown setting "RetryCont"; did you mean RetryCount?`,
		"SleepDuration=1":                     "did you mean SleepDurationBetweenRetries?",
		"UseKeyAsIs=true":                     "did you mean UseKeyAsIt?",
		"Rules__0__Condition=x":               "unknown setting",
		"Rules__first__Name=x":                "Rules is a list",
		"Dashboard=:8080":                     "Dashboard takes settings such as Dashboard.Listen",
		"RetryCount=-1":                       "RetryCount must be at least 0, not -1",
		"RetryCount=1.5":                      `RetryCount: "1.5" is not a whole number`,
		"RetryCount=99999999999999999999":     "RetryCount: 99999999999999999999 is out of range",
		"OlderEntriesExpirationDays=200000":   "OlderEntriesExpirationDays must be at most",
		"BrowseBatchSize=0":                   "BrowseBatchSize must be at least 1",
		"MaxQueueFillPercent=101":             "MaxQueueFillPercent must be at most 100",
		"MaxBatchBytes=1,5MB":                 "MaxBatchBytes: \"1,5MB\" is not a size",
		"MaxBatchBytes=9TB":                   "MaxBatchBytes: 9TB is out of range",
		"UseKeyAsIt=maybe":                    "UseKeyAsIt: \"maybe\" is not true or false",
		"RetryDelays=1m,-1s":                  "RetryDelays[1] must be at least 0s",
		"RetryDelays=05:00":                   "RetryDelays[0]: \"05:00\" is not a duration",
		"Schedule=often":                      "Schedule: \"often\" is not a schedule",
		"ConnectionInfo=a(1),mq:1414":         "ConnectionInfo: MQ does not take host:port; write mq(1414)",
		"ConnectionInfo=mq(70000)":            "from 1 to 65535",
		"ConnectionInfo=mq(1414":              "is not host(port)",
		"Channel=" + strings.Repeat("C", 21):  "Channel is longer than MQ's limit of 20",
		"QueueName=ORDERS-REQ":                "QueueName: \"ORDERS-REQ\" is not an MQ name",
		"QueueName=ORDERS.BOQ":                "QueueName must differ from BackoutQueueName",
		"BackoutQueueName=ORDERS.DLQ":         "QueueName is required, since",
		"AllowedQueues=A,ORDERS.BOQ@QM1":      "AllowedQueues[1] must differ",
		"AllowedQueues=A@":                    "AllowedQueues[0]'s queue manager is required",
		"Password=hunter2":                    "User is required with Password",
		"User=u TokenFile=/t":                 "TokenFile conflicts with User",
		"CcdtUrl=file:///t":                   "CcdtUrl conflicts with Channel",
		"DatabaseUrl=password=hunter2":        "DatabaseUrl must be postgres://",
		"DatabaseUrl=postgres://u:hunter2/@h": "DatabaseUrl is not a valid URL",
		"DatabaseUrl=sqlite::memory:":         "DatabaseUrl must name a file",
		"DatabaseUrl=sqlite:~/boqd.db":        "DatabaseUrl does not expand ~",
		"MessageKeyStrategy=bdy":              "MessageKeyStrategy",
		"MessageKeyStrategy=expression":       "MessageKeyExpression",
		"Dashboard__Listen=8080":              "Dashboard.Listen",

		"CcdtUrl=file:///t Channel= ConnectionInfo= Tls__CipherSpec=ANY": "CcdtUrl conflicts with Tls.CipherSpec",
	} {
		t.Run(assignments, func(t *testing.T) { requireMistake(t, source(t, "", strings.Fields(assignments)...), want) })
	}
}

func TestMistakesInFilesNameTheSetting(t *testing.T) {
	for _, mistake := range []struct{ lines, want string }{
		{"Dashboard: {Listn: x}", `boqd.yaml:6: unknown setting "Dashboard.Listn"; did you mean Dashboard.Listen?`},
		{"RetryCount: 1\nretrycount: 2", "RetryCount is already set"},
		{"RetryCount: [1]", "RetryCount is not a list"},
		{"Password: {hunter2}", "Password takes a single value"},
		{"Password: !hunter2", "Password starts with !"},
		{"Rules: [{Action: park}]", "Rules[0].Name is required"},
		{"Rules: [{Name: a, Action: park}, {Name: A, Action: park}]", `Rules[1].Name: the name "A" is already in use`},
		{"Rules: [{Name: a, Action: drop}]", `Rules[0] "a": Action must be one of`},
		{"Rules: [{Name: a, Action: park, When: size > > 1}]", `Rules[0] "a": in When: line 1, column 8`},
		{"Rules: [{Name: a, Action: park, RetryCount: 0}]", "RetryCount applies only to the action retry"},
		{"Rules: [{Name: a, Action: retry, RetryCount: -1}]", `"a": RetryCount must be at least 0`},
		{"Rules: [{Name: a, Action: retry, Queue: ORDERS.BOQ}]", "Queue must differ from BackoutQueueName"},
		{"Rules: [{Name: a, Action: retry, Queue: $REPLYQ}]", "AllowedQueues is required with Queue $REPLYQ"},
		{"Rules: [{Name: a, Action: retry, Queue: $OTHER}]", "Queue must be a queue"},
		{"Webhooks: [{Url: hunter2}]", "Webhooks[0].Url must be an http"},
		{"Webhooks: [{Url: 'https://h'}]", "Webhooks[0].Secret must be whsec_"},
		{"Webhooks: [{Url: 'https://h', Format: slack}, {Url: 'https://h', Format: irc}]", "Webhooks[1].Format must be one of [json slack teams]"},
		{"Webhooks: [{Url: 'https://h', Format: slack, Queues: [A, 'B C']}]", "Webhooks[0].Queues[1]: \"B C\" is not an MQ name"},
		{"Webhooks: [{Url: 'https://h', Format: teams, Queues: [A@]}]", "Webhooks[0].Queues[0]'s queue manager"},
		{"Webhooks: [{Url: 'https://h', Secret: hunter2}]", "Webhooks[0].Secret must be whsec_"},
		{"Webhooks: [{Url: 'https://h', Secret: " + webhookSecret + ", Events: parked}]", "Webhooks[0].Events[0] must be one of"},
		{"Dashboard: {Tls: {KeyFile: k}}", "Dashboard.Tls.CertificateFile is required"},
		{"Dashboard: {PublicUrl: 'https://h/dashboard'}", "Dashboard.PublicUrl is the address that comes before"},
		{"Dashboard: {PublicUrl: 'https://h//x'}", "Dashboard.PublicUrl takes only"},
		{"Dashboard: {TrustedProxies: proxy}", "Dashboard.TrustedProxies[0]"},
		{"Dashboard: {Users: [{Name: a, PasswordHash: hunter2}]}", "Dashboard.Users[0].PasswordHash must be a bcrypt hash"},
		{"Dashboard: {Users: [{Name: a, PasswordHash: " + passwordHash + ", Role: root}]}", "Dashboard.Users[0].Role must be one of"},
		{"Dashboard: {Password: p, Users: [{Name: Admin, PasswordHash: " + passwordHash + "}]}", "already in use"},
		{"Dashboard: {Tokens: [{Name: a, Token: hunter2}]}", "Dashboard.Tokens[0].Token must be 16"},
		{"Dashboard: {Oidc: {ClientId: c}}", "Dashboard.Oidc.Issuer"},
		{"Dashboard: {Oidc: {Issuer: 'https://i'}}", "Dashboard.PublicUrl is required"},
		{"Dashboard: {PublicUrl: 'https://h', Oidc: {Issuer: 'https://i', ClientId: c}}", "nobody could sign in"},
	} {
		t.Run(mistake.want, func(t *testing.T) { requireMistake(t, source(t, mistake.lines), mistake.want) })
	}
}
