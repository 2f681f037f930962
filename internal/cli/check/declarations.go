package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// Declaration is one state, step or reaction. Its values may hold placeholders: see sketch.IsKnown.
type Declaration struct {
	Place
	ID               any
	Module, Function string
	Args             *value.Dict
	// Partial says that it may have more arguments than can be seen.
	Partial bool

	// isDotted says that it is written as module.function, which data seldom is.
	isDotted bool
	block    block
	argLines map[string]int
	// written is its list of arguments.
	written any
}

// Name is its name argument.
func (d *Declaration) Name() any {
	if name, ok := d.Args.Lookup("name"); ok {
		return name
	}
	return d.ID
}

// At returns where an argument is written.
func (d *Declaration) At(arg string) Place {
	if line, ok := d.argLines[arg]; ok {
		return d.block.place(line)
	}
	return d.Place
}

// Holding returns the declaration's first line that holds some text.
func (d *Declaration) Holding(text string) Place {
	if !strings.Contains(d.block.text.S, text) {
		return d.Place
	}
	return d.block.holding(text)
}

// block is one top-level key of a drawing, with all that is under it. Each is read alone, so that one which cannot be
// drawn well costs no other.
type block struct {
	drawing *sketch.Drawing
	text    value.Text
	// above counts the drawing's lines before it.
	above int
}

func (b block) place(line int) Place {
	return Place{b.drawing.File, b.drawing.SourceOf(b.above + line)}
}

// holding returns the first line that ends in some text, or else holds it, or else the block's first.
func (b block) holding(text string) Place {
	at := strings.Index(b.text.S, text+"\n")
	if at < 0 {
		at = max(strings.Index(b.text.S, text), 0)
	}
	return b.place(strings.Count(b.text.S[:at], "\n") + 1)
}

// children returns a block for each key under this one's, with this one's first line before it.
func (b block) children() []block {
	head := strings.IndexByte(b.text.S, '\n') + 1
	children := block{b.drawing, b.text.Slice(head, len(b.text.S)), b.above + 1}.split()
	for i, child := range children {
		children[i].text, children[i].above = value.Text{S: b.text.S[:head] + child.text.S}, child.above-1
	}
	return children
}

func (b block) hasGap() bool {
	last := b.above + strings.Count(b.text.S, "\n") + 1
	return slices.ContainsFunc(b.drawing.Gaps, func(line int) bool { return line > b.above && line <= last })
}

func blocksOf(drawing *sketch.Drawing) []block {
	return block{drawing: drawing, text: drawing.Text}.split()
}

func (b block) split() (blocks []block) {
	var start, offset int
	above, number, margin := b.above, b.above, len(b.text.S)
	for line := range strings.Lines(b.text.S) {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if indent <= margin && strings.TrimSpace(content) != "" && !strings.ContainsAny(content[:1], "#-]}:") {
			blocks = append(blocks, block{b.drawing, b.text.Slice(start, offset), above})
			start, above, margin = offset, number, indent
		}
		offset, number = offset+len(line), number+1
	}
	return append(blocks, block{b.drawing, b.text.Slice(start, offset), above})
}

// addDeclarations takes from a macro only what can be nothing but a state, since it may print any part of one.
func (s *Subject) addDeclarations(file *File, drawing *sketch.Drawing, isMacro bool) {
	for _, each := range blocksOf(drawing) {
		loaded, lines, _ := yaml.LoadWithLines(drawing.File, each.text) // checkSyntax judges the whole.
		top, _ := loaded.(*value.Dict)
		for id, body := range top.All() {
			switch key := value.Str(id); {
			case key == "include" && (!isMacro || !file.IsPillar):
				file.addIncludes(each, body)
			case key == "extend", key == "exclude", file.IsPillar:
			default:
				if drawing.Exact && !isMacro {
					file.verify(each.place(lines.Key(top, id)), id, body)
				}
				for _, declared := range each.declarations(id, body, lines, lines.Key(top, id), isMacro) {
					file.Declarations = append(file.Declarations, declared)
					file.Calls = append(file.Calls, s.callsOf(file, declared)...)
				}
			}
		}
	}
}

// verify has the compiler judge the form of a declaration.
func (f *File) verify(at Place, id, body any) {
	high, err := sls.FromData(value.DictOf(id, body))
	if err == nil {
		err = high.Verify()
	}
	if faults, ok := errors.AsType[sls.Errors](err); ok {
		message := strings.NewReplacer(" in SLS ''", "", " in SLS  ", " ", ` in SLS ""`, "").Replace(faults[0])
		f.malformed = append(f.malformed, fmt.Errorf("%s:%d: %s", at.File, at.Line, message))
	}
}

func (b block) declarations(id, body any, lines *yaml.Lines, line int, onlyDotted bool) (found []*Declaration) {
	if short, ok := value.AsString(body); ok && strings.Contains(short, ".") && !onlyDotted {
		body = value.DictOf(short, nil)
	}
	states, _ := body.(*value.Dict)
	for key, items := range states.All() {
		d := &Declaration{
			Place: b.place(max(lines.Key(states, key), line)), ID: id, Args: value.NewDict(), Partial: b.hasGap(),
			block: b, argLines: map[string]int{}, written: items,
		}
		d.Module, d.Function, d.isDotted = strings.Cut(value.Str(key), ".")
		list, isList := value.AsSlice(items)
		d.Partial = d.Partial || !isList && items != nil
		for _, item := range list {
			d.add(item, lines)
		}
		if isName(d.Module) && isName(d.Function) && (d.isDotted || !onlyDotted) &&
			(isList || items == nil || !sketch.IsKnown(items)) {
			found = append(found, d)
		}
	}
	return found
}

func (d *Declaration) add(item any, lines *yaml.Lines) {
	pair, isPair := item.(*value.Dict)
	switch {
	case !isPair && !sketch.IsKnown(item):
		d.Partial = true
	case !isPair && d.Function == "":
		d.Function = value.Str(item)
	}
	for name, given := range pair.All() {
		if sketch.IsKnown(name) {
			d.Args.Set(name, given)
			d.argLines[value.Str(name)] = lines.Key(pair, name)
		} else {
			d.Partial = true
		}
	}
}

func isName(text string) bool {
	return text != "" && sketch.IsKnown(text) &&
		strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.") == ""
}
