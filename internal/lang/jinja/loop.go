package jinja

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// loop is a for loop under way, and its `loop` variable. It takes items only as it needs them, since the body can
// extend the list, or change what the loop's condition reads.
type loop struct {
	node  *syntax.For
	file  *file
	outer *scope
	depth int

	source *value.List
	read   int
	// taken are the latest items that passed the condition, and passed counts them all.
	taken         []any
	passed, index int

	lastChange value.Tuple
	hasChange  bool
}

func (r *renderer) runLoop(n *syntax.For, over any, s *scope, depth int) flow {
	source, isList := over.(*value.List)
	if !isList {
		source = value.NewList(r.items(over)...)
	}
	l := &loop{node: n, file: r.file, outer: s, depth: depth, source: source}
	// As in Jinja, the turns share one scope, which each finds empty.
	for turn := s.child(); l.reach(r, l.index); l.index++ {
		r.line = n.Line()
		turn.bindings, turn.index = turn.bindings[:0], nil
		turn.set("loop", l)
		r.assign(n.Target, l.at(l.index), turn)
		if r.run(n.Body, turn) == broke {
			return onward
		}
	}
	if l.passed == 0 {
		return r.run(n.Else, s.child())
	}
	return onward
}

// reach takes items until it has the one at index, and tells whether there is one.
func (l *loop) reach(r *renderer, index int) bool {
	for l.passed <= index && l.read < l.source.Len() {
		r.spend(2)
		item := l.source.Items[l.read]
		l.read++
		if l.node.Test == nil || l.admits(r, item) {
			l.take(item)
		}
	}
	return index < l.passed
}

// take adds an item. Unless the loop has looked far ahead, it makes room by dropping one that no turn can see.
func (l *loop) take(item any) {
	const window = 4
	if len(l.taken) == window && l.passed-window < l.index-1 {
		l.taken = slices.Delete(l.taken, 0, 1)
	}
	l.taken = append(l.taken, item)
	l.passed++
}

func (l *loop) at(index int) any { return l.taken[len(l.taken)-(l.passed-index)] }

func (l *loop) admits(r *renderer, item any) bool {
	r.enter("in a loop's condition, reached")
	r.file, r.line = l.file, l.node.Line()
	inner := l.outer.child()
	r.assign(l.node.Target, item, inner)
	admitted := r.truth(r.eval(l.node.Test, inner))
	r.leave()
	return admitted
}

func (l *loop) length(r *renderer) int {
	l.reach(r, l.passed+l.source.Len())
	return l.passed
}

func (l *loop) TypeName() string { return "LoopContext" }
func (l *loop) Repr() string     { return fmt.Sprintf("<LoopContext %d>", l.index+1) }

func (l *loop) Names() []string {
	return []string{
		"index", "index0", "revindex", "revindex0", "first", "last", "length", "depth", "depth0",
		"previtem", "nextitem", "cycle", "changed",
	}
}

func (l *loop) attribute(r *renderer, name string) (any, bool) {
	switch name {
	case "index":
		return l.index + 1, true
	case "index0":
		return l.index, true
	case "revindex":
		return l.length(r) - l.index, true
	case "revindex0":
		return l.length(r) - l.index - 1, true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.reach(r, l.index+1), true
	case "length":
		return l.length(r), true
	case "depth":
		return l.depth + 1, true
	case "depth0":
		return l.depth, true
	case "previtem":
		if l.index == 0 {
			return r.undefinedf("there is no previous item"), true
		}
		return l.at(l.index - 1), true
	case "nextitem":
		if !l.reach(r, l.index+1) {
			return r.undefinedf("there is no next item"), true
		}
		return l.at(l.index + 1), true
	}
	return nil, false
}

func (l *loop) invoke(r *renderer, args []any, kwargs *value.Dict) any {
	if !l.node.Recursive {
		fail("only a loop marked 'recursive' can be called")
	}
	if len(args) != 1 || kwargs.Len() > 0 {
		fail("loop() takes one argument, the items to loop over")
	}
	r.enter("in a recursive loop, called")
	r.file = l.file
	written := r.capture(func() { r.runLoop(l.node, args[0], l.outer, l.depth+1) })
	r.leave()
	return written.value()
}

func addLoopMethods(t table) {
	t.passing("cycle(*)", func(c *call) any {
		if len(c.rest) == 0 {
			fail("loop.cycle() needs items to cycle through")
		}
		return c.rest[c.self.(*loop).index%len(c.rest)]
	})
	t.passing("changed(*)", func(c *call) any {
		l := c.self.(*loop)
		changed := !l.hasChange || !c.equal(l.lastChange, value.Tuple(c.rest))
		l.lastChange, l.hasChange = c.rest, true
		return changed
	})
}
