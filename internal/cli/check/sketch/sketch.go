// Package sketch works out what a template could print, without running it. What cannot be known is a placeholder,
// and one that could come from an event is marked as event text is.
//
// A template is drawn several times, until each branch of each condition has been taken. A loop's body is drawn once.
package sketch

import (
	"regexp"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

const (
	placeholder = "brine_unknown_"
	mostRounds  = 24
	// Templates may import each other, and macros may call themselves.
	deepest   = 8
	mostSteps = 200_000
)

// IsKnown tells whether a value holds no placeholder.
func IsKnown(v any) bool { return !strings.Contains(value.Repr(v), placeholder) }

var anyPlaceholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(placeholder + `\d+`) })

// Mask returns a value's text with "…" for each placeholder.
func Mask(v any) string { return anyPlaceholder().ReplaceAllString(value.Str(v), "…") }

// Options say what a template is drawn with.
type Options struct {
	// Import returns a template that another names, and its file. It returns nil if there is none, or it is broken.
	Import func(Import) (template *syntax.Template, file string)
	// Known holds the variables whose text is known, such as tpldir.
	Known map[string]string
	// NoEvent says that data and tag are a caller's own variables, as in a file's template.
	NoEvent bool
	// EventPillar holds the paths in the pillar that an event's text is put under.
	EventPillar [][]string
}

// Import is a template's import or include of a file whose name is known.
type Import struct {
	File string
	Line int
	Name string
	// Optional says that the file need not exist.
	Optional bool
}

// Sketch is all that a template could do.
type Sketch struct {
	// Drawings holds the template's own, one for each round, and Fragments those of the macros that it has.
	Drawings, Fragments []*Drawing
	Calls               []Call
}

// Drawing is one possible output.
type Drawing struct {
	File string
	Text value.Text
	// Exact says that it is what the template prints, whatever its variables are.
	Exact bool
	// Gaps holds the lines on which something unknown stands alone, and could be any number of lines.
	Gaps []int

	// sources holds the source line of each line.
	sources []int
}

// SourceOf returns the line of the template that gave a line of the drawing.
func (d *Drawing) SourceOf(line int) int {
	if len(d.sources) == 0 {
		return 1
	}
	return d.sources[max(min(line, len(d.sources)), 1)-1]
}

// Call is a template's call of salt['module.function'].
type Call struct {
	File     string
	Line     int
	Function string
	Args     []any
	Kwargs   *value.Dict
	// Partial says that it has further arguments, by * or **. Guarded says that the template asks if it exists.
	Partial, Guarded bool
}

// Draw sketches a template.
func Draw(file string, template *syntax.Template, options Options) *Sketch {
	a := &artist{Options: options, visits: map[*syntax.If]int{}, guarded: map[string]bool{}}
	for range mostRounds {
		a.modules = map[string]variables{}
		vars := variables{}
		for name, text := range options.Known {
			vars[name] = thing{text: value.Text{S: text}}
		}
		a.sketch.Drawings = append(a.sketch.Drawings, a.draw(file, template.Body, vars))
		if a.hasTakenAll() || a.steps > mostSteps {
			break
		}
	}
	for i, call := range a.sketch.Calls {
		a.sketch.Calls[i].Guarded = a.guarded[call.Function]
	}
	return &a.sketch
}

// artist holds what lasts from round to round.
type artist struct {
	Options
	sketch                 Sketch
	visits                 map[*syntax.If]int
	guarded                map[string]bool
	modules                map[string]variables
	unknowns, depth, steps int
}

func (a *artist) hasTakenAll() bool {
	for condition, visits := range a.visits {
		if visits < len(bodiesOf(condition)) {
			return false
		}
	}
	return true
}

func bodiesOf(condition *syntax.If) (bodies [][]syntax.Statement) {
	for _, branch := range condition.Branches {
		bodies = append(bodies, branch.Body)
	}
	if len(condition.Else) > 0 {
		bodies = append(bodies, condition.Else)
	}
	return bodies
}
