package yaml

import (
	"strings"
	"sync"

	syntax "gopkg.in/yaml.v3"

	"github.com/brine-sh/brine/internal/data/value"
)

// simpleReader parses the YAML that most templates write: ASCII, in indented mappings and lists, with each scalar on
// one line and free of escapes. It makes the nodes that yaml.v3 would, and declines any other text, which yaml.v3
// then parses or refuses. YAML then takes 15% of a server's CPU for a highstate with a large pillar, not 35%.
type simpleReader struct {
	unread string
	// line is what remains of the current line, from the column indent. At the end of the text, indent is -1.
	line           string
	number, indent int
	declined       bool
	spare          []syntax.Node
	blocks         []*nodeBlock
}

// Nodes are many times the size of their text, and are needed only until values are built. So they are used again.
type nodeBlock [64]syntax.Node

var nodeBlocks = sync.Pool{New: func() any { return new(nodeBlock) }}

// parse returns nil for text that is not simple. As with yaml.v3's, nodes' lines are one too high.
func (r *simpleReader) parse(text string) *syntax.Node {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' {
			return nil
		}
	}
	r.unread, r.number = text, 1
	r.nextLine()
	root := r.collection(0)
	if r.declined || r.indent >= 0 {
		return nil
	}
	return root
}

// release ends the life of the nodes that parse made.
func (r *simpleReader) release() {
	for _, block := range r.blocks {
		clear(block[:])
		nodeBlocks.Put(block)
	}
}

// nextLine passes over blank lines and comments.
func (r *simpleReader) nextLine() {
	for r.unread != "" {
		var whole string
		whole, r.unread, _ = strings.Cut(r.unread, "\n")
		r.number++
		r.line, r.indent = strings.Trim(whole, " "), leadingSpaces(whole)
		if r.line != "" && r.line[0] != '#' {
			return
		}
	}
	r.line, r.indent = "", -1
}

func (r *simpleReader) node(kind syntax.Kind) *syntax.Node {
	if len(r.spare) == 0 {
		block := nodeBlocks.Get().(*nodeBlock)
		r.spare, r.blocks = block[:], append(r.blocks, block)
	}
	node := &r.spare[0]
	node.Kind, node.Line, r.spare = kind, r.number, r.spare[1:]
	return node
}

func (r *simpleReader) atItem() bool { return strings.HasPrefix(r.line, "- ") }

// collection reads the list or mapping that begins on the current line, up to a line that is not of it.
func (r *simpleReader) collection(depth int) *syntax.Node {
	r.declined = r.declined || r.indent < 0 || depth > value.DefaultNesting
	node, indent, isList := r.node(syntax.MappingNode), r.indent, r.atItem()
	node.Tag = "!!map"
	if isList {
		node.Kind, node.Tag = syntax.SequenceNode, "!!seq"
	}
	for !r.declined && r.indent == indent && r.atItem() == isList {
		if isList {
			node.Content = append(node.Content, r.item(depth))
		} else {
			key, item := r.pair(depth)
			node.Content = append(node.Content, key, item)
		}
	}
	return node
}

func (r *simpleReader) item(depth int) *syntax.Node {
	skipped := 1 + leadingSpaces(r.line[1:])
	r.line, r.indent = r.line[skipped:], r.indent+skipped
	if _, _, isPair := cutKey(r.line); isPair || r.atItem() {
		return r.collection(depth + 1)
	}
	defer r.nextLine()
	return r.scalar(r.line)
}

func (r *simpleReader) pair(depth int) (key, item *syntax.Node) {
	name, rest, isPair := cutKey(r.line)
	r.declined = !isPair
	key, item = r.scalar(name), r.scalar(rest)
	indent := r.indent
	r.nextLine()
	if rest == "" && (r.indent > indent || r.indent == indent && r.atItem()) {
		item = r.collection(depth + 1)
	}
	return key, item
}

// cutKey splits a line that begins with an unquoted key.
func cutKey(line string) (key, rest string, isPair bool) {
	key, rest, isPair = strings.Cut(line, ": ")
	if !isPair {
		key, isPair = strings.CutSuffix(line, ":")
	}
	isPair = isPair && key != "" && len(key) <= longestSimpleKey && opensPlainly(key)
	return strings.TrimRight(key, " "), strings.TrimLeft(rest, " "), isPair
}

func (r *simpleReader) scalar(text string) *syntax.Node {
	node := r.node(syntax.ScalarNode)
	switch last := len(text) - 1; {
	case text == "":
	case last > 0 && text[0] == '\'' && strings.IndexByte(text[1:], '\'') == last-1:
		node.Value, node.Style = text[1:last], syntax.SingleQuotedStyle
	case last > 0 && text[0] == '"' && strings.IndexAny(text[1:], `"\`) == last-1 && text[last] == '"':
		node.Value, node.Style = text[1:last], syntax.DoubleQuotedStyle
	case opensPlainly(text) && text[last] != ':' && !strings.Contains(text, ": ") && !strings.Contains(text, " #"):
		node.Value = text
	default:
		r.declined = true
	}
	// A value that is kept must not keep the whole text with it.
	node.Value = strings.Clone(node.Value)
	return node
}

// opensPlainly tells whether text starts with no sign that YAML gives a meaning.
func opensPlainly(text string) bool {
	return !strings.ContainsAny(text[:1], "-?:,[]{}#&*!|>'\"%@`") && !strings.HasPrefix(text, "...")
}
