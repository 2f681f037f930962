package web

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// What a page holds of users' data, so that no result can freeze a browser. The whole is there to download.
const (
	bytesPerText = 32 << 10
	bytesPerPage = 512 << 10
	// An element costs a browser about as much as this much text.
	bytesPerElement = 32
)

// budget is what a page may still show.
type budget struct {
	left int
	// compact writes the innermost lists and mappings on one line each.
	compact bool
	// printed reads control codes as a terminal's, and so shows colours. Otherwise each shows as its symbol.
	printed bool
	// whole is the address at which all of the data can be read, if there is one.
	whole string
}

func newBudget() *budget { return &budget{left: bytesPerPage, printed: true} }

func (b *budget) spent() bool { return b.left <= 0 }

// excerpt is some text, or its two ends.
type excerpt struct {
	Text string
	// Diff holds the lines in place of Text, if the text is a diff.
	Diff []diffLine
	// Spans holds the pieces in place of Text, if the text has colours.
	Spans []output.Span
	Cut   bool
	// Whole is the address of all of it, if there is one.
	Whole string
}

type diffLine struct{ Kind, Text string }

func (b *budget) text(text string) excerpt {
	shown := b.ends(text)
	if !b.printed {
		shown.Text = withSymbols(shown.Text)
		return shown
	}
	spans := output.Spans(shown.Text)
	shown.Text = output.Plain(shown.Text)
	isStyled := func(span output.Span) bool { return span.Style != output.Style{} }
	if cost := len(spans) * bytesPerElement; cost < b.left && slices.ContainsFunc(spans, isStyled) {
		shown.Spans, b.left = spans, b.left-cost
	}
	return shown
}

// ends keeps the end as well as the start, since that is where a command says why it failed.
func (b *budget) ends(text string) excerpt {
	room := max(min(bytesPerText, b.left), 200)
	b.left -= min(len(text), room) + bytesPerElement
	if len(text) <= room {
		return excerpt{Text: text, Whole: b.whole}
	}
	start, end := text[:room/2], text[len(text)-room/2:]
	if at := strings.LastIndexByte(start, '\n'); at > room/4 {
		start = start[:at]
	}
	if at := strings.IndexByte(end, '\n'); at < room/4 {
		end = end[at+1:]
	}
	return excerpt{Text: strings.ToValidUTF8(start+"\n…\n"+end, ""), Cut: true, Whole: b.whole}
}

// withSymbols shows each of ASCII's control characters, but a tab or a line feed, as Unicode's picture of it.
func withSymbols(text string) string {
	return strings.Map(func(char rune) rune {
		if char < ' ' && char != '\t' && char != '\n' {
			return '␀' + char
		}
		return char
	}, text)
}

// data writes a value as YAML, unless it is text.
func (b *budget) data(data any) excerpt {
	if text, ok := value.AsString(data); ok {
		return b.text(text)
	}
	if !isContainer(data) {
		return b.text(value.Str(data))
	}
	pruning := pruner{left: min(bytesPerText, b.left)}
	kept := value.Unmark(pruning.prune(data))
	options := yaml.DumpOptions{Style: yaml.Block, KeepOrder: true, Width: -1, Readable: true}
	if b.compact {
		options.Style = yaml.Auto
	}
	text, err := yaml.Dump(kept, options)
	if err != nil {
		text = value.Repr(kept)
	}
	shown := b.text(strings.TrimSuffix(text, "\n"))
	shown.Cut = shown.Cut || pruning.cut
	return shown
}

func isContainer(data any) bool {
	_, isDict := data.(*value.Dict)
	_, isList := value.AsSlice(data)
	return isDict || isList
}

// pruner copies the start of a value, which spares writing out megabytes only to drop them.
type pruner struct {
	left int
	cut  bool
}

func (p *pruner) full() bool {
	p.cut = p.cut || p.left <= 0
	return p.left <= 0
}

func (p *pruner) prune(data any) any {
	p.left -= 8
	if dict, ok := data.(*value.Dict); ok {
		kept := value.NewDict()
		for key, item := range dict.All() {
			if p.full() {
				break
			}
			kept.Set(p.prune(key), p.prune(item))
		}
		return kept
	}
	if items, ok := value.AsSlice(data); ok {
		kept := value.NewList()
		for i := 0; i < len(items) && !p.full(); i++ {
			kept.Append(p.prune(items[i]))
		}
		return kept
	}
	if text, ok := value.AsString(data); ok {
		short := value.Shorten(text, max(p.left, 200))
		p.left, p.cut = p.left-len(short), p.cut || short != text
		return short
	}
	return data
}

// diff marks each line of a unified diff.
func (b *budget) diff(text string) excerpt {
	shown := b.ends(text)
	inHunk := false
	for line := range strings.Lines(withSymbols(shown.Text)) {
		kind := "same"
		switch {
		case strings.HasPrefix(line, "@@"):
			kind, inHunk = "hunk", true
		case !inHunk || line[0] == '\\':
			kind = "head"
		case line[0] == '+':
			kind = "added"
		case line[0] == '-':
			kind = "removed"
		}
		shown.Diff = append(shown.Diff, diffLine{kind, line})
	}
	b.left -= len(shown.Diff) * bytesPerElement
	return shown
}

// field is one entry of a mapping.
type field struct {
	Name  string
	Value excerpt
}

// fields shows a mapping entry by entry, so that text keeps its lines and a diff gets its colours.
func (b *budget) fields(dict *value.Dict) (fields []field) {
	for key, item := range dict.All() {
		if b.spent() {
			return append(fields, field{"…", excerpt{Cut: true, Whole: b.whole}})
		}
		shown := field{Name: value.Shorten(value.Str(key), 200)}
		b.left -= len(shown.Name) + bytesPerElement
		if text, _ := value.AsString(item); strings.HasPrefix(text, "---") && strings.Contains(text, "\n@@") {
			shown.Value = b.diff(text)
		} else {
			shown.Value = b.data(item)
		}
		fields = append(fields, shown)
	}
	return fields
}
