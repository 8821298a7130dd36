package dashboard

import (
	"html/template"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"

	"github.com/dustin/go-humanize"
)

// functions are what templates may call. base is the public path of the overview.
func (l *language) functions(base string) template.FuncMap {
	version := staticVersion()
	return template.FuncMap{
		"t":       l.text,
		"plural":  l.plural,
		"number":  l.number,
		"label":   l.label,
		"reason":  l.reason,
		"fault":   l.fault,
		"refusal": l.refusal,
		"problem": l.problem,

		"base":   func() string { return base },
		"static": func(name string) string { return base + "/static/" + name + "?v=" + version },

		"instant":   func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
		"utc":       func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"size":      func(bytes int) string { return humanize.IBytes(uint64(bytes)) },
		"mqReason":  func(code int) string { return mqi.Reason(code).String() },
		"idText":    idText,
		"int":       func(n int32) int { return int(n) },
		"printable": func(text string) string { return message.Printable(text, len(text)*utf8.UTFMax) },
		"percent":   percent,
		"sentence":  sentence,
	}
}

// percent is a length for SVG, which needs no inline style.
func percent(part, whole int) string {
	return strconv.FormatFloat(100*float64(part)/float64(max(whole, 1)), 'f', 2, 64) + "%"
}

// sentence gives a capital to text that is written to follow "error:" in a terminal.
func sentence(text string) string {
	first, rest, _ := strings.Cut(text, " ")
	if letters := []rune(first); len(letters) > 0 {
		first = strings.ToUpper(string(letters[0])) + string(letters[1:])
	}
	return strings.TrimSpace(first + " " + rest)
}
