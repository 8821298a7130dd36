package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlySomeSkipsPassAStrictRun(t *testing.T) {
	run := func(action, reason string, strict bool) (bool, string) {
		var out strings.Builder
		ok := report(strings.NewReader(`{"Action":"pass","Package":"p","Test":"TestA"}
			{"Action":"output","Package":"p","Test":"TestB","Output":"`+reason+`"}
			{"Action":"`+action+`","Package":"p","Test":"TestB"}`), &out, strict)
		return ok, out.String()
	}
	for _, c := range []struct {
		action, reason string
		strict, ok     bool
	}{
		{"skip", "needs chromium", false, true},
		{"skip", "needs chromium", true, false},
		{"skip", "needs ../shared", true, true},
		{"fail", "wrong", false, false},
	} {
		ok, said := run(c.action, c.reason, c.strict)
		assert.Equal(t, c.ok, ok, c)
		assert.Contains(t, said, c.reason)
	}
}
