// Package messagetest has the messages and sample files that tests share.
package messagetest

import (
	"fmt"
	"html"

	"boqd/internal/message"
	"boqd/internal/message/compose"
)

// Event returns a business event as XML with a namespace prefix. An empty value leaves its element out.
func Event(timestamp, order string) message.Message {
	element := func(name, value string) string {
		if value == "" {
			return ""
		}
		return fmt.Sprintf("<ei:%s>%s</ei:%[1]s>", name, html.EscapeString(value))
	}
	return compose.Text(`<EnvioEntregado xmlns:ei="urn:example:eventos">` + element("timestamp", timestamp) +
		element("remitente", "tienda") + element("numeroDeOrden", order) + `</EnvioEntregado>`)
}
