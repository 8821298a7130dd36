package message

import (
	"bytes"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// codePage converts between a CCSID and UTF-8. Unlike the decoders of x/text, which turn every invalid
// byte into U+FFFD, decode keeps different inputs different, because keys are made from its result.
type codePage interface {
	// decode returns either data itself (UTF-8) or a new slice with a spare byte for the XML lexer.
	decode(data []byte) []byte
	encode(text string) ([]byte, error)
	// boundary returns the start of the character that data[offset] is part of.
	boundary(data []byte, offset int) int
}

func decodeWithoutBOM(page codePage, data []byte) []byte {
	return bytes.TrimPrefix(page.decode(data), []byte(byteOrderMark))
}

// appendUndecodable stands for a byte that is no character: 0xFF, which UTF-8 never has, then its hex digits.
func appendUndecodable(text []byte, b byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(text, 0xFF, digits[b>>4], digits[b&0xF])
}

type utf8Page struct{}

func (utf8Page) decode(data []byte) []byte          { return data }
func (utf8Page) encode(text string) ([]byte, error) { return []byte(text), nil }

func (utf8Page) boundary(data []byte, offset int) int {
	for start := offset; start >= 0 && start > offset-utf8.UTFMax; start-- {
		if utf8.RuneStart(data[start]) {
			return start
		}
	}
	return offset
}

// singleBytePage holds the character of each byte, or U+FFFD where there is none.
type singleBytePage [256]rune

func (p *singleBytePage) decode(data []byte) []byte {
	size := 1
	for _, b := range data {
		size += utf8.RuneLen(p[b])
	}
	text := make([]byte, 0, size)
	for _, b := range data {
		if r := p[b]; r != utf8.RuneError {
			text = utf8.AppendRune(text, r)
		} else {
			text = appendUndecodable(text, b)
		}
	}
	return text
}

func (p *singleBytePage) encode(text string) ([]byte, error) {
	byteOf := make(map[rune]byte, len(p))
	for b, r := range p {
		byteOf[r] = byte(b)
	}
	delete(byteOf, utf8.RuneError)
	data := make([]byte, 0, len(text))
	line := 1
	for _, r := range text {
		b, ok := byteOf[r]
		if !ok {
			return nil, fmt.Errorf("has no character %q (%U), used on line %d", r, r, line)
		}
		if r == '\n' {
			line++
		}
		data = append(data, b)
	}
	return data, nil
}

func (*singleBytePage) boundary(_ []byte, offset int) int { return offset }

type utf16Page struct{ order byteOrder }

func (p utf16Page) decode(data []byte) []byte {
	text := make([]byte, 0, len(data)/2*3+4)
	for len(data) >= 2 {
		r, width := rune(p.order.Uint16(data)), 2
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			if pair := utf16.DecodeRune(r, rune(p.order.Uint16(data[2:]))); pair != utf8.RuneError {
				r, width = pair, 4
			}
		}
		if utf16.IsSurrogate(r) {
			text = appendUndecodable(appendUndecodable(text, data[0]), data[1])
		} else {
			text = utf8.AppendRune(text, r)
		}
		data = data[width:]
	}
	if len(data) == 1 {
		text = appendUndecodable(text, data[0])
	}
	return text
}

func (p utf16Page) encode(text string) ([]byte, error) {
	data := make([]byte, 0, 2*len(text))
	var units [2]uint16
	for _, r := range text {
		for _, unit := range utf16.AppendRune(units[:0], r) {
			data = p.order.AppendUint16(data, unit)
		}
	}
	return data, nil
}

func (p utf16Page) boundary(data []byte, offset int) int {
	const surrogateMask, leadingSurrogate = 0xFC00, 0xD800
	offset -= offset % 2
	if offset >= 2 && p.order.Uint16(data[offset-2:])&surrogateMask == leadingSurrogate {
		return offset - 2
	}
	return offset
}
