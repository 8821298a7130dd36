package service

import (
	"boqd/internal/config"
	"boqd/internal/store"
)

// defaultRetentionDays is the .NET library's.
const defaultRetentionDays = 30

// Profile picks the settings that other instances need to show and operate a queue.
func Profile(s config.Settings) store.Profile {
	return store.Profile{
		AllowedQueues:      s.AllowedQueues,
		Routes:             s.Routes(),
		KeyStrategy:        s.MessageKeyStrategy,
		KeyExpression:      s.MessageKeyExpression,
		UseKeyAsIt:         s.UseKeyAsIt,
		EntryDays:          s.OlderEntriesExpirationDays,
		PoisonDays:         retentionDays(s.OlderPoisonMessagesExpirationDays),
		DeadLetterDays:     retentionDays(s.OlderDeadLetterQueueExpirationDays),
		DeletesPoison:      s.OlderPoisonMessagesExpirationDays != nil,
		DeletesDeadLetters: s.OlderDeadLetterQueueExpirationDays != nil,
		OpenDashboard:      s.Dashboard.IsOpen(),
	}
}

func retentionDays(setting *int) int {
	if setting == nil {
		return defaultRetentionDays
	}
	return *setting
}
