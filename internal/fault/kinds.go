package fault

// Kind names a class of fault that has one remedy.
type Kind string

// The kinds of fault.
const (
	DatabaseDown               Kind = "database-down"
	DatabaseFull               Kind = "database-full"
	DatabaseReplaced           Kind = "database-replaced"
	Internal                   Kind = "internal"
	SettingsRefused            Kind = "settings-refused"
	RestartNeeded              Kind = "restart-needed"
	TrialUnread                Kind = "trial-unread"
	Unreachable                Kind = "unreachable"
	CredentialsRefused         Kind = "credentials-refused"
	ConnectionSettings         Kind = "connection-settings"
	TLS                        Kind = "tls"
	TokenUnreadable            Kind = "token-unreadable"
	SplitConnections           Kind = "split-connections"
	Hung                       Kind = "hung"
	Resources                  Kind = "resources"
	QueueMissing               Kind = "queue-missing"
	RequestQueueUnknown        Kind = "request-queue-unknown"
	RequestQueueIsBackoutQueue Kind = "request-queue-is-backout-queue"
	Forbidden                  Kind = "forbidden"
	QueueFull                  Kind = "queue-full"
	FillLimit                  Kind = "fill-limit"
	PutInhibited               Kind = "put-inhibited"
	GetInhibited               Kind = "get-inhibited"
	InUse                      Kind = "in-use"
	QueueUnusable              Kind = "queue-unusable"
	MessageUnreadable          Kind = "message-unreadable"
	MessageUnstorable          Kind = "message-unstorable"
	ContextNotKept             Kind = "context-not-kept"
	NoReceipts                 Kind = "no-receipts"
)

// Wordings has the English for every kind.
var Wordings = map[Kind]Wording{
	DatabaseDown: {
		"The database cannot be used.",
		"Check that it is running and that DatabaseUrl is right. Messages stay on the backout queue meanwhile.",
	},
	DatabaseFull: {
		"The database's disk is full.",
		"Free some space or enlarge the volume. Messages stay on the backout queue meanwhile.",
	},
	DatabaseReplaced: {
		"The database file {} was deleted or replaced while boqd had it open.",
		"Messages stay on the backout queue. Stop boqd, put the right file in place, and start it again.",
	},
	Internal: {
		"boqd met an error that it does not expect.",
		"Messages stay where they are, and boqd tries again. If it lasts, report it with the log.",
	},
	SettingsRefused: {
		"The changed settings cannot be used, so the earlier ones stay in force.",
		"Mend the file. boqd reads it again by itself, but would not start with it as it is.",
	},
	RestartNeeded: {
		"A change to {} is not in force yet.",
		"Restart boqd to apply it. The other changes have been applied.",
	},
	TrialUnread: {
		"The trial messages are still on {}.",
		"Check that its consumer is running. The rest are sent once these have been read and have stayed away.",
	},
	Unreachable: {
		"Queue manager {} cannot be reached.",
		"Check that it and its listener are running, and that ConnectionInfo is right. boqd reconnects by itself.",
	},
	CredentialsRefused: {
		"Queue manager {} refused boqd's credentials.",
		"Check User and Password or TokenFile, and the channel's CHLAUTH rules. boqd tries every 5 minutes, so as not to lock the account.",
	},
	ConnectionSettings: {
		"The connection settings for {} are not accepted.",
		"Check QueueManagerName, Channel and CcdtUrl against the queue manager's definitions.",
	},
	TLS: {
		"The TLS connection to {} cannot be set up.",
		"Check the key repository, its password and certificates, and that Tls.CipherSpec matches the channel's SSLCIPH.",
	},
	TokenUnreadable: {
		"The token file {} cannot be read.",
		"Check that TokenFile names a readable file that holds the token.",
	},
	SplitConnections: {
		"boqd's two connections reached different queue managers named {}.",
		"List in ConnectionInfo only the addresses of one queue manager.",
	},
	Hung: {
		"A call to queue manager {} has not returned.",
		"Restart boqd, and check the network path and the channel's HBINT.",
	},
	Resources: {
		"Queue manager {} is short of log space or other resources.",
		"See its error log. boqd tries again at the next pass.",
	},
	QueueMissing: {
		"Queue {} does not exist.",
		"Define it, or correct its name in the settings.",
	},
	RequestQueueUnknown: {
		"The request queue of {} cannot be derived: neither or both of its usual names exist.",
		"Set QueueName.",
	},
	RequestQueueIsBackoutQueue: {
		"Queue {} is an alias of the backout queue.",
		"Set QueueName to the queue that the consumer reads.",
	},
	Forbidden: {
		"boqd's user is not authorised for queue {}.",
		"Run boqd check for the missing authority and the command that grants it.",
	},
	QueueFull: {
		"Queue {} is full.",
		"Check that its consumer is running. Messages wait on the backout queue until there is room.",
	},
	FillLimit: {
		"Queue {} has reached MaxQueueFillPercent.",
		"Check that its consumer is running. Messages wait on the backout queue until there is room.",
	},
	PutInhibited: {
		"Queue {} is put-inhibited.",
		"When it may take messages again, run: ALTER QLOCAL({}) PUT(ENABLED)",
	},
	GetInhibited: {
		"Queue {} is get-inhibited.",
		"When it may be read again, run: ALTER QLOCAL({}) GET(ENABLED)",
	},
	InUse: {
		"Another program has queue {} open for input.",
		"Find it with DISPLAY QSTATUS({}) TYPE(HANDLE) ALL. The handle of a boqd that died is freed once the channel's heartbeat fails.",
	},
	QueueUnusable: {
		"Queue {} cannot be used.",
		"Look up the MQ reason code, and see the queue manager's error log.",
	},
	MessageUnreadable: {
		"A message on {} cannot be read, and stays there.",
		"It is most likely larger than the channel's MAXMSGL: raise that. Other messages are not affected.",
	},
	MessageUnstorable: {
		"The database refuses a message from {}, which stays on the queue.",
		"See the database's error. Other messages are not affected.",
	},
	ContextNotKept: {
		"Messages put on {} get boqd's context, not their sender's.",
		"To keep the sender's user, application and put time, grant boqd's user passall and setall on the queue, and setall on the queue manager.",
	},
	NoReceipts: {
		"Replays cannot put their receipts on {}.",
		"Grant put authority on it and keep it from filling. Until then an interrupted batch is left in doubt for an operator to decide.",
	},
}
