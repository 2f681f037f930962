package shell

import (
	"fmt"
	"sort"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/brine-sh/brine/internal/data/value"
)

// maxNesting bounds shells within shells.
const maxNesting = 16

// setting is the kind of text that surrounds a hole.
type setting int

const (
	bare setting = iota
	// inQuotes is inside the author's own quotes.
	inQuotes
	// opaque is anywhere else that quotes do not make a word: arithmetic, ${…}, a here-document.
	opaque
)

// hole is one piece of event text, and where it stands.
type hole struct {
	text   string
	quoted bool
	start  int

	setting setting
	// inWord is false in a comment.
	inWord bool
	// reread is true in backticks and here-documents, whose end the shell finds before it looks at any quotes.
	reread bool
}

func (h *hole) quoteCounts() bool {
	return h.quoted && h.setting == bare && h.inWord && !h.reread
}

// outline is a line with a harmless word in place of each piece of event text. So its syntax is the author's alone,
// and the check is whether the real text would leave that syntax as it is.
type outline struct {
	source      string
	placeholder string
	holes       []*hole
	depth       int
}

func checkLine(line value.Text, depth int) error {
	line = line.WithoutPlainWords()
	text, found := firstUnsafe(line)
	if !found {
		return nil
	}
	if depth > maxNesting {
		return &UnsafeTextError{Text: text, Reason: "stands in too many nested shells to check"}
	}
	o := newOutline(line, depth)
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(o.source), "")
	if err != nil {
		return &UnsafeTextError{Text: text, Reason: fmt.Sprintf("stands in a command that does not parse (%v)", err)}
	}
	syntax.Walk(file, o.place)
	for _, h := range o.holes {
		if !h.quoteCounts() {
			if err := checkCharacters(h.text, h.setting == inQuotes); err != nil {
				return err
			}
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if err == nil {
			err = o.checkNode(node)
		}
		return err == nil
	})
	return err
}

func newOutline(line value.Text, depth int) *outline {
	o := &outline{placeholder: "Event_", depth: depth}
	for n := 0; strings.Contains(line.S, o.placeholder); n++ {
		o.placeholder = fmt.Sprintf("Event%d_", n)
	}
	var source strings.Builder
	copied := 0
	for _, span := range line.Spans {
		if span.Mark == value.Safe {
			continue
		}
		before := line.S[copied:span.Start]
		source.WriteString(before)
		// After a backslash, the quote that opens the word would be an ordinary character.
		escaped := (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1
		o.holes = append(o.holes, &hole{
			text: line.S[span.Start:span.End], quoted: span.Mark == value.Quoted && !escaped, start: source.Len(),
		})
		fmt.Fprintf(&source, "%s%d_", o.placeholder, len(o.holes)-1)
		copied = span.End
	}
	o.source = source.String() + line.S[copied:]
	return o
}

func (o *outline) within(node syntax.Node) []*hole {
	from := func(position syntax.Pos) int {
		return sort.Search(len(o.holes), func(i int) bool { return o.holes[i].start >= int(position.Offset()) })
	}
	first := from(node.Pos())
	return o.holes[first:max(first, from(node.End()))]
}

// place notes each hole's surroundings. The walk goes inwards, so the innermost construct has the last word.
func (o *outline) place(node syntax.Node) bool {
	set := func(node syntax.Node, to setting, reread bool) {
		for _, h := range o.within(node) {
			h.setting, h.reread = to, h.reread || reread
		}
	}
	switch node := node.(type) {
	case *syntax.Lit:
		for _, h := range o.within(node) {
			h.inWord = true
		}
	case *syntax.SglQuoted, *syntax.DblQuoted:
		set(node, inQuotes, false)
	case *syntax.CmdSubst:
		set(node, bare, node.Backquotes)
	case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ExtGlob:
		set(node, opaque, false)
	case *syntax.Assign:
		if node.Index != nil {
			set(node.Index, opaque, false)
		}
	case *syntax.BinaryTest:
		// In [[ ]], bash evaluates both sides of a numeric comparison as arithmetic, quoted or not.
		if strings.HasPrefix(node.Op.String(), "-") {
			set(node, opaque, false)
		}
	case *syntax.Redirect:
		if node.Hdoc != nil {
			set(node.Hdoc, opaque, true)
		}
	}
	return true
}

func (o *outline) checkNode(node syntax.Node) error {
	switch node := node.(type) {
	case *syntax.ParamExp:
		if node.Param != nil {
			return o.refuseWithin(node.Param, "would be read as the name of a variable")
		}
	case *syntax.Assign:
		if node.Name != nil {
			return o.refuseWithin(node.Name, "would be read as the name of a variable")
		}
	case *syntax.FuncDecl:
		if node.Name != nil {
			return o.refuseWithin(node.Name, "would be read as the name of a function")
		}
	case *syntax.WordIter:
		return checkNoOptions(o.words(node.Items))
	case *syntax.Redirect:
		return o.checkHereDocument(node)
	case *syntax.Stmt:
		return o.checkStatement(node)
	case *syntax.BinaryCmd:
		return o.checkPipe(node)
	}
	return nil
}

func (o *outline) refuseWithin(node syntax.Node, reason string) error {
	if holes := o.within(node); len(holes) > 0 {
		return &UnsafeTextError{Text: holes[0].text, Reason: reason}
	}
	return nil
}

func (o *outline) checkHereDocument(redirect *syntax.Redirect) error {
	const reason = "would end the here-document"
	if redirect.Hdoc == nil {
		return nil
	}
	if err := o.refuseWithin(redirect.Word, reason); err != nil {
		return err
	}
	delimiter := o.unquote(redirect.Word.Parts, false)
	for _, h := range o.within(redirect.Hdoc) {
		line, _, _ := strings.Cut(o.source[strings.LastIndexByte(o.source[:h.start], '\n')+1:], "\n")
		if strings.TrimLeft(o.restore(line).S, "\t") == delimiter {
			return &UnsafeTextError{Text: h.text, Reason: reason}
		}
	}
	return nil
}

func (o *outline) checkStatement(statement *syntax.Stmt) error {
	argv := o.argv(statement)
	if err := checkCall(argv, o.depth); err != nil {
		return err
	}
	if err := checkNoOptions(argv); err != nil || !readsScriptFromInput(argv) {
		return err
	}
	for _, redirect := range statement.Redirs {
		input := redirect.Hdoc
		if redirect.Op == syntax.WordHdoc {
			input = redirect.Word
		}
		if input != nil {
			if err := checkLine(unvouched(o.restore(o.unquote(input.Parts, input == redirect.Hdoc))),
				o.depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkPipe catches `echo … | sh`.
func (o *outline) checkPipe(pipe *syntax.BinaryCmd) error {
	if pipe.Op != syntax.Pipe && pipe.Op != syntax.PipeAll || !readsScriptFromInput(o.argv(pipe.Y)) {
		return nil
	}
	if argv := o.argv(pipe.X); len(argv) > 1 && (argv[0].S == "echo" || argv[0].S == "printf") {
		return checkLine(joinWords(argv[1:]), o.depth+1)
	}
	return nil
}

func (o *outline) argv(statement *syntax.Stmt) []value.Text {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		return o.words(call.Args)
	}
	return nil
}

func (o *outline) words(words []*syntax.Word) []value.Text {
	texts := make([]value.Text, len(words))
	for i, word := range words {
		texts[i] = o.restore(o.unquote(word.Parts, false))
	}
	return texts
}

// unquote returns a word as the program receives it. What an expansion gives is not known, so it stands as the
// event text inside it, if any.
func (o *outline) unquote(parts []syntax.WordPart, quoted bool) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(removeBackslashes(part.Value, quoted))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(o.unquote(part.Parts, true))
		default:
			word.WriteString("expansion")
			for _, h := range o.within(part) {
				number, _, _ := strings.Cut(o.source[h.start+len(o.placeholder):], "_")
				word.WriteString(o.placeholder + number + "_")
			}
		}
	}
	return word.String()
}

func removeBackslashes(literal string, quoted bool) string {
	var plain strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (!quoted || strings.IndexByte("$`\"\\", literal[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(literal[i])
	}
	return plain.String()
}

// restore puts the event text back into part of the outline. Text whose quotes counted comes back without them, and
// is still marked Quoted.
func (o *outline) restore(part string) value.Text {
	var text value.Builder
	for {
		before, rest, found := strings.Cut(part, o.placeholder)
		text.Add(before)
		if !found {
			return text.Text()
		}
		number, after, _ := strings.Cut(rest, "_")
		if index, err := strconv.Atoi(number); err == nil && index >= 0 && index < len(o.holes) {
			text.AddText(o.holes[index].received())
		}
		part = after
	}
}

func (h *hole) received() value.Text {
	if words, err := Split(h.text); h.quoteCounts() && err == nil && len(words) == 1 {
		return value.Marked(words[0], value.Quoted)
	}
	return value.Marked(h.text, value.Raw)
}
