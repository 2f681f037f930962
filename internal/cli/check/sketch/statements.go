package sketch

import (
	"maps"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

type variables map[string]thing

// pen draws one body.
type pen struct {
	*artist
	drawing *Drawing
	vars    variables
	out     value.Builder
	// held is something printed at the start of a line. What follows it tells whether it stands alone there.
	held        *value.Text
	heldLine    int
	lineHasText bool
	// lastLine is the source line of the latest text that is not blank.
	lastLine    int
	conditional bool
}

func (a *artist) draw(file string, body []syntax.Statement, vars variables) *Drawing {
	p := &pen{artist: a, drawing: &Drawing{File: file, Exact: true, sources: []int{1}}, vars: vars}
	a.depth++
	if a.depth <= deepest {
		p.all(body)
		p.release(true)
	}
	a.depth--
	p.drawing.Text = p.out.Text()
	return p.drawing
}

func (p *pen) all(body []syntax.Statement) {
	for _, statement := range body {
		p.steps++
		if p.steps > mostSteps {
			p.gap()
			return
		}
		if text, ok := statement.(*syntax.Text); ok {
			p.write(text.S, text.Line())
		} else {
			p.drawing.Exact = false
			p.statement(statement)
		}
	}
}

func (p *pen) statement(statement syntax.Statement) {
	switch s := statement.(type) {
	case *syntax.Print:
		p.print(p.eval(s.Value).text, s.Line())
	case *syntax.Do:
		p.eval(s.Value)
	case *syntax.If:
		p.condition(s)
	case *syntax.For:
		if items := p.eval(s.Items); items.byAgent {
			p.assign(s.Target, p.blend())
		} else {
			p.assign(s.Target, p.member(items, anyKey))
		}
		p.eval(s.Test)
		p.all(s.Body)
	case *syntax.Set:
		p.assign(s.Target, p.eval(s.Value))
	case *syntax.With:
		for _, each := range s.Assignments {
			p.statement(&each)
		}
		p.all(s.Body)
	case *syntax.Capture:
		p.capture(s)
	case *syntax.Macro:
		defined := &macro{Macro: s, file: p.drawing.File, vars: p.vars}
		p.vars[s.Name] = thing{text: p.unknown(), macro: defined}
		p.expand(defined, nil, nil)
	case *syntax.Import:
		p.load(s)
	case *syntax.Block:
		p.all(s.Body)
	case *syntax.Autoescape:
		p.all(s.Body)
	case *syntax.Profile:
		p.all(s.Body)
	case *syntax.Include:
		p.open(s.Template, s.Line(), s.IgnoreMissing)
		p.gap()
	case *syntax.Extends:
		p.open(s.Template, s.Line(), false)
		p.gap()
	case *syntax.CallBlock:
		p.gap()
	}
}

func (p *pen) condition(s *syntax.If) {
	for _, branch := range s.Branches {
		p.eval(branch.Test)
	}
	bodies, outer := bodiesOf(s), p.conditional
	body := bodies[p.visits[s]%len(bodies)]
	p.visits[s]++
	p.conditional = true
	if !isComplaint(body) {
		p.all(body)
	}
	p.conditional = outer
}

// isComplaint knows a branch of bare words at the margin, by which authors stop a file from loading on purpose.
func isComplaint(body []syntax.Statement) bool {
	if len(body) != 1 {
		return false
	}
	text, isText := body[0].(*syntax.Text)
	if !isText || strings.Contains(text.S, ":") {
		return false
	}
	words, startsLine := strings.CutPrefix(text.S, "\n")
	return startsLine && strings.IndexFunc(words, unicode.IsLetter) == 0
}

func (p *pen) assign(target syntax.Expr, to thing) {
	switch t := target.(type) {
	case *syntax.Name:
		// The branch might not be taken, and the event's text stay.
		if !p.conditional || !p.vars[t.Name].text.IsMarked() || to.text.IsMarked() {
			p.vars[t.Name] = to
		}
	case *syntax.Tuple:
		for i, item := range t.Items {
			part, known := to.members[strconv.Itoa(i)]
			if !known {
				part = p.blend(to)
			}
			p.assign(item, part)
		}
	case *syntax.Attr:
		p.absorb(t.Of, to)
	}
}

// absorb notes that something was put into a variable.
func (p *pen) absorb(holder syntax.Expr, added ...thing) {
	if name, ok := holder.(*syntax.Name); ok && p.vars[name.Name].root == "" {
		p.vars[name.Name] = p.blend(append(added, p.vars[name.Name])...)
	}
}

func (p *pen) capture(s *syntax.Capture) {
	captured := p.blend(thing{text: p.draw(p.drawing.File, s.Body, p.vars).Text})
	for _, filter := range s.Filters {
		captured = p.filter(filter, captured)
	}
	if s.Target == nil {
		p.print(captured.text, s.Line())
	} else {
		p.assign(s.Target, captured)
	}
}

// open draws another template, once in a round, and returns the variables that it sets.
func (p *pen) open(name syntax.Expr, line int, optional bool) variables {
	named := p.eval(name).text
	if !IsKnown(named) {
		return nil
	}
	template, file := p.Import(Import{File: p.drawing.File, Line: line, Name: named.S, Optional: optional})
	if template != nil && p.modules[file] == nil {
		p.modules[file] = variables{}
		p.draw(file, template.Body, p.modules[file])
	}
	return p.modules[file]
}

func (p *pen) load(s *syntax.Import) {
	module := thing{text: p.unknown(), members: p.open(s.Template, s.Line(), false)}
	if s.Target != "" {
		p.vars[s.Target] = module
	}
	for _, alias := range s.Names {
		p.vars[alias.As] = p.member(module, alias.Name)
	}
}

type macro struct {
	*syntax.Macro
	file string
	vars variables
}

// expand draws a macro apart from its caller, since its lines may be another file's. Of its arguments, only event
// text is passed on.
func (p *pen) expand(m *macro, args []thing, kwargs variables) {
	vars := maps.Clone(m.vars)
	for i, param := range m.Params {
		given := kwargs[param.Name]
		if i < len(args) {
			given = args[i]
		}
		vars[param.Name] = p.blend(given)
	}
	drawing := p.draw(m.file, m.Body, vars)
	p.sketch.Fragments = append(p.sketch.Fragments, drawing)
}

// write adds the author's text, which begins on a line of the source.
func (p *pen) write(text string, line int) {
	for part := range strings.Lines(text) {
		blank, ends := strings.TrimSpace(part) == "", strings.HasSuffix(part, "\n")
		if blank && !ends && p.held != nil {
			p.held.S += part
			continue
		}
		p.release(blank)
		if !blank {
			p.begin(line)
		}
		p.out.Add(part)
		if ends {
			line++
			p.drawing.sources, p.lineHasText = append(p.drawing.sources, line), false
		}
	}
}

// begin gives a line of the drawing to the source line that first writes on it.
func (p *pen) begin(line int) {
	p.lastLine = line
	if !p.lineHasText {
		p.drawing.sources[len(p.drawing.sources)-1], p.lineHasText = line, true
	}
}

func (p *pen) print(text value.Text, line int) {
	if strings.Contains(text.S, "\n") {
		text = p.blend(thing{text: text}).text
	}
	// Event text never becomes structure. After {{- the drawing's line goes on, although the source's has ended.
	switch couldBeLines := text.Origin() != value.FromEvent && !IsKnown(text); {
	case couldBeLines && p.held != nil:
	case couldBeLines && (!p.lineHasText || line > p.lastLine):
		p.held, p.heldLine = &text, line
	default:
		p.release(false)
		p.begin(line)
		p.out.AddText(text)
	}
}

func (p *pen) release(alone bool) {
	if p.held != nil && alone {
		p.gap()
	} else if p.held != nil {
		p.begin(p.heldLine)
		p.out.AddText(*p.held)
	}
	p.held = nil
}

func (p *pen) gap() {
	p.drawing.Gaps = append(p.drawing.Gaps, len(p.drawing.sources))
}
