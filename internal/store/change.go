package store

import (
	"errors"
	"slices"
	"time"

	"boqd/internal/message"
)

// Change is a message's record as it is to be written.
type Change struct {
	Record
	Facts
	// Earlier is the stored record that it replaces, or nil for a new message.
	Earlier   *Record
	Detail    string
	Home      string
	SendOrder int64
	Steps     []Step // to add to its history
	// Message is the message itself. Its data is stored only if it is being parked.
	Message message.Message

	editedFrom int64
}

func (c *Change) parkedAs() State {
	switch {
	case !c.State.IsParked():
		return ""
	case c.State == Poison:
		return Poison
	}
	return DeadLetter
}

// save writes records, and the data of those that are being parked.
func (tx *txn) save(changes []*Change, epoch int64) {
	for chunk := range slices.Chunk(changes, maxChanges) {
		if fresh := only(chunk, func(c *Change) bool { return c.Earlier == nil }); len(fresh) > 0 {
			tx.exec(`?`, tx.recordBatch(fresh, epoch).insertInto("message"))
		}
		if known := only(chunk, func(c *Change) bool { return c.Earlier != nil }); len(known) > 0 {
			tx.continueRecords(known, epoch)
		}
		if parked := only(chunk, func(c *Change) bool { return c.State.IsParked() }); len(parked) > 0 {
			tx.saveData(parked)
		}
	}
}

// maxChanges keeps a batch of records under SQLite's limit of 32,766 parameters.
const maxChanges = 500

// continueRecords rewrites records. One that expiry has deleted since it was read is written anew.
func (tx *txn) continueRecords(changes []*Change, epoch int64) {
	records := tx.recordBatch(changes, epoch)
	keptOrMerged := []string{"id", "queue_id", "first_seen_at", "edited_from", "parked_as", "listed_at", "history"}
	replaced := slices.DeleteFunc(slices.Clone(records), func(c column) bool { return slices.Contains(keptOrMerged, c.name) })
	written := tx.exec(`? ON CONFLICT (id) DO UPDATE SET `+replaced.list("# = excluded.#")+`,
		parked_as = CASE WHEN excluded.parked_as = '' THEN message.parked_as ELSE excluded.parked_as END,
		listed_at = CASE WHEN excluded.parked_as = '' THEN message.listed_at ELSE excluded.listed_at END,
		first_msg_id = CASE WHEN length(message.first_msg_id) = 0 AND message.msg_id <> excluded.msg_id
			THEN message.msg_id ELSE message.first_msg_id END,
		history = message.history || excluded.history,
		replay_job = 0
		WHERE message.followed`, records.insertInto("message"))
	if written < len(changes) {
		// Writing on would put one message's data over the only copy of another.
		tx.fail(errors.New("a message was taken for one that is parked"))
	}
	tx.noteReplaysThatCameBack(changes)
}

func (tx *txn) recordBatch(changes []*Change, epoch int64) batch {
	return batch{
		numbers("id", changes, func(c *Change) int64 { return c.ID }),
		numbers("queue_id", changes, func(*Change) int64 { return tx.queueID }),
		texts("state", changes, func(c *Change) State { return c.State }),
		texts("parked_as", changes, (*Change).parkedAs),
		hashes("key_hash", changes, func(c *Change) Hash { return c.KeyHash }),
		texts("key", changes, func(c *Change) string { return c.Key }),
		texts("order_number", changes, func(c *Change) string { return c.OrderNumber }),
		texts("type", changes, func(c *Change) string { return c.Type }),
		texts("application", changes, func(c *Change) string { return c.Application }),
		blobs("msg_id", changes, func(c *Change) []byte { return c.MsgID }),
		blobs("correl_id", changes, func(c *Change) []byte { return c.CorrelID }),
		numbers("size", changes, func(c *Change) int { return c.Size }),
		blobs("sha256", changes, func(c *Change) []byte { return c.SHA256 }),
		hashes("body_hash", changes, func(c *Change) Hash { return c.BodyHash }),
		numbers("expiry", changes, func(c *Change) int32 { return c.Message.Descriptor.Expiry }),
		texts("reason", changes, func(c *Change) string { return searchable(c.Reason) }),
		texts("detail", changes, func(c *Change) string { return searchable(c.Detail) }),
		texts("rule", changes, func(c *Change) string { return c.Rule }),
		numbers("attempts", changes, func(c *Change) int { return c.Attempts }),
		texts("retry_times", changes, func(c *Change) string { return timesText(c.RetryTimes) }),
		times("first_seen_at", changes, func(c *Change) time.Time { return c.FirstSeenAt }),
		times("listed_at", changes, (*Change).listedAt),
		times("changed_at", changes, func(c *Change) time.Time { return c.ChangedAt }),
		times("retried_at", changes, func(c *Change) time.Time { return c.RetriedAt() }),
		times("due_at", changes, func(c *Change) time.Time { return c.DueAt }),
		times("came_back_at", changes, func(c *Change) time.Time { return c.CameBackAt }),
		numbers("edited_from", changes, func(c *Change) int64 { return c.editedFrom }),
		texts("home", changes, func(c *Change) string { return c.Home }),
		texts("addressed_to", changes, func(c *Change) string { return c.AddressedTo }),
		blobs("token", changes, (*Change).waitingToken),
		numbers("fingerprint", changes, func(c *Change) int64 { return c.Fingerprint }),
		numbers("epoch", changes, func(*Change) int64 { return epoch }),
		numbers("send_order", changes, func(c *Change) int64 { return c.SendOrder }),
		numbers("revision", changes, func(*Change) int64 { return tx.revision() }),
		texts("history", changes, func(c *Change) string { return historyText(c.Steps...) }),
	}
}

func (c *Change) listedAt() time.Time {
	if c.State.IsParked() {
		return c.ChangedAt
	}
	return c.FirstSeenAt
}

func (c *Change) waitingToken() []byte {
	if c.State != Waiting {
		return nil
	}
	return c.Token[:]
}

// noteReplaysThatCameBack tells each replay job which of its messages are back, also after it has ended.
func (tx *txn) noteReplaysThatCameBack(changes []*Change) {
	byJob := map[int64][]int64{}
	for _, c := range changes {
		if job := c.Earlier.ReplayJob; job != 0 {
			byJob[job] = append(byJob[job], c.ID)
		}
	}
	for job, ids := range byJob {
		returned := tx.exec(`UPDATE job_member SET came_back_at = ? WHERE job_id = ? AND state = 'succeeded' AND message_id ?`,
			tx.now, job, amongIDs(ids))
		tx.exec(`UPDATE job SET came_back = came_back + ? WHERE id = ?`, returned, job)
	}
}

func only[Item any](items []Item, wanted func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !wanted(item) })
}
