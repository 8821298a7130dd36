package dashboard

import (
	"bytes"
	"strings"

	"boqd/internal/message"
	"boqd/internal/service"
	"boqd/internal/store"
)

// A browser posts every line end of a text area as CRLF, whatever it was given.
var toLineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// draft is a body that comes back from a text area with no byte changed but those the operator touched.
type draft struct {
	original string
	lineEnd  string
}

// draftOf refuses a body that would not survive the trip.
func draftOf(content *message.Content) (draft, error) {
	text, cut, err := content.Preview(service.PreviewBytes)
	if err != nil {
		return draft{}, store.Invalid("this body cannot be edited, because CCSID %d is not supported", content.CCSID)
	}
	if cut {
		return draft{}, store.Invalid("this body cannot be edited here, because it is larger than %d KB", service.PreviewBytes>>10)
	}
	rewritten, err := content.WithBody(text)
	if err != nil || isBinary(text) || !bytes.Equal(rewritten.Data, content.Message.Data) {
		return draft{}, store.Invalid("this body cannot be edited here, because some of its bytes are not text in CCSID %d", content.CCSID)
	}
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		if d := (draft{text, lineEnd}); d.restore(text) == text {
			return d, nil
		}
	}
	return draft{}, store.Invalid("this body cannot be edited here, because it mixes kinds of line end that a browser would make alike")
}

// restore gives posted text the original's line ends.
func (d draft) restore(posted string) string {
	return strings.ReplaceAll(toLineFeeds.Replace(posted), "\n", d.lineEnd)
}
