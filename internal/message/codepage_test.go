package message

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func contentIn(ccsid, encoding int32, body string) *Content {
	content, _ := Parse(Message{Descriptor{CodedCharSetID: ccsid, Encoding: encoding}, []byte(body)})
	return content
}

func iconvName(ccsid int32) string {
	iso := map[int32]int{819: 1, 912: 2, 913: 3, 914: 4, 915: 5, 1089: 6, 813: 7, 916: 8, 920: 9, 923: 15}
	switch {
	case iso[ccsid] > 0:
		return fmt.Sprint("ISO-8859-", iso[ccsid])
	case ccsid == 878:
		return "KOI8-R"
	case ccsid >= 1250:
		return fmt.Sprint("WINDOWS-", ccsid%4096)
	}
	return fmt.Sprintf("IBM%03d", ccsid)
}

func TestCodePagesAgreeWithIconv(t *testing.T) {
	if known, _ := exec.Command("iconv", "-l").Output(); !bytes.Contains(known, []byte("IBM1148")) {
		t.Skip("needs the iconv of glibc")
	}
	for ccsid, page := range singleBytePages {
		// A blank between bytes keeps iconv from composing accents, and marks the bytes that it drops.
		blank, err := page.encode(" ")
		require.NoError(t, err)
		var input []byte
		var want []string
		for b, r := range page {
			if r != ' ' && r != utf8.RuneError {
				input, want = append(input, byte(b), blank[0]), append(want, string(r))
			}
		}
		iconv := exec.Command("iconv", "-c", "-f", iconvName(ccsid), "-t", "UTF-8")
		iconv.Stdin = bytes.NewReader(input)
		output, _ := iconv.Output()
		got := strings.Split(string(output), " ")
		require.Len(t, got, len(want)+1, "CCSID %d", ccsid)
		for i := range want {
			if got[i] != "" {
				assert.Equal(t, got[i], want[i], "CCSID %d, byte %X", ccsid, input[2*i])
			}
		}
	}
}

func TestTextAndEditInEveryPromisedCCSID(t *testing.T) {
	const text = "<a>AÑO [7] ü|\n</a>"
	for _, ccsid := range []int32{1208, 1200, 819, 850, 437, 1252, 37, 273, 284, 500, 1047, 1140, 1141, 1145, 1148} {
		edited, err := contentIn(ccsid, 546, "").WithBody(text)
		require.NoError(t, err, ccsid)
		got, err := contentIn(ccsid, 546, string(edited.Data)).Text()
		require.NoError(t, err)
		assert.Equal(t, text, got, ccsid)
	}
}

func TestDifferentBytesGiveDifferentText(t *testing.T) {
	for ccsid, page := range singleBytePages {
		seen := map[string]bool{}
		for b := range 256 {
			seen[string(page.decode([]byte{byte(b)}))] = true
		}
		assert.Len(t, seen, 256, "CCSID %d", ccsid)
	}
	seen := map[string]bool{}
	for _, body := range []string{"\xd8\x00", "\xd8\x01", "\xdc\x00", "\xff\xfd", "\xd8", "\xd9", "\xd8\x00\x00a", "\xd8\x00\x00b"} {
		for _, ccsid := range []int32{1200, 1208} {
			text, err := contentIn(ccsid, 273, body).Text()
			require.NoError(t, err)
			assert.False(t, seen[text], "%X in %d", body, ccsid)
			seen[text] = true
		}
	}
}

func TestBOMIsDroppedFromTextAndKeptInAnEdit(t *testing.T) {
	for _, test := range []struct {
		ccsid, encoding int32
		body, edited    string
	}{
		{1208, 546, "\xef\xbb\xbfa", "\xef\xbb\xbf😀"},
		{1200, 546, "\xff\xfea\x00", "\xff\xfe\x3d\xd8\x00\xde"},
		{1200, 273, "\xfe\xff\x00a", "\xfe\xff\xd8\x3d\xde\x00"},
		{1200, 273, "\x00a", "\xd8\x3d\xde\x00"},
	} {
		content := contentIn(test.ccsid, test.encoding, test.body)
		text, err := content.Text()
		require.NoError(t, err)
		assert.Equal(t, "a", text)
		edited, err := content.WithBody("😀")
		require.NoError(t, err)
		assert.Equal(t, test.edited, string(edited.Data))
	}
}

func TestWhatCannotBeWrittenOrRead(t *testing.T) {
	_, err := contentIn(500, 273, "").WithBody("a\n5 €")
	assert.EqualError(t, err, "CCSID 500 has no character '€' (U+20AC), used on line 2")
	_, err = contentIn(1208, 273, "").WithBody("\xff")
	assert.ErrorContains(t, err, "not valid UTF-8")
	_, err = contentIn(930, 273, "a").Text()
	assert.Equal(t, &Problem{ReasonUnknownCCSID, "CCSID 930"}, err)
}

func TestPreviewEndsBetweenCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("añ€😀"))).Draw(t, "text")
		ccsid := rapid.SampledFrom([]int32{1208, 1200}).Draw(t, "ccsid")
		body, err := Encode(text, ccsid, 546)
		require.NoError(t, err)
		limit := rapid.IntRange(0, len(body)+1).Draw(t, "limit")
		preview, truncated, err := contentIn(ccsid, 546, string(body)).Preview(limit)
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(text, preview))
		require.Equal(t, preview != text, truncated)
		shown, err := Encode(preview, ccsid, 546)
		require.NoError(t, err)
		require.True(t, len(shown) <= limit && len(shown) > limit-4)
	})
}
