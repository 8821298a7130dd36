package mq

import (
	"bytes"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

// A receipt is a small message that a replay puts on the backout queue in the unit of work of
// its batch. Its MsgId names the batch, and its CorrelId the database that is owed an answer.
const (
	receiptFormat = "BOQDRCPT"
	receiptBody   = "This is boqd's receipt for a replay. boqd removes it; removing it by hand can send messages twice."
)

func receiptCorrelID(owner []byte) (id message.ID) {
	copy(id[copy(id[:], receiptFormat):], owner)
	return id
}

func isReceipt(d message.Descriptor) bool {
	return d.Format == receiptFormat && bytes.HasPrefix(d.CorrelID[:], []byte(receiptFormat))
}

// PutReceipt puts a batch's receipt. Call it first in the unit, which a *PutError then leaves unharmed.
func (u *Unit) PutReceipt(owner []byte, batch message.ID) (err error) {
	l := u.lock
	if l.output.id == 0 {
		if l.output, err = l.conn.open(mqi.Object{Queue: l.handle.queue}, mqi.OpenOutput); err != nil {
			return asPutError(err)
		}
	}
	receipt := message.Message{Descriptor: message.NewDescriptor(), Data: []byte(receiptBody)}
	receipt.Descriptor.Format, receipt.Descriptor.MsgID, receipt.Descriptor.CorrelID = receiptFormat, batch, receiptCorrelID(owner)
	return asPutError(l.conn.put(l.output, mqi.PutRequest{}, receipt, false))
}

// Receipts finds the owner's receipts, by batch.
func (l *Lock) Receipts(owner []byte) (map[message.ID]Ref, error) {
	receipts := map[message.ID]Ref{}
	for step := mqi.GetBrowseFirst; ; step = mqi.GetBrowseNext {
		request := mqi.GetRequest{Options: step | mqi.GetAcceptTruncated | mqi.GetNoSyncpoint, CorrelID: receiptCorrelID(owner)}
		got, found, err := l.conn.get(l.handle, request, nil)
		if !found {
			return receipts, err
		}
		if isReceipt(got.Descriptor) {
			receipts[got.Descriptor.MsgID] = Ref{got.Token, got.Length}
		}
	}
}

// RemoveReceipts takes all the owner's receipts off the queue. Their batches must be settled.
func (l *Lock) RemoveReceipts(receipts map[message.ID]Ref) error {
	return l.Unit(false, func(u *Unit) error {
		for _, ref := range receipts {
			if _, _, err := u.Take(ref); err != nil {
				return err
			}
		}
		return nil
	})
}
