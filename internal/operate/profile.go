package operate

import (
	"boqd/internal/config"
	"boqd/internal/store"
)

// Profile picks the settings that other instances need to show and operate a queue.
func Profile(s config.Settings) store.Profile {
	return store.Profile{
		AllowedQueues:  s.AllowedQueues,
		KeyStrategy:    s.MessageKeyStrategy,
		KeyExpression:  s.MessageKeyExpression,
		UseKeyAsIt:     s.UseKeyAsIt,
		EntryDays:      s.OlderEntriesExpirationDays,
		PoisonDays:     s.OlderPoisonMessagesExpirationDays,
		DeadLetterDays: s.OlderDeadLetterQueueExpirationDays,
	}
}
