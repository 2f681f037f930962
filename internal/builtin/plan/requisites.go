package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/sls"
)

func isRequisite(argument string) bool { return slices.Contains(sls.Kinds, sls.Kind(argument)) }

// rematched reports the requisites that are written as before and match other states, as `sls:` does when a state
// moves to another file. The keys are by index, and empty for a state that only one side has.
func rematched(was, now *sls.Chunk, oldKeys, keys []string) (arguments []Argument) {
	matched := func(indexes []int, keys []string) string {
		var names []string
		for _, index := range indexes {
			if keys[index] != "" {
				names = append(names, keys[index])
			}
		}
		slices.Sort(names)
		return strings.Join(slices.Compact(names), ", ")
	}
	for _, kind := range sls.Kinds {
		if len(was.Requisites[kind])+len(now.Requisites[kind]) == 0 || !now.Low.Has(string(kind)) ||
			!value.Equal(was.Low.Get(string(kind)), now.Low.Get(string(kind))) {
			continue
		}
		if old, proposed := matched(was.Requisites[kind], oldKeys), matched(now.Requisites[kind], keys); old != proposed {
			arguments = append(arguments, Argument{string(kind), "matches " + old, "matches " + proposed})
		}
	}
	return arguments
}

// sharedKeys gives, by index, the keys of one side that the other has too.
func sharedKeys(own, other *value.Dict) []string {
	keys := make([]string, own.Len())
	for key, index := range own.All() {
		if other.Has(key) {
			keys[index.(int)] = value.Str(key)
		}
	}
	return keys
}

// circleIn describes a state that waits for itself, or returns "". A prereq is a circle by its nature, and a listener
// does not wait.
func circleIn(chunks []*sls.Chunk) string {
	begun, ended := make([]bool, len(chunks)), make([]bool, len(chunks))
	var visit func(int) string
	visit = func(index int) string {
		chunk := chunks[index]
		begun[index] = true
		for _, kind := range sls.Kinds {
			if kind == sls.Prereq || kind == sls.Listen || kind == sls.ListenIn {
				continue
			}
			for _, other := range chunk.Requisites[kind] {
				if !begun[other] {
					if circle := visit(other); circle != "" {
						return circle
					}
				} else if !ended[other] {
					return fmt.Sprintf("%s:%d: '%s' needs '%s', which in turn needs it", chunk.File, chunk.Line, chunk.ID,
						chunks[other].ID)
				}
			}
		}
		ended[index] = true
		return ""
	}
	for index := range chunks {
		if !begun[index] {
			if circle := visit(index); circle != "" {
				return circle
			}
		}
	}
	return ""
}

// follow adds the states that the changed ones would set off, and those that these would.
func (p *planner) follow(chunks []*sls.Chunk, changed map[int]bool) {
	type link struct {
		follower int
		kind     sls.Kind
	}
	links := map[int][]link{}
	var causes []int
	for index, chunk := range chunks {
		for _, kind := range []sls.Kind{sls.Watch, sls.WatchAny, sls.OnChanges, sls.OnChangesAny, sls.Listen, sls.Prereq} {
			for _, cause := range chunk.Requisites[kind] {
				links[cause] = append(links[cause], link{index, kind})
			}
		}
		for _, follower := range chunk.Requisites[sls.ListenIn] {
			links[index] = append(links[index], link{follower, sls.Listen})
		}
		if changed[index] {
			causes = append(causes, index)
		}
	}
	listed := map[int]bool{}
	for ; len(causes) > 0; causes = causes[1:] {
		for _, each := range links[causes[0]] {
			if !listed[each.follower] {
				listed[each.follower], causes = true, append(causes, each.follower)
				change := changeOf(Follows, chunks[each.follower])
				change.Cause = string(each.kind) + ": " + chunks[causes[0]].ID
				p.Changes = append(p.Changes, change)
			}
		}
	}
}
