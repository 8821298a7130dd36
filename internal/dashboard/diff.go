package dashboard

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// diffContext is how many bytes are shown on each side of a change. Lines will not do: many bodies have only one.
const diffContext = 240

// change is unchanged text, which may have its middle left out, and then a replacement.
type change struct {
	Same, SameAfterGap string
	Gap                bool
	Removed, Added     string
}

// diff compares two texts. It widens each edit to whole words, so that a changed number reads as two numbers.
func diff(before, after string) []change {
	changes, at := []change{{}}, 0
	var removed, added strings.Builder
	take := func(same string) {
		removed.WriteString(same)
		added.WriteString(same)
	}
	// settle ends the open change at a word's end, and opens the next at a word's start.
	settle := func(same string, isLast bool) {
		rest := same
		if open := &changes[len(changes)-1]; removed.Len()+added.Len() > 0 {
			rest = strings.TrimLeftFunc(same, inWord)
			if take(same[:len(same)-len(rest)]); rest == "" && !isLast {
				return
			}
			open.Removed, open.Added = removed.String(), added.String()
			removed.Reset()
			added.Reset()
			changes = append(changes, change{})
		}
		kept := rest
		if !isLast {
			kept = strings.TrimRightFunc(rest, inWord)
		}
		take(rest[len(kept):])
		changes[len(changes)-1].keep(kept)
	}
	for _, edit := range udiff.Strings(before, after) {
		settle(before[at:edit.Start], false)
		removed.WriteString(before[edit.Start:edit.End])
		added.WriteString(edit.New)
		at = edit.End
	}
	settle(before[at:], true)
	return changes
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (c *change) keep(same string) {
	if c.Same = same; len(same) > 3*diffContext {
		c.Same, c.Gap, c.SameAfterGap = same[:runeStart(same, diffContext)], true, same[runeStart(same, len(same)-diffContext):]
	}
}

func runeStart(text string, offset int) int {
	for !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
