package store

import (
	"context"
	"time"
)

// MemberState is the outcome for one message of a job.
type MemberState string

// The states of a member.
const (
	Pending         MemberState = "pending"
	Succeeded       MemberState = "succeeded"
	Failed          MemberState = "failed"
	MemberCancelled MemberState = "cancelled"
	InDoubt         MemberState = "in-doubt"
	Skipped         MemberState = "skipped" // a stored message that equals a record of an import
)

// Member is one message of a job or, with a Line, a record that an import refused.
type Member struct {
	MessageID   int64       `json:"message_id,omitempty"`
	Line        int         `json:"line,omitempty"`
	State       MemberState `json:"state"`
	Reason      string      `json:"reason,omitempty"`
	OrderNumber string      `json:"order_number,omitempty"`
	CameBackAt  time.Time   `json:"came_back_at,omitzero"`
}

// Place is the member's message id or line, by which a job's members are ordered.
func (m Member) Place() int64 { return max(m.MessageID, int64(m.Line)) }

// CameBackMembers is not a state, but asks Members for the messages that a replay sent and that have come back.
const CameBackMembers MemberState = "came-back"

// Members returns a job's members in one state, starting after a Place.
func (s *Store) Members(ctx context.Context, job Job, state MemberState, after int64, limit int) ([]Member, error) {
	place := "m.message_id"
	if job.Kind == Import && state == Failed {
		place = "m.line"
	}
	which := sqlf(`m.state = ?`, searchable(string(state)))
	if state == CameBackMembers {
		which = sqlf(`m.state = 'succeeded' AND m.came_back_at > 0`)
	}
	return all(ctx, s.session, sqlf(`
		SELECT coalesce(m.message_id, 0), m.line, m.state, m.reason,
			coalesce((SELECT order_number FROM message WHERE id = m.message_id), ''), m.came_back_at
		FROM job_member m WHERE m.job_id = ? AND ? AND `+place+` > ? ORDER BY `+place+` LIMIT ?`, job.ID, which, after, limit),
		func(m *Member) []any {
			return []any{&m.MessageID, &m.Line, &m.State, &m.Reason, &m.OrderNumber, scanTime(&m.CameBackAt)}
		})
}

// members is some of a job's members, all in one state.
type members struct {
	job   Job
	state MemberState
	where statement // over job_member
}

func (j Job) pending(first, last int64) members {
	return members{j, Pending, sqlf(`message_id BETWEEN ? AND ?`, first, last)}
}

func (j Job) inDoubt() members { return members{j, InDoubt, sqlf(`true`)} }

func (m members) condition() statement {
	return sqlf(`job_id = ? AND state = ? AND ?`, m.job.ID, m.state, m.where)
}

// ids is a query for the ids of their messages.
func (m members) ids() statement {
	return sqlf(`SELECT message_id FROM job_member WHERE ?`, m.condition())
}

// nextPending returns the job's first 1,000 pending members that match, or false if there is none.
func (tx *txn) nextPending(job Job, where statement) (members, bool) {
	ids := tx.ids(sqlf(`? ORDER BY message_id LIMIT ?`, members{job, Pending, where}.ids(), maxBatch))
	if len(ids) == 0 {
		return members{}, false
	}
	chunk := job.pending(ids[0], ids[len(ids)-1])
	chunk.where = chunk.where.and(`?`, where)
	return chunk, true
}

// counters names the column of job that counts the members in each state.
var counters = map[MemberState]string{Succeeded: "succeeded", Failed: "failed", MemberCancelled: "cancelled", InDoubt: "in_doubt"}

// settle gives members an outcome, counts them, and ends their job if they were its last.
// All that is one transaction, so a job's figures and state never lag behind its members.
func (tx *txn) settle(m members, outcome MemberState, reason string) int {
	switch outcome {
	case Succeeded:
		executors[m.job.Kind].apply(tx, m)
	case Failed, MemberCancelled:
		// They are free for another job again, but not for one that was confirmed before.
		tx.exec(`UPDATE message SET revision = ? WHERE id ?`, tx.revision(), amongResults(m.ids()))
	}
	settled := tx.exec(`UPDATE job_member SET state = ?, reason = ?, settled_at = ? WHERE ?`, outcome, searchable(reason), tx.now, m.condition())
	counter := counters[outcome]
	tx.exec(`UPDATE job SET `+counter+` = `+counter+` + ?, progress_at = ? WHERE id = ?`, settled, tx.now, m.job.ID)
	if m.state == InDoubt {
		tx.exec(`UPDATE job SET in_doubt = in_doubt - ? WHERE id = ?`, settled, m.job.ID)
	}
	tx.endIfDone(m.job.ID)
	return settled
}
