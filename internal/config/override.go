package config

import (
	"reflect"
	"strings"

	"github.com/spf13/viper"
)

// overrides is one item of Queues as viper holds it: a tree with names in lower case.
// An empty branch marks a setting that was given an empty value.
type overrides map[string]any

// takeQueues removes the items of Queues from values, which leaves the top level.
func takeQueues(values *viper.Viper) []overrides {
	byIndex := values.GetStringMap(queuesSetting)
	values.Set(queuesSetting, map[string]any{})
	var items []overrides
	for _, item := range inIndexOrder(byIndex) {
		tree, _ := item.(map[string]any) // A layer refuses any other item.
		items = append(items, tree)
	}
	return items
}

// addQueues lays each item over the top level.
func (s *Settings) addQueues(items []overrides) error {
	var queues []Settings
	for _, item := range items {
		own, err := item.decode()
		if err != nil {
			return err
		}
		s.files = append(s.files, own.files...)
		queue := s.inheritedBy(item, own)
		item.copyGiven(reflect.ValueOf(&queue).Elem(), reflect.ValueOf(own))
		queues = append(queues, queue)
	}
	s.Queues = queues
	return nil
}

// decode parses the item over boqd's own defaults, which are what an empty value restores.
func (o overrides) decode() (Settings, error) {
	values := viper.New()
	for name, setting := range o {
		values.Set(name, setting)
	}
	own := defaults(nil)
	err := decode(values, &own)
	return own, err
}

// copyGiven copies the settings that the item gives: a list whole, and a group by member.
func (o overrides) copyGiven(to, from reflect.Value) {
	for field, value := range from.Fields() {
		given, ok := o[strings.ToLower(field.Name)]
		if !ok {
			continue
		}
		target := to.FieldByIndex(field.Index)
		if (place{kind: field.Type}).isGroup() {
			members, _ := given.(map[string]any)
			overrides(members).copyGiven(target, value)
		} else {
			target.Set(value)
		}
	}
}

// inheritedBy returns the top level, less what an item's own way to connect or to sign in replaces.
func (s Settings) inheritedBy(o overrides, own Settings) Settings {
	s.files = nil
	if own.CCDTURL != "" {
		s.Channel = ""
		s.ConnectionInfo = ""
		s.TLS.CipherSpec = ""
		s.TLS.PeerName = ""
	}
	if own.ConnectionInfo != "" {
		s.CCDTURL = ""
	}
	if own.TokenFile != "" {
		s.User = ""
		s.Password = ""
	}
	if own.User != "" {
		s.TokenFile = ""
	}
	// One user's password, tried for another, could lock that account.
	if _, givesUser := o["user"]; givesUser && s.User != "" && own.User != s.User {
		s.Password = ""
	}
	return s
}
