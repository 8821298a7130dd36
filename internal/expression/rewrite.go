package expression

import (
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
)

// rewriter adapts a parsed expression, from its leaves up, to fields that may be missing and are text as
// written. expr-lang checks the types of the result.
type rewriter struct {
	forKey  bool
	mistake *file.Error
}

var structures = map[string]reflect.Type{"md": reflect.TypeFor[descriptor](), "dlh": reflect.TypeFor[deadLetter]()}

// Visit implements ast.Visitor.
func (r *rewriter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if slices.Contains([]string{"body", "type", "md", "dlh"}, n.Value) {
			*node = call(n, n.Value)
		}
	case *ast.MemberNode:
		*node = r.member(n)
	case *ast.CallNode:
		r.checkXPath(n)
	case *ast.BuiltinNode:
		if (n.Name == "int" || n.Name == "float") && len(n.Arguments) == 1 {
			n.Arguments[0] = numeric(n.Arguments[0])
		}
	case *ast.BinaryNode:
		*node = binary(n)
	}
}

// callForgetter makes expr-lang check the arguments of calls. It checks once before each visitor, drops
// the errors, and from then on trusts any call that has a type. Visitors with ShouldRepeat run last.
type callForgetter struct{}

// Visit implements ast.Visitor.
func (callForgetter) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.CallNode); ok {
		n.SetType(reflect.TypeFor[any]())
	}
}

func (callForgetter) Reset()             {}
func (callForgetter) ShouldRepeat() bool { return false }

// member lets the fields of md and dlh be written in any letter case, as IBM's MsgId is Go's MsgID.
func (r *rewriter) member(n *ast.MemberNode) ast.Node {
	owner := calledName(n.Node)
	name, isConstant := n.Property.(*ast.StringNode)
	if structures[owner] == nil || !isConstant {
		return n
	}
	written := owner + "." + name.Value
	field, exists := structures[owner].FieldByNameFunc(func(f string) bool { return strings.EqualFold(f, name.Value) })
	if !exists || field.Anonymous {
		r.report(n, "unknown field "+written)
		return n
	}
	name.Value = field.Name
	if r.forKey && field.Type.Kind() == reflect.String {
		return call(n, "$required", &ast.StringNode{Value: written}, n)
	}
	return n
}

func (r *rewriter) checkXPath(n *ast.CallNode) {
	if calledName(n) != "xpath" || len(n.Arguments) != 1 {
		return
	}
	if path, isConstant := n.Arguments[0].(*ast.StringNode); isConstant {
		if _, err := compileXPath(path.Value); err != nil {
			r.report(path, err.Error())
		}
	}
}

func (r *rewriter) report(at ast.Node, mistake string) {
	if r.mistake == nil {
		r.mistake = &file.Error{Location: at.Location(), Message: mistake}
	}
}

func binary(n *ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "??":
		n.Left = guarded("$orNil", n.Left)
	case "+":
		if isNumber(n.Left) || isNumber(n.Right) {
			n.Left, n.Right = numeric(n.Left), numeric(n.Right)
		}
	case "-", "*", "/", "%", "**", "^":
		n.Left, n.Right = numeric(n.Left), numeric(n.Right)
	case "==", "!=", "<", "<=", ">", ">=":
		return comparison(n)
	case "in":
		if isField(n.Left) {
			return guarded("$orFalse", call(n, "$among", n.Left, n.Right))
		}
		return guarded("$orFalse", n)
	case "contains", "startsWith", "endsWith", "matches":
		return guarded("$orFalse", n)
	}
	return n
}

func comparison(n *ast.BinaryNode) ast.Node {
	if isNil(n.Left) || isNil(n.Right) {
		n.Left, n.Right = guarded("$orNil", n.Left), guarded("$orNil", n.Right)
		return n
	}
	if isField(n.Left) || isField(n.Right) {
		ordering := &ast.BoolNode{Value: n.Operator != "==" && n.Operator != "!="}
		n.Left, n.Right = call(n, "$compare", n.Left, n.Right, ordering), &ast.IntegerNode{}
	}
	return guarded("$orFalse", n)
}

// isField reports whether a node is a look-up in the message, alone or before a ?? default.
func isField(node ast.Node) bool {
	if n, ok := node.(*ast.BinaryNode); ok && n.Operator == "??" {
		return isField(n.Left)
	}
	name := calledName(node)
	if name == "$orNil" {
		return isField(node.(*ast.CallNode).Arguments[1])
	}
	return name == "json" || name == "xpath" || name == "property"
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

func isNumber(node ast.Node) bool {
	if n, ok := node.(*ast.BinaryNode); ok && n.Operator != "??" && (isNumber(n.Left) || isNumber(n.Right)) {
		return true
	}
	value := reflect.Zero(node.Type())
	return value.CanInt() || value.CanFloat() || calledName(node) == "number"
}

func numeric(node ast.Node) ast.Node {
	if isField(node) {
		return call(node, "number", node)
	}
	return node
}

func guarded(guard string, node ast.Node) ast.Node {
	return call(node, guard, call(node, "$mark"), node)
}

// call builds a call that errors locate at the node it stands for.
func call(at ast.Node, function string, arguments ...ast.Node) ast.Node {
	n := &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: arguments}
	n.SetLocation(at.Location())
	n.Callee.SetLocation(at.Location())
	return n
}

func calledName(node ast.Node) string {
	if n, ok := node.(*ast.CallNode); ok {
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return callee.Value
		}
	}
	return ""
}
