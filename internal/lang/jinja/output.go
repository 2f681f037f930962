package jinja

import (
	"sort"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
)

// Output is a rendered template.
type Output struct {
	Text       value.Text
	origins    []origin
	lineStarts func() []int
}

// origin says where the output from offset onwards was written.
type origin struct {
	offset int
	file   string
	line   int
	// literal is the template's own text, whose lines follow the source's.
	literal bool
}

func newOutput(text value.Text, origins []origin) Output {
	return Output{text, origins, sync.OnceValue(func() []int {
		var starts []int
		offset := 0
		for line := range strings.Lines(text.S) {
			starts = append(starts, offset)
			offset += len(line)
		}
		return starts
	})}
}

// SourceOf returns the file and line that wrote a rendered line's first visible character. Lines count from 1.
func (o Output) SourceOf(renderedLine int) (file string, line int) {
	if len(o.origins) == 0 {
		return "", 0
	}
	starts := o.lineStarts()
	if len(starts) == 0 {
		return o.origins[0].file, o.origins[0].line
	}
	index := min(max(renderedLine, 1), len(starts)) - 1
	offset := len(o.Text.S) - len(strings.TrimLeft(o.Text.S[starts[index]:], " \t"))
	from := o.origins[sort.Search(len(o.origins), func(i int) bool { return o.origins[i].offset > offset })-1]
	if !from.literal {
		return from.file, from.line
	}
	return from.file, from.line + index - (sort.SearchInts(starts, from.offset+1) - 1)
}
