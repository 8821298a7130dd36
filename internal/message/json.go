package message

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// JSON returns the text of a body that is valid JSON within MaxDepth, or a *Problem.
func (c *Content) JSON() (string, error) {
	text, err := c.Text()
	if err != nil {
		return "", err
	}
	if problem := c.jsonFault.get(func() *Problem { return checkJSON(text, MaxDepth) }); problem != nil {
		return "", problem
	}
	return text, nil
}

// JSONText returns a value as written: a string without its quotes and escapes, nothing for null, and
// anything else, numbers included, unchanged.
func JSONText(value gjson.Result) string {
	switch {
	case value.Type == gjson.Null:
		return ""
	case value.Type != gjson.String:
		return value.Raw
	case len(value.Raw) >= 2 && strings.ContainsRune(value.Str, utf8.RuneError):
		// Unescaping turns every lone surrogate into U+FFFD, which would make different values equal.
		return value.Raw[1 : len(value.Raw)-1]
	}
	return value.Str
}

func checkJSON(text string, maxDepth int) *Problem {
	// Depth comes first, because validation recurses.
	if start := strings.TrimSpace(text); start != "" && (start[0] == '{' || start[0] == '[') && deeperThan(text, maxDepth) {
		return &Problem{ReasonTooDeep, "JSON"}
	}
	// C programs often send a string's terminator along with it.
	if !gjson.Valid(strings.TrimRight(text, "\x00")) {
		return &Problem{Reason: ReasonNotJSON}
	}
	return nil
}

func deeperThan(json string, maxDepth int) bool {
	depth, inString := 0, false
	for i := 0; i < len(json); i++ {
		switch b := json[i]; {
		case b == '"':
			inString = !inString
		case inString:
			if b == '\\' {
				i++
			}
		case b == '{' || b == '[':
			if depth++; depth > maxDepth {
				return true
			}
		case b == '}' || b == ']':
			depth--
		}
	}
	return false
}
