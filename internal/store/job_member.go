package store

import (
	"context"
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
)

// Member is one message of a job or, with a Line, a record that an import refused.
type Member struct {
	MessageID int64       `json:"message_id,omitempty"`
	Line      int         `json:"line,omitempty"`
	State     MemberState `json:"state"`
	Reason    string      `json:"reason,omitempty"`
}

// Place is the member's message id or line, by which a job's members are ordered.
func (m Member) Place() int64 { return max(m.MessageID, int64(m.Line)) }

// Members returns a job's members in one state, starting after a Place.
func (s *Store) Members(ctx context.Context, job Job, state MemberState, after int64, limit int) ([]Member, error) {
	place := "message_id"
	if job.Kind == Import {
		place = "line"
	}
	return all(ctx, s.session, sqlf(`
		SELECT coalesce(message_id, 0), line, state, reason FROM job_member
		WHERE job_id = ? AND state = ? AND `+place+` > ? ORDER BY `+place+` LIMIT ?`, job.ID, searchable(string(state)), after, limit),
		func(m *Member) []any { return []any{&m.MessageID, &m.Line, &m.State, &m.Reason} })
}

// settleMembers gives an outcome to the job's members that are in state from and match where.
func (tx *txn) settleMembers(jobID int64, from MemberState, where statement, outcome MemberState, reason string) int {
	tx.exec(`UPDATE job SET uncounted = true, progress_at = ? WHERE id = ?`, tx.now, jobID)
	return tx.exec(`UPDATE job_member SET state = ?, reason = ?, settled_at = ? WHERE job_id = ? AND state = ? AND ?`,
		outcome, searchable(reason), tx.now, jobID, from, where)
}

// succeed applies a job's effect to the rows of the members that match, and settles those members.
func (tx *txn) succeed(jobID int64, kind JobKind, from MemberState, where statement) int {
	tx.exec(`UPDATE parked SET `+jobKinds[kind].effect+` WHERE id IN (SELECT message_id FROM job_member WHERE job_id = ? AND state = ? AND ?)`,
		jobID, from, where)
	return tx.settleMembers(jobID, from, where, Succeeded, "")
}

func between(first, last int64) statement { return sqlf(`message_id BETWEEN ? AND ?`, first, last) }
