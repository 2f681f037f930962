package syntax

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
)

const tagNames = "if for set do print with filter macro call include import from extends block autoescape break " +
	"continue raw profile load_yaml load_json load_text import_yaml import_json import_text"

// statements reads up to and including the word of one of the given tags, or else to the end of the template.
func (p *parser) statements(ends ...string) (body []Statement, end string) {
	for {
		switch t := p.next(); t.kind {
		case data:
			body = append(body, &Text{At(t.line), t.text})
		case variableBegin:
			body = append(body, &Print{At(t.line), p.tuple(p.expression, false)})
			p.expectEnd(variableEnd)
		case blockBegin:
			if slices.ContainsFunc(ends, p.peek().is) {
				return body, p.next().text
			}
			body = append(body, p.statement(ends))
			p.expectEnd(blockEnd)
		default:
			if ends != nil {
				failAt(p.open.line, "the %s block is never closed: '%s' is missing", p.open, ends[0])
			}
			return body, ""
		}
	}
}

// body ends the current tag and reads what it encloses. The first of ends is the tag that closes it.
func (p *parser) body(ends ...string) ([]Statement, string) {
	p.accept(":")
	p.expectEnd(blockEnd)
	return p.statements(ends...)
}

// scope is body for a tag that opens a scope.
func (p *parser) scope(end string) []Statement {
	p.inner++
	body, _ := p.body(end)
	p.inner--
	return body
}

// function is scope for a body that runs apart from the loops around it.
func (p *parser) function(end string) []Statement {
	defer func(loops int) { p.loops = loops }(p.loops)
	p.loops = 0
	return p.scope(end)
}

func (p *parser) statement(ends []string) Statement {
	defer p.restore(p.deeper())
	outer := p.open
	defer func() { p.open = outer }()
	p.open = p.peek()
	at, tag := p.here(), p.name()
	if statement := p.controlTag(at, tag); statement != nil {
		return statement
	}
	if statement := p.templateTag(at, tag); statement != nil {
		return statement
	}
	hint := suggest.Hint(tag, append(ends, strings.Fields(tagNames)...))
	switch closes := strings.HasPrefix(tag, "end") || tag == "else" || tag == "elif"; {
	case closes && ends != nil:
		failAt(at.Line(), "unexpected tag '%s': the %s block of line %d needs '%s' first", tag, outer, outer.line, ends[0])
	case closes:
		failAt(at.Line(), "unexpected tag '%s': no block is open", tag)
	}
	failAt(at.Line(), "unknown tag '%.60s'%s", tag, hint)
	return nil
}

func (p *parser) controlTag(at At, tag string) Statement {
	switch tag {
	case "if":
		return p.ifTag(at)
	case "for":
		return p.forTag(at)
	case "break", "continue":
		if p.loops == 0 {
			p.fail("'%s' stands outside any loop", tag)
		}
		if tag == "break" {
			return &Break{at}
		}
		return &Continue{at}
	case "set":
		return p.setTag(at)
	case "do":
		return &Do{at, p.tuple(p.expression, false)}
	case "print":
		parts := &Concat{At: at}
		p.untilTagEnd(func() { parts.Parts = append(parts.Parts, p.expression()) })
		return &Print{at, parts}
	case "with":
		return p.withTag(at)
	case "filter":
		return &Capture{At: at, Filters: append([]*Filter{p.filter(nil)}, p.filters()...), Body: p.scope("endfilter")}
	case "macro":
		return p.macroBody(&Macro{At: at, Name: p.variable(), Params: p.parameters()}, "endmacro")
	case "call":
		return p.callTag(at)
	case "autoescape":
		return &Autoescape{at, p.expression(), p.scope("endautoescape")}
	case "profile":
		p.expect("as")
		profile := &Profile{At: at, Label: p.expression()}
		profile.Body, _ = p.body("endprofile")
		return profile
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		return &Capture{at, p.target(), []*Filter{{At: at, Name: tag}}, p.function("endload")}
	}
	return nil
}

func (p *parser) untilTagEnd(item func()) {
	for first := true; p.peek().kind != blockEnd; first = false {
		if !first {
			p.expect(",")
		}
		item()
	}
}

func (p *parser) ifTag(at At) Statement {
	p.conditions++
	statement, end := &If{At: at}, "elif"
	for end == "elif" {
		branch := Branch{Test: p.tuple(p.or, false)}
		branch.Body, end = p.body("endif", "elif", "else")
		statement.Branches = append(statement.Branches, branch)
	}
	if end == "else" {
		statement.Else, _ = p.body("endif")
	}
	p.conditions--
	return statement
}

func (p *parser) forTag(at At) Statement {
	loop := &For{At: at, Target: p.target()}
	if name, ok := loop.Target.(*Name); ok && name.Name == "loop" {
		p.fail("a loop cannot assign to 'loop'")
	}
	p.expect("in")
	loop.Items = p.tuple(p.or, false)
	if p.accept("if") {
		loop.Test = p.expression()
	}
	loop.Recursive = p.accept("recursive")
	p.loops++
	p.inner++
	body, end := p.body("endfor", "else")
	p.inner--
	p.loops--
	loop.Body = body
	if end == "else" {
		loop.Else = p.scope("endfor")
	}
	return loop
}

// variable reads a name that can be assigned to.
func (p *parser) variable() string {
	if slices.ContainsFunc([]string{"true", "false", "none", "True", "False", "None"}, p.peek().is) {
		p.fail("cannot assign to %s", p.peek())
	}
	return p.name()
}

func (p *parser) target() Expr {
	defer p.restore(p.deeper())
	return p.tuple(func() Expr {
		if p.accept("(") {
			inner := p.target()
			p.expect(")")
			return inner
		}
		return &Name{p.here(), p.variable()}
	}, false)
}

func (p *parser) setTag(at At) Statement {
	target := p.target()
	if namespace, ok := target.(*Name); ok && p.accept(".") {
		target = &Attr{at, namespace, p.name()}
	}
	if p.accept("=") {
		return &Set{at, target, p.tuple(p.expression, false)}
	}
	if p.peek().is("[") {
		p.fail("'set' cannot assign to an item; use {%% do name.update({key: value}) %%}")
	}
	return &Capture{at, target, p.filters(), p.scope("endset")}
}

func (p *parser) filters() (filters []*Filter) {
	for p.accept("|") {
		filters = append(filters, p.filter(nil))
	}
	return filters
}

func (p *parser) withTag(at At) Statement {
	with := &With{At: at}
	p.untilTagEnd(func() {
		target := p.target()
		p.expect("=")
		with.Assignments = append(with.Assignments, Set{at, target, p.expression()})
	})
	with.Body = p.scope("endwith")
	return with
}

func (p *parser) parameters() (params []Keyword) {
	seen := map[string]bool{}
	p.expect("(")
	p.commaSeparated(")", func() {
		param := Keyword{Name: p.variable()}
		if seen[param.Name] {
			p.fail("the parameter '%s' appears twice", param.Name)
		}
		seen[param.Name] = true
		if p.accept("=") {
			param.Value = p.expression()
		} else if len(params) > 0 && params[len(params)-1].Value != nil {
			p.fail("the parameter '%s' has no default, but follows one that has", param.Name)
		}
		params = append(params, param)
	})
	return params
}

func (p *parser) macroBody(macro *Macro, end string) *Macro {
	p.macros = append(p.macros, macro)
	macro.Body = p.function(end)
	p.macros = p.macros[:len(p.macros)-1]
	for _, param := range macro.Params {
		macro.Varargs = macro.Varargs && param.Name != "varargs"
		macro.Kwargs = macro.Kwargs && param.Name != "kwargs"
		macro.Caller = macro.Caller && param.Name != "caller"
	}
	return macro
}

func (p *parser) callTag(at At) Statement {
	caller := &Macro{At: at, Name: "caller"}
	if p.peek().is("(") {
		caller.Params = p.parameters()
	}
	call, ok := p.expression().(*Call)
	if !ok {
		p.fail("'call' needs a call, such as name()")
	}
	return &CallBlock{at, call, p.macroBody(caller, "endcall")}
}
