package expression

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// asNumber returns an int where the value is one, which keeps all 19 digits, and otherwise a float64.
func asNumber(value any) (number any, ok bool) {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return int(v.Int()), true
	case v.CanFloat():
		return v.Float(), true
	case v.Kind() == reflect.String:
		text := strings.TrimSpace(v.String())
		if n, err := strconv.Atoi(text); err == nil {
			return n, true
		}
		f, err := strconv.ParseFloat(text, 64)
		return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
	}
	return nil, false
}

// number counts a value that is not a number as missing.
func (e *evaluation) number(value any) any {
	if n, ok := asNumber(value); ok {
		return n
	}
	e.lacks("a number")
	return 1 // never part of a result, and safe to divide by
}

// compare orders two values, of which one is a field. A field is text until it meets a number or a
// boolean. Two texts are equal only as written, but are ordered as numbers if both are numbers.
func (e *evaluation) compare(left, right any, ordering bool) (int, error) {
	order, ok, err := compareValues(left, right, ordering)
	if !ok && err == nil {
		e.lacks("a number")
	}
	return order, err
}

func compareValues(left, right any, ordering bool) (order int, ok bool, err error) {
	a, leftIsNumber := asNumber(left)
	b, rightIsNumber := asNumber(right)
	leftText, leftIsText := left.(string)
	rightText, rightIsText := right.(string)
	_, leftIsBool := left.(bool)
	_, rightIsBool := right.(bool)
	bothNumbers := leftIsNumber && rightIsNumber
	switch {
	case leftIsText && rightIsText && (!ordering || !bothNumbers):
		return strings.Compare(leftText, rightText), true, nil
	case bothNumbers:
		return compareNumbers(a, b), true, nil
	case leftIsNumber && !leftIsText && rightIsText, rightIsNumber && !rightIsText && leftIsText:
		return 0, false, nil
	case (leftIsBool || rightIsBool) && !ordering:
		return strings.Compare(booleanText(left), booleanText(right)), true, nil
	}
	return 0, false, fmt.Errorf("cannot compare %T with %T", left, right)
}

func compareNumbers(a, b any) int {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	if x.CanInt() && y.CanInt() {
		return cmp.Compare(x.Int(), y.Int())
	}
	float := reflect.TypeFor[float64]()
	return cmp.Compare(x.Convert(float).Float(), y.Convert(float).Float())
}

// booleanText spells a boolean one way: XML Schema and MQRFH2 also write 1 and 0, and .NET writes True.
func booleanText(value any) string {
	text := strings.TrimSpace(fmt.Sprint(value))
	if b, err := strconv.ParseBool(text); err == nil {
		return strconv.FormatBool(b)
	}
	return text
}

// among is the in operator for a field, with the equality of compare.
func (*evaluation) among(field, collection any) (bool, error) {
	var members []reflect.Value
	switch v := reflect.ValueOf(collection); v.Kind() {
	case reflect.Map:
		members = v.MapKeys()
	case reflect.Slice:
		for _, member := range v.Seq2() {
			members = append(members, member)
		}
	default:
		return false, fmt.Errorf("in needs a list, not %T", collection)
	}
	for _, member := range members {
		if order, ok, err := compareValues(field, member.Interface(), false); err != nil || ok && order == 0 {
			return err == nil, err
		}
	}
	return false, nil
}
