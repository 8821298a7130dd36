package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// readText returns a file's content as UTF-8 with no byte order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	// A byte that is not UTF-8 becomes U+FFFD: harmless in a comment, and refused in a value.
	content, _, err = transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder()), content)
	return content, err
}

// readDocuments parses a file into nodes, which keep each value's text and line: 0123 must not become a number.
func readDocuments(path string) ([]*yaml.Node, error) {
	content, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	parse := parseYAML
	if strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".json") {
		parse = parseJSON
	}
	documents, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return documents, nil
}

func parseYAML(content []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w (indent with spaces, not tabs, and quote a value that starts with a symbol such as @ or *)", err)
		}
		documents = append(documents, document.Content...)
	}
}

func parseJSON(content []byte) ([]*yaml.Node, error) {
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, nil
	}
	// The added newline ends a comment on the last line.
	content = append(content, '\n')
	document, err := hujson.Parse(content)
	if err != nil {
		// The rest of the message quotes the offending text, which may be a password.
		problem, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal: ")
		if strings.HasSuffix(problem, ": ") {
			problem += `invalid value; text needs double quotes, and a backslash is written \\`
		}
		return nil, fmt.Errorf("not valid JSON: %s", problem)
	}
	converter := jsonConverter{content: content, line: 1}
	return []*yaml.Node{converter.node(document)}, nil
}

// jsonConverter turns JSON values, in document order, into the nodes that YAML gives.
type jsonConverter struct {
	content      []byte
	offset, line int
}

func (c *jsonConverter) node(source hujson.Value) *yaml.Node {
	c.line += bytes.Count(c.content[c.offset:source.StartOffset], []byte("\n"))
	c.offset = source.StartOffset
	node := &yaml.Node{Line: c.line}
	switch source := source.Value.(type) {
	case *hujson.Object:
		node.Kind = yaml.MappingNode
		for _, member := range source.Members {
			node.Content = append(node.Content, c.node(member.Name), c.node(member.Value))
		}
	case *hujson.Array:
		node.Kind = yaml.SequenceNode
		for _, element := range source.Elements {
			node.Content = append(node.Content, c.node(element))
		}
	case hujson.Literal:
		node.Kind, node.Tag = yaml.ScalarNode, "!!str"
		if source.Kind() != 'n' {
			node.Value = source.String()
		}
	}
	return node
}
