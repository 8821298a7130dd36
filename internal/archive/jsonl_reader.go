package archive

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"boqd/internal/message"

	"github.com/go-json-experiment/json/jsontext"
)

var jsonlDefaults = message.NewDescriptor().MQMD()

func readJSONLRecord(lines *lineReader) (Item, bool) {
	for lines.next() {
		if lines.tooLong {
			return Item{Line: lines.number, Err: errLineTooLong}, true
		}
		// Files that were joined have a BOM in the middle.
		if line := bytes.TrimSpace(bytes.TrimPrefix(lines.text, []byte("\ufeff"))); len(line) > 0 {
			record := jsonlRecord{mqmd: bytes.Clone(jsonlDefaults)}
			m, err := record.parse(line)
			return Item{Line: lines.number, Message: m, Source: record.source, Err: err}, true
		}
	}
	return Item{}, false
}

type jsonlRecord struct {
	mqmd     []byte
	bodyName string
	body     []byte
	sha256   []byte
	source   Source
}

func (r *jsonlRecord) parse(line []byte) (message.Message, error) {
	if err := eachMember(line, r.member); err != nil {
		return message.Message{}, err
	}
	descriptor, err := message.ParseMQMD(r.mqmd)
	if err != nil {
		return message.Message{}, err
	}
	data, err := r.data(descriptor)
	if err != nil {
		return message.Message{}, err
	}
	if len(data) > message.MaxSize {
		return message.Message{}, errTooLarge
	}
	if sum := sha256.Sum256(data); len(r.sha256) > 0 && !bytes.EqualFold(r.sha256, hex.AppendEncode(nil, sum[:])) {
		return message.Message{}, errors.New(`the message does not match "sha256"; if it was edited on purpose, delete that field`)
	}
	return message.Message{Descriptor: descriptor, Data: data}, nil
}

// member ignores names that it does not know, so that a row of any table will do.
func (r *jsonlRecord) member(name string, value jsontext.Value) error {
	switch name {
	case "body", "bodybase64", "data":
		if r.bodyName != "" {
			return errors.New(`the record has more than one of "body", "bodyBase64" and "data"`)
		}
		r.bodyName, r.body = name, scalar(value)
	case "sha256":
		r.sha256 = scalar(value)
	case "queue":
		r.source.Queue = strings.TrimSpace(string(scalar(value)))
	case "queuemanager":
		r.source.QueueManager = strings.TrimSpace(string(scalar(value)))
	case "descriptor":
		if value.Kind() != '{' {
			return errors.New(`"descriptor" must be an object`)
		}
		return eachMember(value, r.descriptorField)
	}
	return nil
}

func (r *jsonlRecord) descriptorField(name string, value jsontext.Value) error {
	f, known := fieldsByName[name]
	switch {
	case !known:
		return fmt.Errorf("the descriptor has no field %q", message.Printable(name, 40))
	case f.kind == numberField || f.kind == bytesField:
		return f.set(r.mqmd, f.kind, scalar(value))
	case value.Kind() != '{':
		return f.set(r.mqmd, textField, scalar(value))
	}
	return eachMember(value, func(name string, digits jsontext.Value) error {
		text, err := hex.AppendDecode(nil, scalar(digits))
		if name != "hex" || err != nil {
			return fmt.Errorf(`%s must be text or {"hex": "digits"}`, f.name)
		}
		return f.set(r.mqmd, textField, text)
	})
}

func (r *jsonlRecord) data(d message.Descriptor) ([]byte, error) {
	switch {
	case r.bodyName == "":
		return nil, errors.New(`the record has no "body", "bodyBase64" or "data"`)
	case r.bodyName != "body":
		data, err := base64.StdEncoding.AppendDecode(nil, r.body)
		if err != nil {
			return nil, fmt.Errorf("%q is not base64: %w", r.bodyName, err)
		}
		return data, nil
	case hasHeader(d):
		return nil, fmt.Errorf(`a message of format %s starts with a binary header, so it needs "data" in base64`, d.Format)
	}
	data, err := message.Encode(string(r.body), d.CodedCharSetID, d.Encoding)
	if err != nil {
		return nil, fmt.Errorf(`write "body": %w`, err)
	}
	return data, nil
}

// scalar returns a copy of a string's content, or of any other value as written.
func scalar(value jsontext.Value) []byte {
	if value.Kind() != '"' {
		return bytes.Clone(value)
	}
	text, _ := jsontext.AppendUnquote(nil, value) // the decoder has checked it
	return text
}

// eachMember visits the members of an object that are not null, by name in lower case. Unlike encoding/json,
// jsontext refuses invalid UTF-8 and lone surrogates, where replacing them would alter a message.
func eachMember(object []byte, visit func(name string, value jsontext.Value) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	invalid := func() error {
		return fmt.Errorf("the line is not one JSON object in UTF-8, or is cut short, after byte %d", decoder.InputOffset())
	}
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return invalid()
	}
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return invalid()
		}
		if token.Kind() == '}' {
			break
		}
		name := strings.ToLower(token.String())
		value, err := decoder.ReadValue()
		if err != nil {
			return invalid()
		}
		if value.Kind() == 'n' {
			continue
		}
		if err := visit(name, value); err != nil {
			return err
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return invalid()
	}
	return nil
}
