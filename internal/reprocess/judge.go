package reprocess

import (
	"time"

	"boqd/internal/config"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
)

// judge is the third stage of a pass. It puts a message's case together, for Decide.
type judge struct {
	settings     *config.Settings
	destinations *destinations
	now          time.Time
	horizon      time.Duration // until the pass after next

	paused bool
	// probes, unless nil, are the only messages that the outage guard lets be retried.
	probes map[mqi.Token]bool
}

// decide fails only with the connection.
func (j *judge) decide(it *item) (Decision, error) {
	if it.unreadable != nil {
		return Decision{Outcome: Wait, Reason: ReasonUnreadable}, nil
	}
	addressee, err := j.destinations.resolve(it.record.AddressedTo)
	if mq.ConnectionLost(err) {
		return Decision{}, err
	}
	c := Case{
		Description: it.described, Routes: j.destinations.routes(), Addressee: addressee, Now: j.now,
		Attempts: it.record.Attempts, WaitFrom: it.waitFrom(), Expiring: it.expiresWithin(j.horizon),
	}
	switch {
	case j.paused:
		c.MustStay = ReasonPaused
	case err != nil: // its destination may be the request queue, which is missing
		c.MustStay = ReasonNoRoom
	case j.probes != nil && !j.probes[it.ref.Token]:
		c.NoRetry = ReasonGuard
	}
	return Decide(j.settings, c), nil
}
