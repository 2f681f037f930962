package sketch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// anyKey stands in a path for a key that is not known.
const anyKey = "*"

// thing is what is known of a value.
type thing struct {
	// text is how it prints.
	text value.Text
	// root is data, pillar or salt if it was reached from there, by path.
	root    string
	path    []string
	members variables
	macro   *macro
	// byAgent says that it maps agents' ids, which are vouched for, to what they reported.
	byAgent bool
}

func (a *artist) unknown() value.Text {
	a.unknowns++
	return value.Text{S: fmt.Sprint(placeholder, a.unknowns)}
}

// outsideText is a placeholder that a shell would take for more than a word.
func (a *artist) outsideText(origin value.Origin, mark value.Mark) value.Text {
	text := a.unknown().S + ";"
	if mark == value.Quoted {
		text = "'" + text + "'"
	}
	return value.Span{Mark: mark, Origin: origin}.Cover(text)
}

// blend is an unknown value made from others. It has the least safe of their marks.
func (a *artist) blend(parts ...thing) thing {
	var marks []value.Mark
	origin := value.FromMachine
	for _, part := range parts {
		origin = min(origin, part.text.Origin())
		for _, span := range part.text.Spans {
			marks = append(marks, span.Mark)
		}
	}
	if len(marks) == 0 {
		return thing{text: a.unknown()}
	}
	return thing{text: a.outsideText(origin, slices.Min(marks))}
}

func (a *artist) reach(root string, path ...string) thing {
	reached := thing{text: a.unknown(), root: root, path: path}
	// The server itself writes these into an event.
	isVouchedFor := len(path) > 0 && slices.Contains([]string{"id", "jid", "_stamp"}, path[0])
	overlaps := func(other []string) bool {
		shared := min(len(path), len(other))
		return slices.EqualFunc(path[:shared], other[:shared], func(a, b string) bool { return a == b || a == anyKey })
	}
	if root == "data" && !isVouchedFor || root == "pillar" && slices.ContainsFunc(a.EventPillar, overlaps) {
		reached.text = a.outsideText(value.FromEvent, value.Raw)
	}
	return reached
}

func (a *artist) member(of thing, keys ...string) thing {
	if found, ok := of.members[keys[0]]; ok {
		return found
	} else if of.root != "" {
		return a.reach(of.root, slices.Concat(of.path, keys)...)
	}
	return a.blend(of)
}

func keyOf(key thing) string {
	if !IsKnown(key.text) {
		return anyKey
	}
	return key.text.S
}

func (p *pen) evalAll(expressions ...syntax.Expr) (things []thing) {
	for _, expression := range expressions {
		things = append(things, p.eval(expression))
	}
	return things
}

func (p *pen) eval(expression syntax.Expr) thing {
	switch e := expression.(type) {
	case *syntax.Const:
		return thing{text: value.StrText(e.Value)}
	case *syntax.Name:
		return p.variable(e.Name)
	case *syntax.Attr:
		return p.member(p.eval(e.Of), e.Name)
	case *syntax.Item:
		return p.member(p.eval(e.Of), keyOf(p.eval(e.Key)))
	case *syntax.Slice:
		return p.blend(p.eval(e.Of))
	case *syntax.Concat:
		return joined(p.evalAll(e.Parts...))
	case *syntax.Binary:
		return p.binary(e)
	case *syntax.Conditional:
		p.eval(e.Test)
		return p.blend(p.evalAll(e.Then, e.Else)...)
	case *syntax.List:
		return p.blend(p.evalAll(e.Items...)...)
	case *syntax.Tuple:
		return p.blend(p.evalAll(e.Items...)...)
	case *syntax.Dict:
		return p.mapping(e)
	case *syntax.Filter:
		return p.filter(e, p.eval(e.Of))
	case *syntax.Call:
		return p.call(e)
	case *syntax.Unary:
		p.eval(e.Operand)
	case *syntax.Compare:
		if operands := p.evalAll(e.Operands...); operands[1].root == "salt" {
			p.guarded[operands[0].text.S] = true
		}
	}
	return p.blend()
}

func (p *pen) variable(name string) thing {
	if found, ok := p.vars[name]; ok {
		return found
	}
	switch {
	case name == "pillar", name == "salt", name == "data" && !p.NoEvent:
		return p.reach(name)
	case name == "tag" && !p.NoEvent:
		return thing{text: p.outsideText(value.FromEvent, value.Raw)}
	}
	return p.blend()
}

func joined(parts []thing) thing {
	var text value.Builder
	for _, part := range parts {
		text.AddText(part.text)
	}
	return thing{text: text.Text()}
}

func (p *pen) binary(e *syntax.Binary) thing {
	sides := p.evalAll(e.Left, e.Right)
	switch {
	case e.Op == "+" && (sides[0].text.IsMarked() || sides[1].text.IsMarked()):
		return joined(sides)
	case e.Op == "or" && sides[0].root != "" && !sides[1].text.IsMarked():
		return sides[0]
	}
	return p.blend(sides...)
}

// mapping prints as YAML if it holds event text, so that the keys which do not are told apart.
func (p *pen) mapping(e *syntax.Dict) thing {
	keys, items := p.evalAll(e.Keys...), p.evalAll(e.Values...)
	whole := p.blend(slices.Concat(keys, items)...)
	if !whole.text.IsMarked() {
		return whole
	}
	members := variables{}
	var text value.Builder
	text.Add("{")
	for i, key := range keys {
		members[keyOf(key)] = items[i]
		text.Add(fmt.Sprintf("%q: ", key.text.S))
		text.AddText(p.blend(items[i]).text)
		text.Add(", ")
	}
	text.Add("}")
	return thing{text: text.Text(), members: members}
}

func (p *pen) arguments(a syntax.Arguments) (args []thing, kwargs variables, all []thing) {
	args, kwargs = p.evalAll(a.Args...), variables{}
	all = append(p.evalAll(a.Star, a.StarStar), args...)
	for _, keyword := range a.Keywords {
		kwargs[keyword.Name] = p.eval(keyword.Value)
		all = append(all, kwargs[keyword.Name])
	}
	return args, kwargs, all
}

func (p *pen) filter(e *syntax.Filter, of thing) thing {
	args, _, all := p.arguments(e.Arguments)
	result := p.blend(append(all, of)...)
	if e.IsTest && of.root == "salt" {
		p.guarded[strings.Join(of.path, ".")] = true
	}
	if e.IsTest || !result.text.IsMarked() && of.root == "" {
		return p.blend()
	}
	switch e.Name {
	case "int", "float", "length", "count", "round", "abs", "to_bool", "to_num", "md5", "sha1", "sha256", "sha512":
		return p.blend()
	case "quote", "safe":
		if result.text.IsMarked() {
			mark := map[string]value.Mark{"quote": value.Quoted, "safe": value.Safe}[e.Name]
			return thing{text: p.outsideText(result.text.Origin(), mark)}
		}
	case "dictsort", "items":
		if of.byAgent {
			return p.pairsOf(of)
		}
	case "default", "d":
		if !p.blend(args...).text.IsMarked() {
			return of
		}
	case "json", "tojson", "yaml":
		if of.members != nil {
			return of
		}
	}
	return result
}

func (p *pen) call(e *syntax.Call) thing {
	args, kwargs, all := p.arguments(e.Arguments)
	var callee thing
	if method, ok := e.Callee.(*syntax.Attr); !ok {
		callee = p.eval(e.Callee)
	} else if of := p.eval(method.Of); of.root == "salt" || of.members[method.Name].macro != nil {
		callee = p.member(of, method.Name)
	} else {
		return p.method(method, of, args, all)
	}
	result := p.blend(append(all, callee)...)
	if callee.macro != nil && result.text.IsMarked() {
		p.expand(callee.macro, args, kwargs)
		// What it prints is the author's, with the event's text somewhere inside.
		return p.blend()
	} else if callee.root != "salt" {
		return result
	}
	function := strings.Join(callee.path, ".")
	p.record(e, function, args, kwargs)
	switch module, _, _ := strings.Cut(function, "."); {
	case slices.Contains([]string{"pillar.get", "config.get"}, function) && len(args) > 0:
		return p.lookUp(p.reach("pillar"), args)
	case function == "mine.get", function == "saltutil.cmd", module == "publish",
		function == "saltutil.runner" && readsReports(args):
		return thing{text: p.outsideText(value.FromMachine, value.Raw), byAgent: function != "publish.runner"}
	case function == "grains.filter_by" || module == "slsutil" || module == "defaults":
		return result
	}
	return p.blend()
}

func readsReports(args []thing) bool {
	return len(args) > 0 && slices.Contains([]string{
		"mine.get", "cache.mine", "cache.grains", "salt.execute",
	}, args[0].text.S)
}

// pairsOf returns the items of a mapping by agent.
func (p *pen) pairsOf(byAgent thing) thing {
	pair := thing{text: byAgent.text, members: variables{"0": p.blend()}}
	return thing{text: byAgent.text, members: variables{anyKey: pair}}
}

// lookUp is get, with a path and perhaps a default.
func (p *pen) lookUp(in thing, args []thing) thing {
	var keys []string
	for key := range strings.SplitSeq(args[0].text.S, ":") {
		keys = append(keys, keyOf(thing{text: value.Text{S: key}}))
	}
	if fallback := p.blend(args[1:]...); fallback.text.IsMarked() {
		return fallback
	}
	return p.member(in, keys...)
}

func (p *pen) method(e *syntax.Attr, of thing, args, all []thing) thing {
	switch {
	case e.Name == "get" && len(args) > 0:
		return p.lookUp(of, args)
	case e.Name == "split" && len(args) > 0 && IsKnown(of.text) && IsKnown(args[0].text):
		// Formulas find their own folder by tpldir.split('/')[0].
		first, _, _ := strings.Cut(of.text.S, args[0].text.S)
		return thing{text: p.unknown(), members: variables{"0": {text: value.Text{S: first}}}}
	case of.byAgent && e.Name == "keys":
		return p.blend()
	case of.byAgent && e.Name == "items":
		return p.pairsOf(of)
	case slices.Contains([]string{"append", "extend", "insert", "update", "add"}, e.Name):
		p.absorb(e.Of, all...)
	}
	return p.blend(append(all, of)...)
}

func (p *pen) record(e *syntax.Call, function string, args []thing, kwargs variables) {
	if strings.Contains(function, anyKey) {
		return
	}
	call := Call{
		File: p.drawing.File, Line: e.Line(), Function: function, Kwargs: value.NewDict(),
		Partial: e.Star != nil || e.StarStar != nil,
	}
	for _, arg := range args {
		call.Args = append(call.Args, arg.text.Value())
	}
	for _, keyword := range e.Keywords {
		call.Kwargs.Set(keyword.Name, kwargs[keyword.Name].text.Value())
	}
	p.sketch.Calls = append(p.sketch.Calls, call)
}
