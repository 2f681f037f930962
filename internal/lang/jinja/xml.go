package jinja

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// toXML writes {root: {attribute: scalar, child: mapping or list}} as Salt's xml filter does.
func toXML(c *call) any {
	roots := c.dict()
	if roots.Len() == 0 {
		fail("xml() needs a mapping with the root element's name as its key")
	}
	out := c.newBuilder()
	out.add("<?xml version=\"1.0\" ?>\n")
	writeElement(out, value.Str(roots.Keys()[roots.Len()-1]), roots.Values()[roots.Len()-1], "")
	return out.value()
}

func escapeXML(v any) string {
	return strings.NewReplacer("&#34;", "&quot;", "&#39;", "'").Replace(escapeHTML(value.Str(usable(v))))
}

func writeElement(out *builder, tag string, content any, indent string) {
	out.budget.spend(64)
	switch content := content.(type) {
	case *value.List:
		for _, item := range content.Items {
			writeElement(out, tag, item, indent)
		}
	case *value.Dict:
		out.add(indent + "<" + tag)
		var children []any
		for key, item := range content.All() {
			if value.Hashable(item) {
				out.add(" " + value.Str(key) + `="` + escapeXML(item) + `"`)
			} else {
				children = append(children, key)
			}
		}
		if children == nil {
			out.add("/>\n")
			return
		}
		out.add(">\n")
		for _, key := range children {
			writeElement(out, value.Str(key), content.Get(key), indent+" ")
		}
		out.add(indent + "</" + tag + ">\n")
	default:
		out.add(indent + "<" + tag + ">" + escapeXML(content) + "</" + tag + ">\n")
	}
}
