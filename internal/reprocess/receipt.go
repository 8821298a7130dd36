package reprocess

import (
	"context"
	"crypto/rand"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// sendBatch is a unitOfWork. It records a batch, puts it with its receipt, and settles it.
// If the commit is in doubt the batch stays recorded, and the next holder of the lock looks for the receipt.
func (r *replayer) sendBatch(ctx context.Context, job *store.Job, shipments []shipment, async bool) (reached int, err error) {
	lease := r.locked.lease
	b := store.ReplayBatch{
		JobID: job.ID, FirstID: shipments[0].id, LastID: shipments[len(shipments)-1].id,
		HasReceipt: true, QueueManager: r.locked.session.ManagerID,
	}
	_, _ = rand.Read(b.Receipt[:]) // never fails
	rerouted := map[string][]int64{}
	for _, s := range shipments {
		if s.rerouted {
			rerouted[s.queue] = append(rerouted[s.queue], s.id)
		}
	}
	if err := lease.BeginBatch(ctx, b, rerouted); err != nil {
		return len(shipments), err
	}
	err = r.locked.lock.Unit(async, func(unit *mq.Unit) error {
		if err := r.putReceipt(ctx, unit, b); err != nil {
			return err
		}
		for ; reached < len(shipments); reached++ {
			if err := unit.Put(shipments[reached].to, shipments[reached].message); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case mq.InDoubt(err):
		return reached, err
	case err != nil:
		if settleErr := lease.SettleBatch(ctx, b, store.Pending); settleErr != nil && !mq.ConnectionLost(err) {
			return reached, settleErr
		}
		return reached, err
	}
	if r.worker.Replayed != nil {
		r.worker.Replayed(len(shipments))
	}
	return reached, lease.SettleBatch(ctx, b, store.Succeeded)
}

// putReceipt goes on without one if the backout queue will not take it, having first recorded that.
func (r *replayer) putReceipt(ctx context.Context, unit *mq.Unit, b store.ReplayBatch) error {
	const source = "receipts"
	err := unit.PutReceipt(r.locked.lease.Queue.UID, b.Receipt)
	if err == nil {
		r.worker.notices.set(source, nil)
		return nil
	}
	if !isPutError(err) || mq.OutOfResources(err) {
		return err
	}
	r.worker.notices.set(source, fault.New(fault.NoReceipts, r.worker.Settings.BackoutQueueName, err))
	b.HasReceipt = false
	return r.locked.lease.BeginBatch(ctx, b, nil)
}

// settleBatches learns from receipts what became of interrupted batches, and then removes every receipt.
// With the lock held no unit of work is open, so a receipt that is not there was never committed.
func (w *Worker) settleBatches(ctx context.Context, locked *lockedSession) error {
	batches, err := w.Store.UnsettledBatches(ctx, w.QueueID)
	if err != nil {
		return err
	}
	receipts, err := locked.lock.Receipts(locked.lease.Queue.UID)
	if err != nil {
		return err
	}
	for _, b := range batches {
		_, arrived := receipts[b.Receipt]
		outcome := store.Pending
		switch {
		case arrived:
			outcome = store.Succeeded
		case !b.HasReceipt || b.QueueManager != locked.session.ManagerID:
			outcome = store.InDoubt
		}
		if err := locked.lease.SettleBatch(ctx, b, outcome); err != nil {
			return err
		}
		w.Logger.Info("interrupted replay batch settled", "job", b.JobID, "outcome", outcome)
	}
	return locked.lock.RemoveReceipts(receipts)
}
