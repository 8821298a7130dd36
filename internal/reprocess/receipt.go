package reprocess

import (
	"crypto/rand"

	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// attempt records a batch, puts it with its receipt, and settles it.
// If the commit is in doubt the batch stays recorded, and the next shift looks for the receipt.
func (r replay) attempt(members []store.Outgoing) attempt {
	return func(n int, async bool) (reached int, err error) {
		b := store.ReplayBatch{JobID: r.job.ID, FirstID: members[0].ID, LastID: members[n-1].ID, HasReceipt: true, QueueManager: r.session.ManagerID}
		_, _ = rand.Read(b.Receipt[:]) // never fails
		keys := make([]store.Hash, n)
		for i := range keys {
			keys[i] = members[i].KeyHash
		}
		if err := r.lease.BeginBatch(r.ctx, b, keys); err != nil {
			return n, err
		}
		r.forget(keys)
		err = r.lock.Unit(async, func(u *mq.Unit) error {
			if err := r.putReceipt(u, b, keys); err != nil {
				return err
			}
			for ; reached < n; reached++ {
				m, _ := members[reached].Message.WithoutDeadLetterHeader()
				if r.job.Options.NoExpiry {
					m.Descriptor.Expiry = message.NoExpiry
				}
				if err := u.Put(r.to, m); err != nil {
					return err
				}
			}
			return nil
		})
		switch {
		case mq.InDoubt(err):
			return reached, err
		case err != nil:
			if settleErr := r.lease.SettleBatch(r.ctx, b, store.Pending); settleErr != nil && !mq.ConnectionLost(err) {
				return reached, settleErr
			}
			return reached, err
		}
		if r.Replayed != nil {
			r.Replayed(n)
		}
		return n, r.lease.SettleBatch(r.ctx, b, store.Succeeded)
	}
}

// putReceipt goes on without one if the backout queue will not take it, having first recorded that.
func (r replay) putReceipt(u *mq.Unit, b store.ReplayBatch, keys []store.Hash) error {
	err := u.PutReceipt(r.lease.Queue.UID, b.Receipt)
	if err != nil && (!isPutError(err) || mq.OutOfResources(err)) {
		return err
	}
	if r.notice("receipts", fault.New(fault.NoReceipts, r.Settings.BackoutQueueName, err), err != nil); err == nil {
		return nil
	}
	b.HasReceipt = false
	return r.lease.BeginBatch(r.ctx, b, keys)
}

// settleBatches learns from receipts what became of interrupted batches, and then removes every receipt.
// With the lock held no unit of work is open, so a receipt that is not there was never committed.
func (s *shift) settleBatches() error {
	batches, err := s.Store.UnsettledBatches(s.ctx, s.QueueID)
	if err != nil {
		return err
	}
	receipts, err := s.lock.Receipts(s.lease.Queue.UID)
	if err != nil {
		return err
	}
	for _, b := range batches {
		outcome := store.Pending
		if _, arrived := receipts[b.Receipt]; arrived {
			outcome = store.Succeeded
		} else if !b.HasReceipt || b.QueueManager != s.session.ManagerID {
			outcome = store.InDoubt
		}
		if err := s.lease.SettleBatch(s.ctx, b, outcome); err != nil {
			return err
		}
		s.Logger.Info("interrupted replay batch settled", "job", b.JobID, "outcome", outcome)
	}
	return s.lock.RemoveReceipts(receipts)
}
