package archive

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

type fieldKind int

const (
	numberField fieldKind = iota
	textField
	bytesField
	hexTextField // text that a dump writes in hex
)

// field is a part of message.Descriptor.MQMD, with its names in a dump and in JSONL.
type field struct {
	code, name    string
	kind          fieldKind
	offset, width int
}

var fields = []field{
	{"RPT", "report", numberField, 8, 4},
	{"MST", "msgType", numberField, 12, 4},
	{"EXP", "expiry", numberField, 16, 4},
	{"FDB", "feedback", numberField, 20, 4},
	{"ENC", "encoding", numberField, 24, 4},
	{"CCS", "codedCharSetId", numberField, 28, 4},
	{"FMT", "format", textField, 32, 8},
	{"PRI", "priority", numberField, 40, 4},
	{"PER", "persistence", numberField, 44, 4},
	{"MSI", "msgId", bytesField, 48, 24},
	{"COI", "correlId", bytesField, 72, 24},
	{"BOC", "backoutCount", numberField, 96, 4},
	{"RTQ", "replyToQ", textField, 100, 48},
	{"RTM", "replyToQMgr", textField, 148, 48},
	{"USR", "userIdentifier", textField, 196, 12},
	{"ACC", "accountingToken", bytesField, 208, 32},
	{"AIX", "applIdentityData", hexTextField, 240, 32},
	{"PAT", "putApplType", numberField, 272, 4},
	{"PAN", "putApplName", textField, 276, 28},
	{"PTD", "putDate", textField, 304, 8},
	{"PTT", "putTime", textField, 312, 8},
	{"AOX", "applOriginData", hexTextField, 320, 4},
	{"GRP", "groupId", bytesField, 324, 24},
	{"MSQ", "msgSeqNumber", numberField, 348, 4},
	{"OFF", "offset", numberField, 352, 4},
	{"MSF", "msgFlags", numberField, 356, 4},
	{"ORL", "originalLength", numberField, 360, 4},
}

var fieldsByCode, fieldsByName = func() (byCode, byName map[string]field) {
	byCode, byName = map[string]field{}, map[string]field{}
	for _, f := range fields {
		byCode[f.code], byName[strings.ToLower(f.name)] = f, f
	}
	byName["ccsid"] = byCode["CCS"]
	for textCode, hexCode := range map[string]string{"AID": "AIX", "AOD": "AOX"} {
		asText := byCode[hexCode]
		asText.kind = textField
		byCode[textCode] = asText
	}
	return byCode, byName
}()

func (f field) in(mqmd []byte) []byte { return mqmd[f.offset : f.offset+f.width] }

func (f field) text(mqmd []byte) []byte { return bytes.TrimRight(f.in(mqmd), " ") }

func (f field) appendNumber(out, mqmd []byte) []byte {
	return strconv.AppendInt(out, int64(int32(binary.LittleEndian.Uint32(f.in(mqmd)))), 10)
}

// set reads a value in decimal, hex or text, as kind says. An empty number or hex value leaves the default.
func (f field) set(mqmd []byte, kind fieldKind, value []byte) error {
	if kind == textField {
		if value = bytes.TrimRight(value, " "); len(value) > f.width {
			return fmt.Errorf("%s has %d bytes, and holds at most %d", f.name, len(value), f.width)
		}
		padding := f.in(mqmd)[copy(f.in(mqmd), value):]
		for i := range padding {
			padding[i] = ' '
		}
		return nil
	}
	if value = bytes.TrimSpace(value); len(value) == 0 {
		return nil
	}
	if kind == numberField {
		// Data frames write a column that has gaps as floats.
		n, err := strconv.ParseInt(strings.TrimSuffix(string(value), ".0"), 10, 32)
		if err != nil {
			return fmt.Errorf("%s must be a whole number of 32 bits", f.name)
		}
		binary.LittleEndian.PutUint32(f.in(mqmd), uint32(n))
		return nil
	}
	if len(value) == 2*f.width {
		if _, err := hex.Decode(f.in(mqmd), value); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%s must be %d hex digits", f.name, 2*f.width)
}
