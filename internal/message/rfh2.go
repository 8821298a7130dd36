package message

import (
	"bytes"
	"cmp"
	"fmt"
)

// RFH2 is a rules and formatting header, which carries message properties in XML-like folders.
type RFH2 struct {
	Layout
	Flags          int32
	NameValueCCSID int32

	folders    [][]byte
	folderPage codePage
}

// Name returns "MQRFH2".
func (*RFH2) Name() string { return "MQRFH2" }

// Folders returns the text of each folder, without its padding.
func (h *RFH2) Folders() []string {
	folders := make([]string, len(h.folders))
	for i, folder := range h.folders {
		text, _, _ := bytes.Cut(decodeWithoutBOM(h.folderPage, folder), []byte{0})
		folders[i] = string(bytes.TrimRight(text, " "))
	}
	return folders
}

func readRFH2(f headerFields) (Header, int, error) {
	size := int(f.number(8))
	if size < rfh2FixedSize || size > len(f.data) {
		return nil, 0, fmt.Errorf("the MQRFH2's length is %d, and must be from %d to the %d bytes left",
			size, rfh2FixedSize, len(f.data))
	}
	h := &RFH2{Layout: f.next(12), Flags: f.number(28), NameValueCCSID: f.number(32)}
	for offset := rfh2FixedSize; offset < size; {
		room := size - offset - 4
		if room < 0 || f.number(offset) < 0 || int(f.number(offset)) > room {
			return nil, 0, fmt.Errorf("folder %d does not fit in its MQRFH2 of %d bytes", len(h.folders)+1, size)
		}
		if len(h.folders) == maxFolders {
			return nil, 0, fmt.Errorf("the MQRFH2 has more than %d folders", maxFolders)
		}
		end := offset + 4 + int(f.number(offset))
		h.folders = append(h.folders, f.data[offset+4:end])
		offset = end
	}
	var unknown *Problem
	if h.folderPage, unknown = codePageOf(h.NameValueCCSID, f.layout.Encoding); unknown != nil && len(h.folders) > 0 {
		return nil, 0, fmt.Errorf("the MQRFH2's folders are in CCSID %d, which is not supported", h.NameValueCCSID)
	}
	return h, size, nil
}

// Property is a message property.
type Property struct {
	Folder string // "usr" for an application's own, "jms" and "mcd" for those of JMS
	Name   string // with dots between the names of nested groups
	Type   string // the dt attribute, such as "i4" or "boolean"; "string" without one; "null" for xsi:nil
	Value  string // as written
}

// Properties returns the properties of every MQRFH2, in order. A damaged folder gives those before the damage.
func (c *Content) Properties() []Property {
	return c.properties.get(func() (properties []Property) {
		for _, header := range c.Headers {
			if rfh2, ok := header.(*RFH2); ok {
				for _, folder := range rfh2.Folders() {
					properties = appendProperties(properties, folder)
				}
			}
		}
		return properties
	})
}

// appendProperties adds the elements of a folder that have no children.
func appendProperties(properties []Property, folder string) []Property {
	var (
		path     []string // the folder, then the dotted name of each open element
		isLeaf   bool
		dataType string
		value    []byte
	)
	for xml := newXMLScanner([]byte(folder)); len(properties) < maxProperties && xml.scan(); {
		switch xml.kind {
		case xmlStart:
			name := string(xml.name)
			if len(path) > 1 {
				name = path[len(path)-1] + "." + name
			}
			path = append(path, name[:min(len(name), maxNameBytes)])
			isLeaf, dataType, value = true, "", value[:0]
		case xmlAttribute:
			if name, text := string(xml.name), string(xml.appendText(nil)); name == "dt" {
				dataType = cmp.Or(dataType, text)
			} else if name == "nil" && text == "true" {
				dataType = "null"
			}
		case xmlText:
			value = xml.appendText(value)
		case xmlEnd:
			if isLeaf && len(path) > 1 {
				properties = append(properties, Property{path[0], path[len(path)-1], cmp.Or(dataType, "string"), string(value)})
			}
			path, isLeaf = path[:len(path)-1], false
		}
	}
	return properties
}
