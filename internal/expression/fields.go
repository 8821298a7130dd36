package expression

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"boqd/internal/message"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
	"github.com/tidwall/gjson"
)

// evaluation is one run of a program. A missing field reads as empty text and is noted in missing; the
// comparison or ?? around it takes the note back, and a note that is left means there is no result.
type evaluation struct {
	content   *message.Content
	forKey    bool
	missing   []*message.Problem
	pastLimit *message.Problem
}

func (e *evaluation) lacks(field string) string {
	detail := message.Printable(field, maxDetailBytes)
	e.missing = append(e.missing, &message.Problem{Reason: ReasonMissingField, Detail: detail})
	return ""
}

// unreadable treats a body of another kind as one that lacks the field, since queues mix kinds.
func (e *evaluation) unreadable(err error) string {
	var problem *message.Problem
	if !errors.As(err, &problem) {
		problem = failure(err)
	}
	if problem.Reason == message.ReasonTooDeep || problem.Reason == message.ReasonTooManyNodes {
		e.pastLimit = problem
	}
	e.missing = append(e.missing, problem)
	return ""
}

// mark is called before an operand, and orFalse or orNil after it with mark's result.
func (e *evaluation) mark() int { return len(e.missing) }

func (e *evaluation) orFalse(mark int, result bool) bool { return e.orNil(mark, result) == true }

func (e *evaluation) orNil(mark int, value any) any {
	if len(e.missing) > mark {
		e.missing = e.missing[:mark]
		return nil
	}
	return value
}

// required counts a blank text or an all-zero identifier as missing, since unrelated messages share those.
func (e *evaluation) required(field, value string) string {
	const shortestID = 2 * len(message.ID{})
	if strings.TrimSpace(value) == "" || len(value) >= shortestID && strings.Trim(value, "0") == "" {
		return e.lacks(field)
	}
	return value
}

// found returns what a look-up gave, or notes that it is missing.
func (e *evaluation) found(function, argument, value string, exists bool) string {
	if !exists || e.forKey && strings.TrimSpace(value) == "" {
		return e.lacks(fmt.Sprintf("%s(%q)", function, argument))
	}
	return value
}

func (e *evaluation) body() string {
	text, err := e.content.Text()
	if err != nil {
		return e.unreadable(err)
	}
	return text
}

func (e *evaluation) bodyType() string {
	if e.forKey {
		return e.required("type", e.content.Outline().Type)
	}
	return e.content.Outline().Type
}

func (e *evaluation) json(path string) string {
	text, err := e.content.JSON()
	if err != nil {
		return e.unreadable(err)
	}
	value := gjson.Get(text, path)
	return e.found("json", path, message.JSONText(value), value.Type != gjson.Null)
}

// property prefers the application's own folder, then folder.name, then the name in any folder.
func (e *evaluation) property(name string) string {
	folder, rest, _ := strings.Cut(name, ".")
	for _, want := range [...]message.Property{{Folder: "usr", Name: name}, {Folder: folder, Name: rest}, {Name: name}} {
		for _, p := range e.content.Properties() {
			if p.Name == want.Name && (want.Folder == "" || p.Folder == want.Folder) {
				return e.found("property", name, p.Value, p.Type != "null")
			}
		}
	}
	return e.found("property", name, "", false)
}

func (e *evaluation) xpath(path string) string {
	document, err := e.content.XML()
	if err != nil {
		return e.unreadable(err)
	}
	// A compiled XPath keeps state while it is evaluated, so goroutines cannot share one.
	query, err := compileXPath(path)
	if err != nil {
		return e.unreadable(err)
	}
	switch result := query.Evaluate(xmlquery.CreateXPathNavigator(document)).(type) {
	case *xpath.NodeIterator:
		if !result.MoveNext() {
			return e.found("xpath", path, "", false)
		}
		return e.found("xpath", path, result.Current().Value(), true)
	case float64:
		return e.found("xpath", path, strconv.FormatFloat(result, 'f', -1, 64), !math.IsNaN(result))
	default:
		return e.found("xpath", path, fmt.Sprint(result), result != nil)
	}
}

// literalOrPrefix matches a string literal, or a namespace prefix and the first character after it.
var literalOrPrefix = regexp.MustCompile(`("[^"]*"|'[^']*')|[\pL_][\pL\pN_.-]*:([\pL_*])`)

// compileXPath drops namespace prefixes, as the message's tree has none.
func compileXPath(path string) (*xpath.Expr, error) {
	if strings.Contains(path, ":") {
		path = literalOrPrefix.ReplaceAllString(path, "$1$2")
	}
	query, err := xpath.Compile(path)
	if err != nil {
		return nil, fmt.Errorf("invalid XPath: %w", err)
	}
	return query, nil
}
