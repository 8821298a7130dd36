package store

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"boqd/internal/key"
	"boqd/internal/message"
)

// Longer text is cut for display and search. Keys are compared by hash, so cutting joins none.
const (
	maxKeyText = 1024
	maxName    = 200
	maxDetail  = 1000
)

// Facts are what lists show of a message and find it by.
type Facts struct {
	KeyHash     Hash   `json:"-"`
	BodyHash    Hash   `json:"-"`
	Key         string `json:"key"`
	OrderNumber string `json:"order_number"`
	Type        string `json:"type"`
	Application string `json:"application"`
	MsgID       Hex    `json:"msg_id"`
	CorrelID    Hex    `json:"correl_id"`
	Size        int    `json:"size"`
	SHA256      Hex    `json:"sha256"`
}

// Describer gathers a message's facts under one queue's key settings.
type Describer struct {
	keys       *key.Deriver
	useKeyAsIt bool
}

// Describer follows the profile's key settings or, if it is not nil, the custom generator.
func (p Profile) Describer(custom key.Generator) (Describer, error) {
	keys, err := key.New(p.KeyStrategy, p.KeyExpression, custom)
	return Describer{keys, p.UseKeyAsIt}, err
}

// Description is a message read once: its content, facts, and what stands in the way of a key.
type Description struct {
	Facts
	Content   *message.Content
	KeyText   string // readable, whatever UseKeyAsIt says
	HeaderErr error
	KeyErr    error
}

// Describe reads any message, however damaged.
func (d Describer) Describe(m message.Message) Description {
	content, headerErr := message.Parse(m)
	outline, bodyHash := content.Outline(), content.BodyHash()
	dataHash := bodyHash
	if len(content.Body) != len(m.Data) {
		dataHash = sha256.Sum256(m.Data)
	}
	described := Description{Content: content, HeaderErr: headerErr, KeyErr: headerErr, Facts: Facts{
		BodyHash:    bodyHash,
		OrderNumber: message.Printable(outline.OrderNumber, maxName),
		Type:        message.Printable(outline.Type, maxName),
		Application: message.Printable(m.Descriptor.PutApplName, maxName),
		MsgID:       idBytes(m.Descriptor.MsgID),
		CorrelID:    idBytes(m.Descriptor.CorrelID),
		Size:        len(m.Data),
		SHA256:      dataHash[:],
	}}
	if headerErr != nil {
		return described
	}
	derived, err := d.keys.Derive(content)
	if described.KeyErr = err; err != nil {
		return described
	}
	described.KeyHash, described.Key = derived.Hash, hex.EncodeToString(derived.Hash[:])
	if described.KeyText = message.Printable(derived.Text, maxKeyText); d.useKeyAsIt {
		described.Key = described.KeyText
	}
	return described
}

func idBytes(id message.ID) Hex {
	if id.IsZero() {
		return nil
	}
	return id[:]
}

// Budget is what a key has spent.
type Budget struct {
	Attempts    int         `json:"attempts"`
	FirstSeenAt time.Time   `json:"first_seen_at,omitzero"`
	RetryTimes  []time.Time `json:"retry_times,omitempty"` // the latest ones, oldest first
}

// summaryColumns are common to entries and parked rows.
const summaryColumns = `p.key_hash, p.key, p.order_number, p.type, p.application, p.msg_id, p.correl_id, p.size, p.sha256,
	p.attempts, p.first_seen_at, p.retry_times`

func summaryFields(f *Facts, b *Budget) []any {
	return []any{
		scanInto(f.KeyHash[:]), &f.Key, &f.OrderNumber, &f.Type, &f.Application,
		(*[]byte)(&f.MsgID), (*[]byte)(&f.CorrelID), &f.Size, (*[]byte)(&f.SHA256),
		&b.Attempts, scanTime(&b.FirstSeenAt), scanTimes(&b.RetryTimes),
	}
}

func summaryBatch[Row any](rows []Row, facts func(Row) *Facts, budget func(Row) *Budget) batch {
	return batch{
		blobs("key_hash", rows, func(r Row) []byte { return facts(r).KeyHash[:] }),
		texts("key", rows, func(r Row) string { return facts(r).Key }),
		texts("order_number", rows, func(r Row) string { return facts(r).OrderNumber }),
		texts("type", rows, func(r Row) string { return facts(r).Type }),
		texts("application", rows, func(r Row) string { return facts(r).Application }),
		blobs("msg_id", rows, func(r Row) []byte { return facts(r).MsgID }),
		blobs("correl_id", rows, func(r Row) []byte { return facts(r).CorrelID }),
		numbers("size", rows, func(r Row) int { return facts(r).Size }),
		blobs("sha256", rows, func(r Row) []byte { return facts(r).SHA256 }),
		numbers("attempts", rows, func(r Row) int { return budget(r).Attempts }),
		times("first_seen_at", rows, func(r Row) time.Time { return budget(r).FirstSeenAt }),
		texts("retry_times", rows, func(r Row) string { return timesText(budget(r).RetryTimes) }),
	}
}
