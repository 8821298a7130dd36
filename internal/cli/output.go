package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"boqd/internal/message"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"
)

// print writes one result: value with --json, or else the sentence.
func (a *app) print(value any, format string, args ...any) error {
	if a.json {
		return writeJSON(a.Stdout, value)
	}
	_, err := fmt.Fprintln(a.Stdout, printable(fmt.Sprintf(format, args...)))
	return err
}

// notice tells the operator something on stderr, where it cannot spoil a result.
func (a *app) notice(format string, args ...any) {
	fmt.Fprintln(a.Stderr, printable(fmt.Sprintf(format, args...)))
}

// printTable writes items as JSON Lines with --json, or else as a table. Its header, which may be empty,
// has the columns' names with blanks between them.
func printTable[Item any](a *app, items []Item, header string, cells func(Item) []any) error {
	out := bufio.NewWriter(a.Stdout)
	if a.json {
		for _, item := range items {
			if err := writeJSON(out, item); err != nil {
				return err
			}
		}
		return out.Flush()
	}
	table := newTable(out)
	if header != "" {
		fmt.Fprintln(table, strings.ReplaceAll(header, " ", "\t"))
	}
	for _, item := range items {
		writeCells(table, cells(item)...)
	}
	_ = table.Flush() // out keeps the error
	return out.Flush()
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

func writeCells(table io.Writer, cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if at, isTime := cell.(time.Time); isTime && at.IsZero() {
			cell = "-"
		} else if isTime {
			cell = at.UTC().Format(time.RFC3339)
		}
		texts[i] = printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(table, strings.Join(texts, "\t"))
}

// eachField visits a struct's plain fields by their JSON names, leaving out blank ones and those that JSON would.
func eachField(record any, visit func(name string, value any)) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(record)) {
		name, omit, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		value := reflect.ValueOf(record).FieldByIndex(field.Index)
		_, printsItself := value.Interface().(fmt.Stringer)
		switch kind := value.Kind(); {
		case value.IsZero() && (omit != "" || kind == reflect.String):
		case kind == reflect.Struct && !printsItself:
			eachField(value.Interface(), visit)
		case printsItself || kind != reflect.Slice && kind != reflect.Pointer:
			visit(name, value.Interface())
		}
	}
}

// writeFields lists a struct's fields, one a line.
func writeFields(table io.Writer, record any) {
	eachField(record, func(name string, value any) { writeCells(table, "  "+name, value) })
}

// inline lists a struct's fields on one line, but for those that have a column of their own.
func inline(record any, except ...string) string {
	var pairs []string
	eachField(record, func(name string, value any) {
		if !slices.Contains(except, name) {
			pairs = append(pairs, fmt.Sprintf("%s: %v", name, value))
		}
	})
	return strings.Join(pairs, ", ")
}

// writeJSON also escapes the controls that JSON allows but a terminal may obey.
func writeJSON(w io.Writer, value any) error {
	rest, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var line []byte
	for {
		i := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
		if i < 0 {
			break
		}
		r, size := utf8.DecodeRune(rest[i:])
		line, rest = fmt.Appendf(append(line, rest[:i]...), `\u%04x`, r), rest[i+size:]
	}
	_, err = w.Write(append(append(line, rest...), '\n'))
	return err
}

// count writes a number with its noun, as in "1 message" and "2 messages".
func count(n int, noun string) string { return fmt.Sprint(n, " ", english.PluralWord(n, noun, "")) }

func printable(text string) string { return message.Printable(text, math.MaxInt) }

// printableLines is printable for text that keeps its line breaks.
func printableLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, printable(strings.TrimRight(line, "\r\n")))
	}
	return strings.Join(lines, "\n")
}

func terminalOf(stream any) (fd int, isTerminal bool) {
	file, isFile := stream.(*os.File)
	if !isFile {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// checkNotTerminal guards output that holds a message's own bytes.
func (a *app) checkNotTerminal() error {
	if _, isTerminal := terminalOf(a.Stdout); isTerminal {
		return errors.New("a message's own bytes could take over this terminal: send the output to a file or a pipe")
	}
	return nil
}
