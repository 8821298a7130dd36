package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// ByteSize is a number of bytes, which may be written with a unit, as in "20 MB" or "16 MiB".
type ByteSize int

// value is one setting as it was written. It is parsed only if no higher layer replaces it.
type value struct {
	at     place
	text   string
	origin string
}

// valueError is a value that does not parse as its setting's type.
type valueError struct {
	value value
	cause error
}

func (e valueError) Error() string {
	return fmt.Sprintf("%s: %s: %v", e.value.origin, e.value.at.name, e.cause)
}

func (e valueError) Unwrap() error { return e.cause }

func (v value) parse() (any, error) {
	if strings.ContainsRune(v.text, utf8.RuneError) {
		return nil, errors.New("the value is not UTF-8 text; save it as UTF-8")
	}
	text := strings.TrimSpace(v.text)
	switch v.at.kind {
	case reflect.TypeFor[Secret]():
		if v.at.inFile {
			return readSecret(text)
		}
		return Secret(v.text), nil
	case reflect.TypeFor[int](), reflect.TypeFor[*int]():
		return parseInt(text)
	case reflect.TypeFor[bool]():
		return parseBool(text)
	case reflect.TypeFor[time.Duration]():
		return parseDuration(text)
	case reflect.TypeFor[ByteSize]():
		return parseByteSize(text)
	case reflect.TypeFor[Schedule]():
		return ParseSchedule(text)
	default:
		return text, nil
	}
}

func readSecret(path string) (Secret, error) {
	content, err := readText(path)
	if err != nil {
		return "", err
	}
	secret := strings.TrimRight(string(content), "\r\n")
	if secret == "" || strings.ContainsRune(secret, utf8.RuneError) {
		return "", fmt.Errorf("%s is empty or is not UTF-8 text", path)
	}
	return Secret(secret), nil
}

// parseInt reads decimal only, so that a leading zero does not mean octal. The range is that of .NET's int.
func parseInt(text string) (int, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%s is out of range", text)
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return int(number), nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is not true or false", text)
}

// timeSpan matches .NET's [days.]hours:minutes:seconds[.fraction].
var timeSpan = regexp.MustCompile(`^(?:(\d{1,5})\.)?([01]?\d|2[0-3]):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)

func parseDuration(text string) (time.Duration, error) {
	goForm := strings.ToLower(text)
	var days int
	if parts := timeSpan.FindStringSubmatch(text); parts != nil {
		days, _ = strconv.Atoi(parts[1]) // absent or at most five digits
		goForm = parts[2] + "h" + parts[3] + "m" + parts[4] + "s"
	} else if _, err := strconv.Atoi(text); err == nil {
		goForm += "s"
	}
	duration, err := time.ParseDuration(goForm)
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration such as 90s, 5m, 2h or 00:05:00", text)
	}
	return time.Duration(days)*24*time.Hour + duration, nil
}

func parseByteSize(text string) (ByteSize, error) {
	size, err := humanize.ParseBytes(text)
	// ParseBytes drops commas, which would read a decimal comma's "1,5 MB" as 15 MB.
	if err != nil || strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q is not a size such as 20 MB, 16 MiB or 1048576", text)
	}
	if size > math.MaxInt32 {
		return 0, fmt.Errorf("%s is out of range: it must be under 2 GiB", text)
	}
	return ByteSize(size), nil
}
