package service

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"boqd/internal/config"
	"boqd/internal/store"
)

// QueueSettings is what an instance can tell of one queue's settings, secrets masked.
type QueueSettings struct {
	Entries []config.Entry
	// Partial means that another instance serves the queue, so only what it stores in the database is known.
	Partial bool
}

// SettingsOf returns a queue's settings or, given no name, own, which are this instance's.
func (s *Session) SettingsOf(ctx context.Context, queue string, own config.Settings) (QueueSettings, error) {
	if queue == "" {
		return QueueSettings{Entries: own.Entries()}, nil
	}
	q, err := s.db.FindQueue(ctx, queue)
	if err != nil {
		return QueueSettings{}, err
	}
	for _, settings := range own.EachQueue() {
		if settings.FullQueueName() == q.FullName() {
			return QueueSettings{Entries: settings.Entries()}, nil
		}
	}
	return QueueSettings{Entries: storedEntries(q), Partial: true}, nil
}

// storedEntries gives a queue's profile the names that Profile took it from.
func storedEntries(q store.Queue) []config.Entry {
	var entries []config.Entry
	add := func(name, value string) { entries = append(entries, config.Entry{Name: name, Value: value}) }
	add("QueueManagerName", q.QueueManager)
	add("BackoutQueueName", q.Queue)
	add("QueueName", q.RequestQueueName())
	add("AllowedQueues", strings.Join(q.AllowedQueues, ", "))
	add("MessageKeyStrategy", strings.Join(q.KeyStrategy, ", "))
	add("MessageKeyExpression", q.KeyExpression)
	add("UseKeyAsIt", strconv.FormatBool(q.UseKeyAsIt))
	add("OlderEntriesExpirationDays", strconv.Itoa(q.EntryDays))
	add("OlderPoisonMessagesExpirationDays", daysIfSet(q.PoisonDays, q.DeletesPoison))
	add("OlderDeadLetterQueueExpirationDays", daysIfSet(q.DeadLetterDays, q.DeletesDeadLetters))
	// Only the rules that retry are stored, so their numbers are not those of the file.
	for i, rule := range q.Routes.Rules {
		name := fmt.Sprintf("Rules(retry)[%d].", i)
		add(name+"When", rule.When)
		add(name+"Queue", rule.Queue)
		add(name+"KeepDeadLetterHeader", strconv.FormatBool(rule.KeepDeadLetterHeader))
	}
	return entries
}

func daysIfSet(days int, isSet bool) string {
	if !isSet {
		return ""
	}
	return strconv.Itoa(days)
}
