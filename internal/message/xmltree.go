package message

import "github.com/antchfx/xmlquery"

// XML returns the body as a tree for XPath, with local names only, or a *Problem. The tree is shared: read only.
func (c *Content) XML() (*xmlquery.Node, error) {
	tree := c.tree.get(func() xmlTree {
		page, problem := codePageOf(c.CCSID, c.Encoding)
		if problem != nil {
			return xmlTree{problem: problem}
		}
		text := decodeWithoutBOM(page, c.Body)
		if firstMark(text) != '<' {
			return xmlTree{problem: &Problem{ReasonNotXML, "it does not start with <"}}
		}
		return buildTree(newXMLScanner(writable(page, text)))
	})
	if tree.problem != nil {
		return nil, tree.problem
	}
	return tree.document, nil
}

type xmlTree struct {
	document *xmlquery.Node
	problem  *Problem
}

// buildTree stands in for xmlquery.Parse, which has no limits, obeys the encoding declaration, refuses
// invalid UTF-8 and keeps prefixes.
func buildTree(xml *xmlScanner) xmlTree {
	document := &xmlquery.Node{Type: xmlquery.DocumentNode}
	element := document
	var text []byte
	for nodes := 0; xml.scan(); {
		if xml.kind == xmlText {
			text = xml.appendText(text)
			continue
		}
		if len(text) > 0 {
			xmlquery.AddChild(element, &xmlquery.Node{Type: xmlquery.TextNode, Data: string(text)})
			text = text[:0]
			nodes++
		}
		switch xml.kind {
		case xmlStart:
			child := &xmlquery.Node{Type: xmlquery.ElementNode, Data: string(xml.name)}
			xmlquery.AddChild(element, child)
			element = child
			nodes++
		case xmlAttribute:
			attribute := xmlquery.Attr{Value: string(xml.appendText(nil))}
			attribute.Name.Local = string(xml.name)
			element.Attr = append(element.Attr, attribute)
			nodes++
		case xmlEnd:
			element = element.Parent
		}
		if nodes > maxXMLNodes {
			return xmlTree{problem: &Problem{Reason: ReasonTooManyNodes}}
		}
	}
	return xmlTree{document, xml.problem}
}
