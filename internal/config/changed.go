package config

import "reflect"

// Changed names the settings that differ, secrets included, in the order of the reference.
// A list counts as one setting. Queues is left out: compare the items of EachQueue instead.
func Changed(before, after Settings) []string {
	return changedIn("", reflect.ValueOf(before), reflect.ValueOf(after))
}

func changedIn(parent string, before, after reflect.Value) []string {
	var names []string
	for field, value := range before.Fields() {
		name, ok := settingName(field)
		if !ok || field.Type == reflect.TypeFor[[]Settings]() {
			continue
		}
		other := after.FieldByIndex(field.Index)
		if (place{kind: field.Type}).isGroup() {
			names = append(names, changedIn(join(parent, name), value, other)...)
		} else if !sameValue(value, other) {
			names = append(names, join(parent, name))
		}
	}
	return names
}

// sameValue compares what was configured, and not what was compiled from it.
func sameValue(a, b reflect.Value) bool {
	if schedule, ok := reflect.TypeAssert[Schedule](a); ok {
		other, _ := reflect.TypeAssert[Schedule](b)
		return schedule.text == other.text
	}
	switch a.Kind() {
	case reflect.Struct:
		return len(changedIn("", a, b)) == 0
	case reflect.Slice:
		if a.Len() != b.Len() {
			return false
		}
		for i := range a.Len() {
			if !sameValue(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	default:
		return reflect.DeepEqual(a.Interface(), b.Interface())
	}
}
