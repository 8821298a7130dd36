package store

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"boqd/internal/key"
	"boqd/internal/message"
	"boqd/internal/route"
)

// Longer text is cut for display and search. Keys are compared by hash, so cutting joins none.
const (
	maxKeyText = 1024
	maxName    = 200
	maxDetail  = 1000
)

// Facts are what lists show of a message and find it by.
type Facts struct {
	KeyHash     Hash   `json:"-"` // of its key or, with none, of its body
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

// Describer gathers a message's facts under one queue's settings.
type Describer struct {
	Router     route.Router
	keys       *key.Deriver
	useKeyAsIt bool
}

// Describer follows the profile's key settings or, if it is not nil, the custom generator.
func (p Profile) Describer(custom key.Generator) (Describer, error) {
	keys, err := key.New(p.KeyStrategy, p.KeyExpression, custom)
	if err != nil {
		return Describer{}, err
	}
	router, err := p.Routes.Router()
	return Describer{Router: router, keys: keys, useKeyAsIt: p.UseKeyAsIt}, err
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
		KeyHash:     bodyHash, // until it has a key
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
	if err != nil {
		described.KeyErr = err
		return described
	}
	described.KeyHash = derived.Hash
	described.KeyText = message.Printable(derived.Text, maxKeyText)
	described.Key = hex.EncodeToString(derived.Hash[:])
	if d.useKeyAsIt {
		described.Key = described.KeyText
	}
	return described
}

// Prepare describes a message that did not come from the backout queue, such as an imported one.
// original, unless nil, is the message that it is an edited copy of.
func (d Describer) Prepare(m message.Message, original *Row) *Change {
	c := &Change{Facts: d.Describe(m).Facts, Message: m}
	if original != nil {
		c.AddressedTo = original.addressedTo
	}
	c.Home = d.Router.Replay(m, c.AddressedTo).Home
	return c
}

func idBytes(id message.ID) Hex {
	if id.IsZero() {
		return nil
	}
	return id[:]
}

// Budget is the attempts that a message has had since it was first seen or last replayed.
type Budget struct {
	Attempts    int         `json:"attempts"`
	FirstSeenAt time.Time   `json:"first_seen_at,omitzero"`
	RetryTimes  []time.Time `json:"retry_times,omitempty"` // the latest ones, oldest first
}

// RetriedAt is the time of the last attempt, or zero.
func (b *Budget) RetriedAt() time.Time {
	if len(b.RetryTimes) == 0 {
		return time.Time{}
	}
	return b.RetryTimes[len(b.RetryTimes)-1]
}
