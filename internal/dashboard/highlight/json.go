package highlight

import (
	"html/template"
	"strings"
)

// JSON formats JSON without decoding it, so numbers keep their digits and strings their escapes.
func JSON(text string) template.HTML {
	var w writer
	justOpened := false
	for rest := strings.TrimLeft(text, blanks); rest != ""; {
		token := rest[:tokenLength(rest)]
		rest = strings.TrimLeft(rest[len(token):], blanks)
		closes := token == "}" || token == "]"
		if closes {
			w.depth--
		}
		if closes != justOpened {
			w.breakLine()
		}
		switch justOpened = token == "{" || token == "["; {
		case justOpened:
			w.write("", token)
			w.depth++
		case closes:
			w.write("", token)
		case token == ",":
			w.write("", token)
			w.breakLine()
		case token == ":":
			w.write("", ": ")
		case token[0] != '"':
			w.write("literal", strings.TrimRight(token, blanks))
		case strings.HasPrefix(rest, ":"):
			w.write("name", token)
		default:
			w.write("string", token)
		}
	}
	return w.result()
}

func tokenLength(text string) int {
	if text[0] != '"' {
		if end := strings.IndexAny(text, `{}[],:"`); end >= 0 {
			return max(end, 1)
		}
		return len(text)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}
