package store

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Hash is a SHA-256. The zero Hash is no hash.
type Hash [32]byte

// Hex is bytes that are shown in hex.
type Hex []byte

func (h Hex) String() string { return hex.EncodeToString(h) }

// MarshalText implements encoding.TextMarshaler.
func (h Hex) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// scanner reads a column whose driver value is a Value.
type scanner[Value any] func(Value) error

func (s scanner[Value]) Scan(src any) error {
	value, ok := src.(Value)
	if !ok && src != nil {
		return fmt.Errorf("unexpected column type %T", src)
	}
	return s(value)
}

func scanTime(t *time.Time) scanner[int64] {
	return func(millis int64) error { *t = fromMillis(millis); return nil }
}

func scanInto(array []byte) scanner[[]byte] {
	return func(b []byte) error { copy(array, b); return nil }
}

func scanJSON(target any) scanner[string] {
	return func(text string) error { return json.Unmarshal([]byte(text), target) }
}

func scanTimes(list *[]time.Time) scanner[string] {
	return func(text string) error {
		for field := range strings.FieldsSeq(text) {
			millis, err := strconv.ParseInt(field, 10, 64)
			if err != nil {
				return err
			}
			*list = append(*list, fromMillis(millis))
		}
		return nil
	}
}

func timesText(list []time.Time) string {
	fields := make([]string, len(list))
	for i, t := range list {
		fields[i] = strconv.FormatInt(toMillis(t), 10)
	}
	return strings.Join(fields, " ")
}

// jsonText is for this package's plain structs, which always marshal.
func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

func notNull(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}
