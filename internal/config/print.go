package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Entry is one effective setting as text, such as Rules[0].Name.
type Entry struct {
	Name  string
	Value string
}

// Entries lists every setting in the order of the reference, secrets masked.
// An item of Queues shows only what differs from the top level.
func (s Settings) Entries() []Entry {
	return flatten("", s.shown())
}

// MarshalJSON writes one object by setting name, secrets masked.
func (s Settings) MarshalJSON() ([]byte, error) {
	return json.Marshal(s.shown())
}

func (s Settings) shown() group {
	members := displayGroup(reflect.ValueOf(s), func(name string) bool { return name != queuesSetting })
	if len(s.Queues) == 0 {
		return members
	}
	var items []any
	for _, queue := range s.EachQueue() {
		changed := Changed(s, queue)
		items = append(items, displayChanged(reflect.ValueOf(queue), changed))
	}
	return append(members, member{queuesSetting, items})
}

// displayChanged shows the named settings, and of a group only its named members.
func displayChanged(queue reflect.Value, changed []string) group {
	var members group
	for field, value := range queue.Fields() {
		name, _ := settingName(field)
		if slices.Contains(changed, name) {
			members = append(members, member{name, display(value, field.Tag.Get("mask"))})
		} else if (place{kind: field.Type}).isGroup() {
			inner := displayGroup(value, func(inner string) bool { return slices.Contains(changed, join(name, inner)) })
			if len(inner) > 0 {
				members = append(members, member{name, inner})
			}
		}
	}
	return members
}

func displayGroup(settings reflect.Value, wanted func(name string) bool) group {
	var members group
	for field, value := range settings.Fields() {
		if name, ok := settingName(field); ok && wanted(name) {
			members = append(members, member{name, display(value, field.Tag.Get("mask"))})
		}
	}
	return members
}

// group is a JSON object that keeps its order.
type group []member

type member struct {
	name  string
	value any
}

func (g group) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(g))
	for i, member := range g {
		encoded, err := json.Marshal(member.value)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Appendf(nil, "%q:%s", member.name, encoded)
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// display turns a setting into a group, a list or a plain value that is safe to show.
func display(setting reflect.Value, mask string) any {
	switch value := setting.Interface().(type) {
	case Secret:
		switch mask {
		case "password":
			return value.withoutPassword()
		case "path":
			return value.withoutPath()
		}
		return value.String()
	case string:
		if mask == "password" && strings.Contains(value, "@") {
			return Secret(value).withoutPassword()
		}
	case Schedule:
		return value.String()
	case time.Duration:
		return formatDuration(value)
	case *int:
		if value == nil {
			return nil
		}
		return *value
	}
	switch setting.Kind() {
	case reflect.Struct:
		return displayGroup(setting, func(string) bool { return true })
	case reflect.Slice:
		items := make([]any, setting.Len())
		for i := range items {
			items[i] = display(setting.Index(i), mask)
		}
		return items
	default:
		return setting.Interface()
	}
}

// formatDuration writes 2h rather than 2h0m0s.
func formatDuration(duration time.Duration) string {
	text := strings.Replace(duration.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}

func flatten(name string, shown any) []Entry {
	var entries []Entry
	switch shown := shown.(type) {
	case nil:
		return []Entry{{Name: name}}
	case group:
		for _, member := range shown {
			entries = append(entries, flatten(join(name, member.name), member.value)...)
		}
	case []any:
		var plain []string
		for i, item := range shown {
			if _, ok := item.(group); ok {
				entries = append(entries, flatten(fmt.Sprintf("%s[%d]", name, i), item)...)
			} else {
				plain = append(plain, fmt.Sprint(item))
			}
		}
		if entries == nil {
			return []Entry{{name, strings.Join(plain, ", ")}}
		}
	default:
		return []Entry{{name, fmt.Sprint(shown)}}
	}
	return entries
}
