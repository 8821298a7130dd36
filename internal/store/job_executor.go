package store

// executor is what one kind of job takes, and what it does to a member that succeeds.
type executor struct {
	takes []State
	// byDefault is the states of a filter that names none. With nil they are those of a list.
	byDefault []State
	// only, if set, is a further condition on a message, or on its tally.
	only string
	// takesUnconfirmed is for a kind that cannot make a message be sent, or keep it from being.
	takesUnconfirmed bool
	apply            func(*txn, members)
}

var restorableStates = []State{Discarded, Expired}

var executors = map[JobKind]executor{
	Replay:  {takes: unhandledStates, byDefault: unhandledStates, apply: markReplayed},
	Discard: {takes: unhandledStates, byDefault: unhandledStates, apply: markDiscarded},
	Restore: {takes: restorableStates, byDefault: restorableStates, apply: markRestored},
	Hold:    {takes: parkedStates, only: `NOT p.held`, takesUnconfirmed: true, apply: setHeld(true)},
	Release: {takes: everyState, byDefault: everyState, only: `p.held`, takesUnconfirmed: true, apply: setHeld(false)},
}

// markReplayed starts to follow the messages again, from the destination that they were sent to.
func markReplayed(tx *txn, m members) {
	sent := tx.exec(`
		UPDATE message SET state = 'replayed', changed_at = ?, revision = ?, replay_job = ?, came_back_at = 0,
			send_order = id, history = history || ?,
			home = coalesce((SELECT destination FROM job_member m WHERE m.message_id = message.id AND m.job_id + 0 = ?), home),
			epoch = coalesce((SELECT max(epoch) FROM replay_batch WHERE job_id = ?), 0)
		WHERE id ?`,
		tx.now, tx.revision(), m.job.ID, historyText(Step{At: tx.now, Kind: StepKind(Replay), JobID: m.job.ID}), m.job.ID, m.job.ID, amongResults(m.ids()))
	tx.addTotals(totals{on(tx.now, replays): sent})
}

func markDiscarded(tx *txn, m members) {
	tx.exec(`UPDATE message SET state = 'discarded', changed_at = ?, revision = ? WHERE id ?`, tx.now, tx.revision(), amongResults(m.ids()))
}

// markRestored starts the messages' retention afresh, or old ones would expire again that night.
func markRestored(tx *txn, m members) {
	tx.exec(`UPDATE message SET state = parked_as, changed_at = ?, revision = ? WHERE id ?`, tx.now, tx.revision(), amongResults(m.ids()))
}

func setHeld(held bool) func(*txn, members) {
	return func(tx *txn, m members) {
		tx.exec(`UPDATE message SET held = ?, revision = ? WHERE id ?`, held, tx.revision(), amongResults(m.ids()))
	}
}

// suits is true of a message, or a tally, that a kind of job could take.
func suits(kind JobKind) statement {
	e := executors[kind]
	condition := sqlf(`p.state IN (?)`, valueList(e.takes))
	if e.only != "" {
		return condition.and(e.only)
	}
	return condition
}

// eligible is true of a message that suits a kind of job, and that nothing else has a claim on.
// It first asks, once, whether any message has such a claim, since the probes cost four times the rest.
func eligible(kind JobKind) statement {
	condition := suits(kind).and(`(? OR ?)`,
		none(`job WHERE finished_at = 0`), none(`job_member m WHERE m.message_id = p.id AND m.state IN ('pending', 'in-doubt')`))
	if executors[kind].takesUnconfirmed {
		return condition
	}
	return condition.and(`((SELECT min(message_id) FROM unconfirmed) IS NULL OR ?)`, confirmed)
}
