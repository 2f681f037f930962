package output

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
)

type nester struct {
	Options
	lines []string
}

func (o Options) nested(data any, indent int) string {
	n := nester{Options: o}
	n.add(data, indent, "")
	return strings.Join(n.lines, "\n")
}

func (n *nester) line(indent int, c color, text, suffix string) {
	n.lines = append(n.lines, spaces(indent)+n.paint(c, Harmless(text))+suffix)
}

func (n *nester) unlessFailed(c color) color {
	if n.Failed {
		return red
	}
	return c
}

func (n *nester) add(data any, indent int, bullet string) {
	if bytes, ok := data.([]byte); ok && utf8.Valid(bytes) {
		data = string(bytes)
	}
	if indent > 4*value.MaxDepth {
		data = "..."
	}
	switch data := data.(type) {
	case *value.Dict:
		n.addDict(data, indent)
	case *value.List, value.Tuple:
		n.addList(value.Listify(data), indent)
	case string:
		for _, line := range splitLines(data) {
			n.line(indent, green, bullet+line, "")
			bullet = spaces(len(bullet))
		}
	default:
		n.line(indent, lightYellow, bullet+value.Str(data), "")
	}
}

func (n *nester) addDict(dict *value.Dict, indent int) {
	if indent > 0 {
		n.line(indent, n.unlessFailed(cyan), "----------", "")
	}
	for _, key := range sortedKeys(dict) {
		n.line(indent, n.unlessFailed(cyan), value.Str(key), ":")
		n.add(dict.Get(key), indent+4, "")
	}
}

func (n *nester) addList(items []any, indent int) {
	for _, item := range items {
		switch item.(type) {
		case *value.Dict, *value.List, value.Tuple:
			n.line(indent, n.unlessFailed(green), "|_", "")
			n.add(item, indent+2, "")
		default:
			n.add(item, indent, "- ")
		}
	}
}

func sortedKeys(dict *value.Dict) []any {
	return slices.SortedStableFunc(slices.Values(dict.Keys()), value.CompareKeys)
}

// noReturn shows why agents did not answer.
func (o Options) noReturn(reasons *value.Dict) string {
	n := nester{Options: o}
	for _, agent := range sortedKeys(reasons) {
		n.line(0, cyan, value.Str(agent), ":")
		for line := range strings.SplitSeq(value.Str(reasons.Get(agent)), "\n") {
			n.line(0, red, spaces(4)+line, "")
		}
	}
	return strings.Join(n.lines, "\n")
}
