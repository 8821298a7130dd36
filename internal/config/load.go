package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// Source says where settings come from. Each part is optional, and lies over the one before.
type Source struct {
	File    string   // YAML, or JSON if its name ends in .json; by default, BOQD_CONFIG
	Env     string   // names the overlay NAME.Env.EXT beside File; by default, BOQD_ENV
	Environ []string // as from os.Environ
}

// Load reads and validates the settings. Its error is one line that names the setting at fault.
func Load(source Source) (Settings, error) {
	source.File = cmp.Or(source.File, variable(source.Environ, "BOQD_CONFIG"))
	source.Env = cmp.Or(source.Env, variable(source.Environ, "BOQD_ENV"))
	files, err := source.files()
	if err != nil {
		return Settings{}, err
	}
	values := viper.New()
	for _, file := range files {
		if err := applyFile(values, file); err != nil {
			return Settings{}, err
		}
	}
	if err := applyVariables(values, source.Environ); err != nil {
		return Settings{}, err
	}
	if len(values.AllKeys()) == 0 {
		return Settings{}, fmt.Errorf("no settings found: give --config a file with an %s section, or set %[1]s__QueueManagerName and the other required variables", Section)
	}
	settings := defaults(source.Environ)
	settings.files = files
	items := takeQueues(values)
	if err := decode(values, &settings); err != nil {
		return Settings{}, err
	}
	if err := settings.addQueues(items); err != nil {
		return Settings{}, err
	}
	if err := settings.Validate(); err != nil {
		return Settings{}, err
	}
	return settings, nil
}

// Files returns the files that Load read, each once and as it was named: the settings, their overlay and the secrets.
func (s Settings) Files() []string {
	return slices.Compact(slices.Sorted(slices.Values(s.files)))
}

func (s Source) files() ([]string, error) {
	switch {
	case s.File == "" && s.Env != "":
		return nil, errors.New("--env or BOQD_ENV names an overlay of the settings file, so it needs --config or BOQD_CONFIG")
	case s.File == "":
		return nil, nil
	case s.Env == "":
		return []string{s.File}, nil
	}
	extension := filepath.Ext(s.File)
	return []string{s.File, strings.TrimSuffix(s.File, extension) + "." + s.Env + extension}, nil
}

func applyFile(values *viper.Viper, path string) error {
	documents, err := readDocuments(path)
	if err != nil {
		return err
	}
	file := newLayer(values, func(node *yaml.Node) string { return fmt.Sprintf("%s:%d", path, node.Line) })
	for _, document := range documents {
		if err := file.applyDocument(document); err != nil {
			return err
		}
	}
	return nil
}

// applyVariables treats each variable as a document of one flattened key.
func applyVariables(values *viper.Viper, environ []string) error {
	var name string
	variables := newLayer(values, func(*yaml.Node) string { return "variable " + name })
	for _, name = range variableNames(environ) {
		if !separator.MatchString(name) {
			if strings.HasPrefix(strings.ToLower(name), strings.ToLower(Section)+"_") && !isServiceLink(name) {
				return fmt.Errorf("variable %s: write two underscores between names, as in %s__RetryCount", name, Section)
			}
			continue
		}
		err := variables.applyDocument(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
			{Kind: yaml.ScalarNode, Tag: "!!str", Value: name},
			{Kind: yaml.ScalarNode, Tag: "!!str", Value: variable(environ, name)},
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// isServiceLink recognises the variables that Kubernetes adds for a Service named like the section.
func isServiceLink(name string) bool {
	return strings.Contains(name, "_SERVICE_") || strings.Contains(name, "_PORT")
}

// variableNames sorts, so that a whole list comes before an item that is added to it.
func variableNames(environ []string) []string {
	names := make([]string, len(environ))
	for i, assignment := range environ {
		names[i], _, _ = strings.Cut(assignment, "=")
	}
	slices.Sort(names)
	names = slices.Compact(names)
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	return names
}

// variable returns the last value that environ gives name, as os/exec does.
func variable(environ []string, name string) string {
	for _, assignment := range slices.Backward(environ) {
		if text, ok := strings.CutPrefix(assignment, name+"="); ok {
			return text
		}
	}
	return ""
}
