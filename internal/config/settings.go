// Package config reads boqd's settings from a file, its overlay and environment variables, and validates them.
//
// The Settings struct is the only list of settings: loading, printing and the search for a misspelt name all walk it.
package config

import (
	"os"
	"time"

	"boqd/internal/expression"
)

// Section is the top-level key, and the prefix of the variables, that holds every setting.
const Section = "IbmMQReprocessing"

// Settings are the effective settings. docs/settings.md describes each one.
type Settings struct {
	QueueManagerName                   string
	Channel                            string
	ConnectionInfo                     string
	BackoutQueueName                   string
	QueueName                          string
	User                               string
	Password                           Secret
	RetryCount                         int
	SleepDurationBetweenRetries        int // seconds
	OlderEntriesExpirationDays         int
	OlderPoisonMessagesExpirationDays  *int // nil keeps what expires, and a number deletes it
	OlderDeadLetterQueueExpirationDays *int
	BrowseBatchSize                    int
	UseKeyAsIt                         bool

	DatabaseURL          Secret `mask:"password"`
	Schedule             Schedule
	ExpirySchedule       Schedule
	MaxBatchBytes        ByteSize
	MaxQueueFillPercent  int
	MessageKeyStrategy   []string
	MessageKeyExpression string
	AllowedQueues        []string // each QUEUE or QUEUE@QMGR, in which * stands for any text
	RetryDelays          []time.Duration
	MaxRetriesPerSecond  int // 0 is no limit
	Rules                []Rule
	OutageGuard          OutageGuard
	TLS                  TLS
	CCDTURL              string `mask:"password"`
	TokenFile            string
	Webhooks             []Webhook
	Dashboard            Dashboard

	// Queues holds complete settings, not overrides: Load has laid each item over the top level.
	// Read it through EachQueue.
	Queues []Settings

	requireDurableStorage bool
	files                 []string
}

// The values of Rule.Action.
const (
	ActionRetry   = "retry"
	ActionPark    = "park"
	ActionLeave   = "leave"
	ActionDiscard = "discard"
)

// Rule decides what happens to the messages that its condition matches.
type Rule struct {
	Name                 string
	When                 string
	Action               string
	RetryCount           *int
	RetryDelays          []time.Duration
	Queue                string // QUEUE, QUEUE@QMGR, route.DeadLetterDestination or route.ReplyQueue
	KeepDeadLetterHeader bool

	// Condition is When, compiled by Validate. Nil matches every message.
	Condition *expression.Program `mapstructure:"-"`
}

// OutageGuard holds retries back while most of them fail.
type OutageGuard struct {
	Enabled   bool
	MinSample int
	Probes    int
	MaxHold   time.Duration
}

// TLS secures the connection to the queue manager.
type TLS struct {
	CipherSpec            string
	KeyRepository         string
	KeyRepositoryPassword Secret
	CertificateLabel      string
	PeerName              string
}

// Defaults returns the settings that apply where nothing is configured, given this process's environment.
func Defaults() Settings {
	return defaults(os.Environ())
}

func defaults(environ []string) Settings {
	return Settings{
		RetryCount:                 3,
		OlderEntriesExpirationDays: 1,
		BrowseBatchSize:            100,
		DatabaseURL:                defaultDatabaseURL(environ),
		Schedule:                   mustParseSchedule("@every 1m"),
		ExpirySchedule:             mustParseSchedule("0 3 * * *"),
		MaxBatchBytes:              20_000_000,
		MaxQueueFillPercent:        80,
		MessageKeyStrategy:         []string{"business-event", "body"},
		OutageGuard:                OutageGuard{MinSample: 5, Probes: 5, MaxHold: 2 * time.Hour},
		Dashboard: Dashboard{
			Listen:          "127.0.0.1:8080",
			SessionLifetime: 12 * time.Hour,
			OIDC:            OIDC{RoleClaim: "groups"},
		},
		requireDurableStorage: variable(environ, requireDurableStorageVariable) == "1",
	}
}
