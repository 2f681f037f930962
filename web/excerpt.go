package web

import (
	"strings"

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
}

func newBudget() *budget { return &budget{left: bytesPerPage} }

func (b *budget) spent() bool { return b.left <= 0 }

// excerpt is some text, or its two ends.
type excerpt struct {
	Text string
	// Diff holds the lines in place of Text, if the text is a diff.
	Diff []diffLine
	Cut  bool
}

type diffLine struct{ Kind, Text string }

// text keeps the end as well as the start, since that is where a command says why it failed.
func (b *budget) text(text string) excerpt {
	room := max(min(bytesPerText, b.left), 200)
	b.left -= min(len(text), room) + bytesPerElement
	if len(text) <= room {
		return excerpt{Text: text}
	}
	return excerpt{Text: strings.ToValidUTF8(text[:room/2]+"\n…\n"+text[len(text)-room/2:], ""), Cut: true}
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
	options := yaml.DumpOptions{Style: yaml.Block, KeepOrder: true, Width: -1}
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
	shown := b.text(text)
	inHunk := false
	for line := range strings.Lines(shown.Text) {
		kind := "same"
		switch {
		case strings.HasPrefix(line, "@@"):
			kind, inHunk = "hunk", true
		case !inHunk:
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
			return append(fields, field{"…", excerpt{Cut: true}})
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
