package config

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// fileSuffix turns a secret's name into the name of its file form.
const fileSuffix = "File"

// place is a position in the tree of settings: a group, a list or a single value.
type place struct {
	name   string // as people read it: Rules[0].Name
	key    string // as viper reads it, the same for both forms of a secret: Rules.0.Name
	kind   reflect.Type
	inFile bool // the file form of a secret
}

var root = place{kind: reflect.TypeFor[Settings]()}

func (p place) isGroup() bool {
	return p.kind.Kind() == reflect.Struct && p.kind != reflect.TypeFor[Schedule]()
}

func (p place) isList() bool { return p.kind.Kind() == reflect.Slice }

// isQueue reports whether this is an item of Queues.
func (p place) isQueue() bool { return p.kind == root.kind && p != root }

// inQueue reports whether this lies under an item of Queues.
func (p place) inQueue() bool { return strings.HasPrefix(p.key, queuesSetting+".") }

func (p place) element(index int) place {
	return place{name: fmt.Sprintf("%s[%d]", p.name, index), key: fmt.Sprintf("%s.%d", p.key, index), kind: p.kind.Elem()}
}

var initialisms = strings.NewReplacer("CCDT", "Ccdt", "URL", "Url", "TLS", "Tls", "OIDC", "Oidc", "ID", "Id")

// settingName returns the name of the setting that a struct field holds, if it holds one.
func settingName(field reflect.StructField) (string, bool) {
	return initialisms.Replace(field.Name), field.IsExported() && field.Tag.Get("mapstructure") != "-"
}

// members returns the settings of a group, with the file form of each secret.
func (p place) members() []place {
	var members []place
	for field := range p.kind.Fields() {
		name, ok := settingName(field)
		if !ok || (p.isQueue() && isProcessWide(name)) {
			continue
		}
		member := place{name: join(p.name, name), key: join(p.key, name), kind: field.Type}
		members = append(members, member)
		if field.Type == reflect.TypeFor[Secret]() {
			member.name += fileSuffix
			member.inFile = true
			members = append(members, member)
		}
	}
	return members
}

func join(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// separator matches what joins names in a variable, in a flattened .NET key, and in boqd's own docs.
var separator = regexp.MustCompile(`__|[:.]`)

// descend follows a key of one or more names and list indexes.
func (p place) descend(key string) (place, error) {
	for _, name := range separator.Split(key, -1) {
		var err error
		if p, err = p.child(strings.TrimSpace(name)); err != nil {
			return place{}, err
		}
	}
	return p, nil
}

func (p place) child(name string) (place, error) {
	if p.isList() {
		index, err := strconv.ParseUint(name, 10, 16)
		if err != nil {
			return place{}, fmt.Errorf("%s is a list, so it takes items numbered from 0, not %q", p.name, name)
		}
		return p.element(int(index)), nil
	}
	if !p.isGroup() {
		return place{}, fmt.Errorf("%s takes a single value, with nothing under it", p.name)
	}
	wanted := join(p.name, name)
	if p.isQueue() && isProcessWide(name) {
		return place{}, fmt.Errorf("%s: this setting is for the whole process, not for one queue; move it to the top level", wanted)
	}
	var known []string
	for _, member := range p.members() {
		if strings.EqualFold(member.name, wanted) {
			return member, nil
		}
		known = append(known, member.name)
	}
	return place{}, fmt.Errorf("unknown setting %.80q; did you mean %s?", wanted, nearest(wanted, known))
}

func nearest(name string, known []string) string {
	best := known[0]
	for _, candidate := range known[1:] {
		if distance(name, candidate) < distance(name, best) {
			best = candidate
		}
	}
	return best
}

// distance counts edits. Letters left off the end are cheap, so that "SleepDuration" is near its full name.
func distance(written, known string) int {
	written, known = strings.ToLower(written), strings.ToLower(known)
	if written != known && strings.HasPrefix(known, written) {
		return 1
	}
	return levenshtein.ComputeDistance(written, known)
}
