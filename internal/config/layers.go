package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// maxNodes bounds the work on YAML aliases, with which a small file can describe an endless tree.
const maxNodes = 100_000

// layer lays one file, or the environment, over the values of the layers below.
// A list is kept as a map by index, so that a variable can change one item.
type layer struct {
	values *viper.Viper
	origin func(*yaml.Node) string
	given  map[string]value
	nodes  int
}

func newLayer(values *viper.Viper, origin func(*yaml.Node) string) *layer {
	return &layer{values: values, origin: origin, given: map[string]value{}}
}

func (l *layer) errorAt(node *yaml.Node, format string, arguments ...any) error {
	return fmt.Errorf("%s: %w", l.origin(node), fmt.Errorf(format, arguments...))
}

// applyDocument takes boqd's section from a document's top level, and ignores the others.
func (l *layer) applyDocument(document *yaml.Node) error {
	if document.Kind != yaml.MappingNode && document.ShortTag() != "!!null" {
		return l.errorAt(document, "expected settings under %s", Section)
	}
	for pair := range slices.Chunk(document.Content, 2) {
		key, node := pair[0], pair[1]
		parts := separator.Split(key.Value, 2)
		section := strings.TrimSpace(parts[0])
		if !strings.EqualFold(section, Section) {
			if len(section) >= len(Section)-2 && distance(section, Section) <= 2 {
				return l.errorAt(key, "unknown section %q; did you mean %s?", section, Section)
			}
			continue
		}
		at := root
		if len(parts) == 2 {
			var err error
			if at, err = root.descend(parts[1]); err != nil {
				return l.errorAt(key, "%w", err)
			}
		}
		if err := l.apply(at, node); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) apply(at place, node *yaml.Node) error {
	if l.nodes++; l.nodes > maxNodes {
		return l.errorAt(node, "more than the limit of %d values", maxNodes)
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return l.apply(at, node.Alias)
	case node.Kind == yaml.MappingNode:
		return l.applyMapping(at, node)
	case node.Kind == yaml.SequenceNode && at.isList():
		return l.applyList(at, node.Content)
	case node.Kind == yaml.SequenceNode:
		return l.errorAt(node, "%s is not a list", describe(at))
	}
	if !strings.HasPrefix(node.ShortTag(), "!!") {
		return l.errorAt(node, "%s starts with !, which YAML reads as a tag; put it in quotes", describe(at))
	}
	text := node.Value
	if node.ShortTag() == "!!null" {
		text = ""
	}
	switch {
	case text == "" && (at.isGroup() || at.isList()):
		return nil
	case at.isQueue():
		return l.errorAt(node, "%s takes settings, not a single value; write BackoutQueueName: %.48s", at.name, text)
	case at.isGroup():
		return l.errorAt(node, "%s takes settings such as %s, not a single value", describe(at), at.members()[0].name)
	case at.isList():
		var items []*yaml.Node
		for item := range strings.SplitSeq(text, ",") {
			itemNode := *node
			itemNode.Tag, itemNode.Value = "!!str", item
			items = append(items, &itemNode)
		}
		return l.applyList(at, items)
	}
	return l.set(value{at: at, text: text, origin: l.origin(node)})
}

func describe(at place) string {
	if at == root {
		return Section
	}
	return at.name
}

func (l *layer) applyMapping(at place, mapping *yaml.Node) error {
	if !at.isGroup() && !at.isList() {
		return l.errorAt(mapping, "%s takes a single value; put it in quotes if it has braces or a colon", at.name)
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].ShortTag() != "!!merge" {
			continue
		}
		// What a YAML merge key brings in lies under the mapping's own keys, like a lower layer.
		given := l.given
		l.given = map[string]value{}
		if err := l.apply(at, pair[1]); err != nil {
			return err
		}
		l.given = given
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].ShortTag() == "!!merge" {
			continue
		}
		member, err := at.descend(pair[0].Value)
		if err != nil {
			return l.errorAt(pair[0], "%w", err)
		}
		if err := l.apply(member, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

// applyList replaces the whole list: merging by position would mix two unrelated rules.
func (l *layer) applyList(at place, items []*yaml.Node) error {
	l.clear(at)
	for index, item := range items {
		if at.element(index).isQueue() {
			l.clear(at.element(index)) // An item with nothing in it is refused, not skipped.
		}
		if err := l.apply(at.element(index), item); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) set(next value) error {
	earlier, given := l.given[next.at.key]
	if next.text == "" {
		// An empty value restores the default, but leaves a secret's other form alone.
		lower, isSet := l.values.Get(next.at.key).(value)
		if isSet && !given && lower.at == next.at {
			l.clear(next.at)
		}
		if !isSet && next.at.inQueue() && !next.at.inFile {
			l.clear(next.at) // The mark keeps the item from inheriting the setting.
		}
		return nil
	}
	if given {
		return fmt.Errorf("%s: %s is already set, as %s at %s; keep one", next.origin, next.at.name, earlier.at.name, earlier.origin)
	}
	l.given[next.at.key] = next
	l.values.Set(next.at.key, next)
	return nil
}

func (l *layer) clear(at place) { l.values.Set(at.key, map[string]any{}) }

// decode parses the values that won into settings, leaving the rest of it as it is.
// It adds the secrets' files that it reads to those of settings.
func decode(values *viper.Viper, settings *Settings) error {
	var files []string
	err := values.Unmarshal(settings, viper.DecodeHook(func(_, target reflect.Type, data any) (any, error) {
		switch data := data.(type) {
		case value:
			parsed, err := data.parse()
			if err != nil {
				return nil, valueError{value: data, cause: err}
			}
			if data.at.inFile {
				files = append(files, strings.TrimSpace(data.text))
			}
			return parsed, nil
		case map[string]any:
			if target.Kind() == reflect.Slice {
				return inIndexOrder(data), nil
			}
		}
		return data, nil
	}))
	settings.files = append(settings.files, files...)
	if first, ok := errors.AsType[valueError](err); ok {
		return first
	}
	return err
}

// inIndexOrder closes any gaps between the indexes, as .NET does.
func inIndexOrder(byIndex map[string]any) []any {
	var items []any
	for _, index := range slices.SortedFunc(maps.Keys(byIndex), func(a, b string) int {
		first, _ := strconv.Atoi(a) // place.element wrote both
		second, _ := strconv.Atoi(b)
		return first - second
	}) {
		items = append(items, byIndex[index])
	}
	return items
}
