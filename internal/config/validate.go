package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Longer periods would overflow a time.Duration once they are added to or multiplied.
const (
	maxDays     = 100_000
	maxDuration = 10 * 365 * 24 * time.Hour
)

// Validate returns the first mistake in the settings. It also completes them: names from a fixed
// set are put in lower case, rules are compiled, and TLS gets its default cipher.
func (s *Settings) Validate() error {
	if len(s.Queues) > 0 {
		return cmp.Or(s.validateProcess(), s.validateEstate())
	}
	return cmp.Or(s.validateQueue(conditions{}), s.validateProcess())
}

// validateQueue checks the settings of one queue and its connection.
func (s *Settings) validateQueue(compiled conditions) error {
	return cmp.Or(
		s.validateConnection(),
		s.validateQueueNames(),
		s.validateCredentials(),
		s.validateTLS(),
		s.validateNumbers(),
		s.validateKeyStrategy(),
		s.validateRules(compiled),
	)
}

// validateProcess checks the settings that all queues share.
func (s *Settings) validateProcess() error {
	return cmp.Or(
		s.validateDatabase(),
		each("Webhooks", s.Webhooks, validateWebhook),
		s.Dashboard.validate(),
	)
}

func (s *Settings) validateNumbers() error {
	return cmp.Or(
		inRange("RetryCount", s.RetryCount, 0, math.MaxInt32),
		inRange("SleepDurationBetweenRetries", s.SleepDurationBetweenRetries, 0, math.MaxInt32),
		inRange("OlderEntriesExpirationDays", s.OlderEntriesExpirationDays, 0, maxDays),
		validateRetention("OlderPoisonMessagesExpirationDays", s.OlderPoisonMessagesExpirationDays),
		validateRetention("OlderDeadLetterQueueExpirationDays", s.OlderDeadLetterQueueExpirationDays),
		inRange("BrowseBatchSize", s.BrowseBatchSize, 1, math.MaxInt32),
		inRange("MaxBatchBytes", s.MaxBatchBytes, 1, math.MaxInt32),
		inRange("MaxQueueFillPercent", s.MaxQueueFillPercent, 1, 100),
		inRange("MaxRetriesPerSecond", s.MaxRetriesPerSecond, 0, math.MaxInt32),
		validateDelays(s.RetryDelays),
		inRange("OutageGuard.MinSample", s.OutageGuard.MinSample, 1, math.MaxInt32),
		inRange("OutageGuard.Probes", s.OutageGuard.Probes, 1, math.MaxInt32),
		inRange("OutageGuard.MaxHold", s.OutageGuard.MaxHold, time.Second, maxDuration),
	)
}

func validateRetention(name string, days *int) error {
	if days == nil {
		return nil
	}
	return inRange(name, *days, 0, maxDays)
}

func validateDelays(delays []time.Duration) error {
	return each("RetryDelays", delays, func(name string, delay *time.Duration) error {
		return inRange(name, *delay, 0, maxDuration)
	})
}

// each checks the items of a list in place, under their setting names, until one fails.
func each[T any](list string, items []T, check func(name string, item *T) error) error {
	for i := range items {
		if err := check(fmt.Sprintf("%s[%d]", list, i), &items[i]); err != nil {
			return err
		}
	}
	return nil
}

func required[T ~string](name string, text T) error {
	if text == "" {
		return errors.New(name + " is required")
	}
	return nil
}

func inRange[T ~int | ~int64](name string, number, least, most T) error {
	switch {
	case number < least:
		return fmt.Errorf("%s must be at least %v, not %v", name, least, number)
	case number > most:
		return fmt.Errorf("%s must be at most %v, not %v", name, most, number)
	}
	return nil
}

func atMost[T ~string](name string, text T, length int) error {
	if len(text) > length {
		return fmt.Errorf("%s is longer than MQ's limit of %d bytes", name, length)
	}
	return nil
}

// oneOf puts a choice in lower case and checks that it is allowed.
func oneOf[T ~string](name string, choice *T, allowed ...T) error {
	*choice = T(strings.ToLower(string(*choice)))
	if !slices.Contains(allowed, *choice) {
		return fmt.Errorf("%s must be one of %v, not %q", name, allowed, *choice)
	}
	return nil
}

// uniqueNames holds the names met so far, in lower case.
type uniqueNames map[string]bool

func (seen uniqueNames) add(setting, name string) error {
	if seen[strings.ToLower(name)] {
		return fmt.Errorf("%s: the name %q is already in use", setting, name)
	}
	seen[strings.ToLower(name)] = true
	return required(setting, name)
}

// webURL does not quote the text in its error, as a URL may hold a credential.
func webURL(name, text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fmt.Errorf("%s must be an http:// or https:// URL", name)
	}
	return address, nil
}
