package highlight

import (
	"html"
	"html/template"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var ownTags = regexp.MustCompile(`<span class="[a-z]+">|</span>`)

func shown(marked template.HTML) string {
	return html.UnescapeString(ownTags.ReplaceAllString(string(marked), ""))
}

func TestValuesAreKeptAsWritten(t *testing.T) {
	for text, want := range map[string]string{
		`{"n":9007199254740993,"x":[1.50,1E3,{}],"s":" a\"\u00f1, {","n":[ ]}`: `{
  "n": 9007199254740993,
  "x": [
    1.50,
    1E3,
    {}
  ],
  "s": " a\"\u00f1, {",
  "n": []
}`,
		"<?xml version='1.0'?>\r\n<e:a k=\"1\t2\"><b> </b> <c/><!-- x --><d>1 &amp; <i>2</i> 3</d><f> <![CDATA[<x>]]> </f></e:a>": `<?xml version='1.0'?>
<e:a k="1	2">
  <b> </b>
  <c/>
  <!-- x -->
  <d>1 &amp; <i>2</i> 3</d>
  <f> <![CDATA[<x>]]> </f>
</e:a>`,
	} {
		assert.Equal(t, want, shown(For(text, false)(text)))
	}
	assert.EqualValues(t, "{\n  <span class=\"name\">&#34;a&#34;</span>: <span class=\"literal\">1</span>\n}", JSON(`{"a":1}`))
}

func TestOtherTextIsNotFormatted(t *testing.T) {
	assert.Nil(t, For("[INFO]  a, b", false))
	assert.Nil(t, For(" ", false))
	assert.NotNil(t, For(`{"cut": "sho`, true))
}

func TestAnyTextKeepsItsCharactersAndStaysText(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		"<", ">", "</", "/>", "<?", "?>", "<!", "<!--", "-->", "<![CDATA[", "]]>", "<!DOCTYPE", "<script>", "=", `"`, "'", `\`,
		"{", "}", "[", "]", ",", ":", "a", "ñ", "1.0", "&lt;", " ", "\n",
	}))
	squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "pieces"), "")
		for _, format := range []func(string) template.HTML{XML, JSON} {
			marked := format(text)
			require.NotContains(t, ownTags.ReplaceAllString(string(marked), ""), "<")
			require.Equal(t, squeeze(text), squeeze(shown(marked)))
		}
	})
}

var hostile = []string{"[", "[1,", "<a>", "</a>", "<!--", `<a b="`, `["\`, "<![CDATA["}

func fill(piece string) string { return strings.Repeat(piece, 256<<10/len(piece)) }

func TestOutputGrowsNoFasterThanTheText(t *testing.T) {
	for _, piece := range hostile {
		text := fill(piece)
		assert.Less(t, len(For(text, true)(text)), 25*len(text), piece)
	}
}

func BenchmarkFullPreview(b *testing.B) {
	for _, piece := range append(hostile, `<e:a k="1">text</e:a>`, `{"key":"text","n":1.5},`) {
		text := fill(piece)
		b.Run(piece, func(b *testing.B) {
			for b.Loop() {
				For(text, true)(text)
			}
		})
	}
}
