package jinja

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

// set is Python's set, which Salt's list filters return for tuples and strings. It keeps the order of insertion.
type set struct {
	members *value.Dict
}

func (s *set) TypeName() string     { return "set" }
func (s *set) Truth() bool          { return s.members.Len() > 0 }
func (s *set) parts() []any         { return s.members.Keys() }
func (s *set) Serialised() any      { return value.Tuple(s.parts()) }
func (s *set) Equal(other any) bool { return sameMembers(s, other) }

func (s *set) Repr() string {
	if !s.Truth() {
		return "set()"
	}
	listed := value.Repr(value.NewList(s.parts()...))
	return "{" + listed[1:len(listed)-1] + "}"
}

func isSetLike(v any) bool {
	if v, ok := v.(*view); ok {
		return v.kind == keysView || v.kind == itemsView
	}
	_, is := v.(*set)
	return is
}

func sameMembers(a composite, b any) bool {
	if !isSetLike(b) {
		return false
	}
	// A dict's items may hold what cannot be hashed, so each pair counts as a key with a value.
	index := func(of composite) *value.Dict {
		members := value.NewDict()
		for _, member := range of.parts() {
			pair, ok := member.(value.Tuple)
			if ok && len(pair) == 2 && value.Hashable(pair[0]) && !value.Hashable(pair[1]) {
				members.Set(pair[:1], pair)
			} else {
				members.Set(member, nil)
			}
		}
		return members
	}
	return value.Equal(index(a), index(b.(composite)))
}

func (r *renderer) setOf(iterables ...any) *set {
	s := &set{value.NewDict()}
	for _, iterable := range iterables {
		for _, item := range r.items(iterable) {
			s.members.Set(r.key(item), nil)
		}
	}
	return s
}

func (r *renderer) sift(a, b *set, inBoth bool) *set {
	return r.setOf(value.Tuple(slices.DeleteFunc(a.parts(), func(item any) bool { return b.members.Has(item) != inBoth })))
}

func (r *renderer) difference(a, b *set) *set   { return r.sift(a, b, false) }
func (r *renderer) intersection(a, b *set) *set { return r.sift(a, b, true) }
func (r *renderer) union(a, b *set) *set        { return r.setOf(a, b) }

func (r *renderer) symmetricDifference(a, b *set) *set {
	return r.setOf(r.difference(a, b), r.difference(b, a))
}

func (r *renderer) isSubset(a, b any) bool {
	return !r.difference(r.setOf(a), r.setOf(b)).Truth()
}

func addSetMethods(t table) {
	operation := func(name, inPlace string, combine func(*renderer, *set, *set) *set) {
		apply := func(c *call) *set {
			result := c.setOf(c.self)
			for _, other := range c.rest {
				result = combine(c.renderer, result, c.setOf(other))
			}
			return result
		}
		t.tracing(name+"(*)", func(c *call) any { return apply(c) })
		t.passing(inPlace+"(*)", func(c *call) any {
			c.self.(*set).members = c.made(apply(c)).(*set).members
			return nil
		})
	}
	operation("union|copy", "update", (*renderer).union)
	operation("intersection", "intersection_update", (*renderer).intersection)
	operation("difference", "difference_update", (*renderer).difference)
	operation("symmetric_difference", "symmetric_difference_update", (*renderer).symmetricDifference)
	t.passing("issubset(other)", func(c *call) any { return c.isSubset(c.self, c.args[0]) })
	t.passing("issuperset(other)", func(c *call) any { return c.isSubset(c.args[0], c.self) })
	t.passing("isdisjoint(other)", func(c *call) any { return !c.intersection(c.self.(*set), c.setOf(c.args[0])).Truth() })
	t.passing("add(item)", func(c *call) any {
		c.store(c.self.(*set).members, c.args[0], nil)
		return nil
	})
	t.passing("discard|remove(item)", func(c *call) any {
		if _, found := c.remove(c.self.(*set).members, c.args[0]); !found && c.native.name == "remove" {
			fail("the set has no member %s", quoted(c.args[0]))
		}
		return nil
	})
	t.passing("pop()", func(c *call) any {
		members := c.items(c.self)
		if len(members) == 0 {
			fail("pop from an empty set")
		}
		c.remove(c.self.(*set).members, members[0])
		return members[0]
	})
	t.passing("clear()", func(c *call) any {
		c.self.(*set).members.Clear()
		return nil
	})
}
