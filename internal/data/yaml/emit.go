package yaml

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// emitter lays nodes out. Where lines fold and when quotes appear must equal libyaml's choices, because a file that
// Salt wrote would otherwise be reported as changed.
type emitter struct {
	out         strings.Builder
	step, width int
	ascii       bool
	readable    bool

	column int
	// indent is negative outside the root collection.
	indent    int
	flowLevel int
	// spaced says that the next word needs no space before it; atMargin, that the line has only indentation and
	// the dashes that count as such.
	spaced, atMargin bool
	// openEnded says that a block scalar keeps its final line breaks, so the document needs its end marked.
	openEnded bool
}

// place is what a node is to its parent.
type place int

const (
	asItem place = iota
	inMapping
	asSimpleKey
)

const longestSimpleKey = 128

func emit(root *node, options DumpOptions) string {
	e := emitter{step: 2, width: 80, ascii: options.ASCII, indent: -1, spaced: true, atMargin: true}
	e.readable = options.Readable
	if options.Indent >= 2 && options.Indent <= 9 {
		e.step = options.Indent
	}
	if options.Width < 0 {
		e.width = math.MaxInt
	} else if options.Width > 2*e.step {
		e.width = options.Width
	}
	if options.ExplicitStart {
		e.word("---")
	}
	e.node(root, asItem)
	e.newLine()
	if options.ExplicitEnd || e.openEnded {
		e.word("...")
		e.newLine()
	}
	return e.out.String()
}

// attach writes text directly after what came before.
func (e *emitter) attach(text string) {
	e.out.WriteString(text)
	e.column += utf8.RuneCountInString(text)
	e.spaced, e.atMargin = false, false
}

// word writes text after a space, if one is needed.
func (e *emitter) word(text string) {
	if !e.spaced {
		e.attach(" ")
	}
	e.attach(text)
}

// bullet starts a line with an indicator after which a nested block may begin.
func (e *emitter) bullet(indicator string) {
	e.newLine()
	e.word(indicator)
	e.atMargin = true
}

func (e *emitter) lineBreak(char rune) {
	e.out.WriteRune(char)
	e.column, e.atMargin = 0, true
}

// newLine moves to the current indentation, on a new line unless this one is still short of it.
func (e *emitter) newLine() {
	indent := max(e.indent, 0)
	if !e.atMargin || e.column > indent || e.column == indent && !e.spaced {
		e.lineBreak('\n')
	}
	e.attach(strings.Repeat(" ", indent-e.column))
	e.spaced, e.atMargin = true, true
}

func (e *emitter) foldIfLong() {
	if e.column > e.width {
		e.newLine()
	}
}

func (e *emitter) node(n *node, at place) {
	if n.anchor != "" {
		if n.written {
			e.word("*" + n.anchor)
			return
		}
		n.written = true
		e.word("&" + n.anchor)
	}
	outer := e.indent
	defer func() { e.indent = outer }()
	inline := n.kind < sequenceNode || n.flow || e.flowLevel > 0 || len(n.children) == 0
	switch {
	case inline:
		e.indent = max(outer, 0) + e.step
	case outer < 0:
		e.indent = 0
	case n.kind == mappingNode || at == asItem || e.atMargin:
		// A list that is a key's value stands flush with the key.
		e.indent += e.step
	}
	switch {
	case n.kind < sequenceNode:
		e.scalar(n, at == asSimpleKey)
	case inline && n.kind == sequenceNode:
		e.bracketed("[", "]", n.children, 1, func(item []*node) { e.node(item[0], asItem) })
	case inline:
		e.bracketed("{", "}", n.children, 2, e.flowPair)
	case n.kind == sequenceNode:
		for _, item := range n.children {
			e.bullet("-")
			e.node(item, asItem)
		}
	default:
		for pair := range slices.Chunk(n.children, 2) {
			e.blockPair(pair)
		}
	}
}

func (e *emitter) bracketed(opening, closing string, children []*node, perEntry int, entry func([]*node)) {
	e.word(opening)
	e.spaced = true
	e.flowLevel++
	for i := 0; i < len(children); i += perEntry {
		if i > 0 {
			e.attach(",")
		}
		e.foldIfLong()
		entry(children[i : i+perEntry])
	}
	e.flowLevel--
	e.attach(closing)
}

func isSimpleKey(key *node) bool {
	return len(key.children) == 0 && len(key.text) <= longestSimpleKey && !strings.ContainsFunc(key.text, isBreak)
}

func (e *emitter) flowPair(pair []*node) {
	if isSimpleKey(pair[0]) {
		e.node(pair[0], asSimpleKey)
		e.attach(":")
	} else {
		e.word("?")
		e.node(pair[0], inMapping)
		e.foldIfLong()
		e.word(":")
	}
	e.node(pair[1], inMapping)
}

func (e *emitter) blockPair(pair []*node) {
	if isSimpleKey(pair[0]) {
		e.newLine()
		e.node(pair[0], asSimpleKey)
		e.attach(":")
	} else {
		e.bullet("?")
		e.node(pair[0], inMapping)
		e.bullet(":")
	}
	e.node(pair[1], inMapping)
}
