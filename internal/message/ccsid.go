package message

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/text/encoding/charmap"
)

//go:generate go run ./gentables

var charmaps = map[int32]*charmap.Charmap{
	37: charmap.CodePage037, 1047: charmap.CodePage1047, 1140: charmap.CodePage1140,

	437: charmap.CodePage437, 850: charmap.CodePage850, 852: charmap.CodePage852, 855: charmap.CodePage855,
	858: charmap.CodePage858, 860: charmap.CodePage860, 862: charmap.CodePage862, 863: charmap.CodePage863,
	865: charmap.CodePage865, 866: charmap.CodePage866, 878: charmap.KOI8R,

	819: charmap.ISO8859_1, 912: charmap.ISO8859_2, 913: charmap.ISO8859_3, 914: charmap.ISO8859_4,
	915: charmap.ISO8859_5, 1089: charmap.ISO8859_6, 813: charmap.ISO8859_7, 916: charmap.ISO8859_8,
	920: charmap.ISO8859_9, 923: charmap.ISO8859_15,

	// IBM numbers each Windows page twice: before and after it gained the euro sign.
	1250: charmap.Windows1250, 5346: charmap.Windows1250, 1251: charmap.Windows1251, 5347: charmap.Windows1251,
	1252: charmap.Windows1252, 5348: charmap.Windows1252, 1253: charmap.Windows1253, 5349: charmap.Windows1253,
	1254: charmap.Windows1254, 5350: charmap.Windows1254, 1255: charmap.Windows1255, 5351: charmap.Windows1255,
	1256: charmap.Windows1256, 5352: charmap.Windows1256, 1257: charmap.Windows1257, 5353: charmap.Windows1257,
	1258: charmap.Windows1258, 5354: charmap.Windows1258,
}

var singleBytePages = func() map[int32]*singleBytePage {
	pages := map[int32]*singleBytePage{}
	for ccsid, characters := range ebcdicTables {
		pages[ccsid] = (*singleBytePage)([]rune(characters))
	}
	for ccsid, table := range charmaps {
		page := new(singleBytePage)
		for b := range page {
			page[b] = table.DecodeByte(byte(b))
		}
		pages[ccsid] = page
	}
	return pages
}()

// byteOrder reads and appends integers.
type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func orderOf(encoding int32) byteOrder {
	const integerMask, reversed = 0xF, 2
	if encoding&integerMask == reversed {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

func codePageOf(ccsid, encoding int32) (codePage, *Problem) {
	switch ccsid {
	case 1208:
		return utf8Page{}, nil
	case 1200, 13488, 17584:
		return utf16Page{orderOf(encoding)}, nil
	}
	if page, known := singleBytePages[ccsid]; known {
		return page, nil
	}
	return nil, &Problem{ReasonUnknownCCSID, fmt.Sprintf("CCSID %d", ccsid)}
}

// Encode writes text in a CCSID. The MQ Encoding gives the byte order of UTF-16.
func Encode(text string, ccsid, encoding int32) ([]byte, error) {
	page, problem := codePageOf(ccsid, encoding)
	if problem != nil {
		return nil, problem
	}
	data, err := page.encode(text)
	if err != nil {
		return nil, fmt.Errorf("CCSID %d %w", ccsid, err)
	}
	return data, nil
}
