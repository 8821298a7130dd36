// Package expression is the language of MessageKeyExpression and of rules: expr-lang over one message.
package expression

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"boqd/internal/message"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// Reasons that an expression has no result.
const (
	ReasonMissingField = "The key expression reads a field that the message lacks"
	ReasonEmptyKey     = "The key expression's value is empty"
	ReasonFailed       = "An expression failed on this message"
)

const maxDetailBytes = 300

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	code *vm.Program
}

// CompileKey compiles an expression whose value is text, for Program.Key.
func CompileKey(source string) (*Program, error) {
	// A key that followed the clock would get a fresh retry budget on every pass.
	return compile(source, &rewriter{forKey: true},
		expr.Env(&Environment{}), expr.AsKind(reflect.String), expr.DisableBuiltin("now"))
}

// CompileCondition compiles an expression whose value is true or false, for Program.Matches.
func CompileCondition(source string) (*Program, error) {
	return compile(source, &rewriter{}, expr.Env(&conditionEnvironment{}), expr.AsBool())
}

func compile(source string, rewriter *rewriter, options ...expr.Option) (*Program, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	options = append(options, expr.DisableBuiltin("type"), expr.Patch(rewriter), expr.Patch(callForgetter{}))
	code, err := expr.Compile(source, options...)
	if rewriter.mistake != nil {
		err = rewriter.mistake.Bind(file.NewSource(source))
	}
	if err == nil {
		return &Program{code}, nil
	}
	var located *file.Error
	if !errors.As(err, &located) {
		located = &file.Error{Line: 1, Message: err.Error()}
	}
	return nil, fmt.Errorf("line %d, column %d: %s", located.Line, located.Column+1, located.Message)
}

// Key evaluates a program from CompileKey. With no key, the error is a *message.Problem.
func (p *Program) Key(c *message.Content) (string, error) {
	run := &evaluation{content: c, forKey: true}
	environment := run.environment()
	value, err := expr.Run(p.code, &environment)
	text, isText := value.(string)
	switch {
	case run.pastLimit != nil:
		return "", run.pastLimit
	case len(run.missing) > 0:
		return "", run.missing[0]
	case err != nil:
		return "", failure(err)
	case value != nil && !isText:
		return "", &message.Problem{Reason: ReasonFailed, Detail: fmt.Sprintf("the key is of type %T, not text", value)}
	case strings.TrimSpace(text) == "":
		return "", &message.Problem{Reason: ReasonEmptyKey}
	}
	return strings.Clone(text), nil // text may share the message's data
}

// Matches evaluates a program from CompileCondition. The error, a *message.Problem, is for a body past a
// limit or a function that fails; a field that is missing only makes its comparison false.
func (p *Program) Matches(c *message.Content, attempts int) (bool, error) {
	run := &evaluation{content: c}
	value, err := expr.Run(p.code, &conditionEnvironment{run.environment(), attempts})
	switch {
	case run.pastLimit != nil:
		return false, run.pastLimit
	case len(run.missing) > 0:
		return false, nil
	case err != nil:
		return false, failure(err)
	}
	return value == true, nil
}

func failure(err error) *message.Problem {
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	return &message.Problem{Reason: ReasonFailed, Detail: message.Printable(firstLine, maxDetailBytes)}
}
