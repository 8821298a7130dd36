package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const examplePath = "../../config.example.yaml"

// leaves returns every setting that takes a value or a list of values.
func leaves(at place) []place {
	switch {
	case at.isQueue():
		return nil // An item repeats the top level's settings.
	case at.isList() && at.element(0).isGroup():
		return leaves(at.element(0))
	case at.isGroup():
		var found []place
		for _, member := range at.members() {
			found = append(found, leaves(member)...)
		}
		return found
	case at.inFile:
		return nil
	}
	return []place{at}
}

func typeName(kind reflect.Type) string {
	if kind.Kind() == reflect.Slice {
		return "list of " + typeName(kind.Elem())
	}
	return map[reflect.Type]string{
		reflect.TypeFor[string](): "text", reflect.TypeFor[Role](): "text", reflect.TypeFor[Secret](): "secret",
		reflect.TypeFor[int](): "number", reflect.TypeFor[*int](): "number", reflect.TypeFor[bool](): "boolean",
		reflect.TypeFor[time.Duration](): "duration", reflect.TypeFor[ByteSize](): "size", reflect.TypeFor[Schedule](): "schedule",
	}[kind]
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestReferenceGivesEverySettingWithItsTypeAndDefault(t *testing.T) {
	settings := defaults([]string{"HOME=~"})
	settings.Rules = []Rule{{}}
	values := map[string]string{}
	for _, entry := range settings.Entries() {
		values[entry.Name] = entry.Value
	}
	var want, documented [][]string
	for _, leaf := range leaves(root) {
		want = append(want, []string{strings.ReplaceAll(leaf.name, "[0]", "[]"), typeName(leaf.kind), values[leaf.name]})
	}
	row := regexp.MustCompile("(?m)^\\| `(.+?)` \\| (.+?) \\| (?:`(.+?)` )?\\|")
	for _, cells := range row.FindAllStringSubmatch(read(t, "../../docs/settings.md"), -1) {
		documented = append(documented, cells[1:])
	}
	assert.ElementsMatch(t, want, documented)
}

func TestExample(t *testing.T) {
	example := read(t, examplePath)
	asItIs := load(t, Source{File: examplePath})
	assert.Equal(t, []string{"business-event", "body"}, asItIs.MessageKeyStrategy)

	for _, leaf := range leaves(root) {
		assert.Regexp(t, `\b`+leaf.name[strings.LastIndex(leaf.name, ".")+1:]+`(File)?\b`, example)
	}

	uncommented := strings.ReplaceAll(example, "\n  # ", "\n  ")
	withDefaults, _, found := strings.Cut(uncommented, "## The rest are examples.")
	require.True(t, found)
	assert.Equal(t, asItIs, load(t, Source{File: write(t, "defaults.yaml", withDefaults)}))

	secrets := t.TempDir()
	for _, match := range regexp.MustCompile(`/run/secrets/(\S+)`).FindAllStringSubmatch(example, -1) {
		secret := webhookSecret
		if strings.HasSuffix(match[1], "-hash") {
			secret = passwordHash
		}
		require.NoError(t, os.WriteFile(filepath.Join(secrets, match[1]), []byte(secret), 0o600))
	}
	everything := load(t, Source{
		File:    write(t, "all.yaml", strings.ReplaceAll(uncommented, "/run/secrets", secrets)),
		Environ: []string{Section + "__BackoutQueueName=", Section + "__QueueName="}, // Queues takes their place.
	})
	assert.Len(t, everything.Rules, 2)
	assert.Len(t, everything.EachQueue(), 2)
}

func TestReferenceExampleOfSeveralQueues(t *testing.T) {
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(read(t, "../../docs/settings.md"))[1]
	settings := load(t, Source{File: write(t, "boqd.yaml", example)})
	assert.Equal(t, []string{"ORDERS.BOQ@QM1", "STOCK.BOQ@QM1", "BILLING.BOQ@QM2"}, settings.QueueNames())
}
