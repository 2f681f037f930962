package value

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
)

// MergeStrategy says what happens to a key that both dicts have.
type MergeStrategy string

// Salt's strategies.
const (
	// MergeSmart is MergeRecurse, unless For picks another.
	MergeSmart MergeStrategy = "smart"
	// MergeRecurse merges dicts at every level, and otherwise takes the later value.
	MergeRecurse MergeStrategy = "recurse"
	// MergeOverwrite replaces the whole value of a top-level key.
	MergeOverwrite MergeStrategy = "overwrite"
	// MergeAggregate joins the top level, and below it what has yamlex's tag !aggregate.
	MergeAggregate MergeStrategy = "aggregate"
	// MergeList pairs the two values in a list, and drops keys that only the later dict has.
	MergeList MergeStrategy = "list"
	// MergeNone is MergeRecurse that never merges lists. For pillar it also keeps environments apart.
	MergeNone MergeStrategy = "none"
)

// ParseMergeStrategy reads a strategy's name. The empty name is MergeSmart.
func ParseMergeStrategy(name string) (MergeStrategy, error) {
	known := []string{
		string(MergeSmart), string(MergeRecurse), string(MergeOverwrite), string(MergeAggregate), string(MergeList),
		string(MergeNone),
	}
	switch {
	case name == "":
		return MergeSmart, nil
	case slices.Contains(known, name):
		return MergeStrategy(name), nil
	}
	return "", fmt.Errorf("unknown merging strategy '%s'%s", name, suggest.Hint(name, known))
}

// For returns what the strategy means under a pipe of renderers: with yamlex, MergeSmart is MergeAggregate.
func (s MergeStrategy) For(renderer string) MergeStrategy {
	if s == MergeSmart && (strings.HasSuffix(renderer, "yamlex") || strings.HasPrefix(renderer, "yamlex_")) {
		return MergeAggregate
	}
	return s
}

// Merge is Salt's dictupdate.merge. It changes neither dict; the result may share values with later.
func Merge(earlier, later *Dict, strategy MergeStrategy, mergeLists bool) *Dict {
	return MergeInto(earlier.DeepCopy(), later, strategy, mergeLists)
}

// MergeInto is Merge for a dest that the caller owns, which it changes and returns.
func MergeInto(dest, later *Dict, strategy MergeStrategy, mergeLists bool) *Dict {
	switch strategy {
	case MergeList:
		for key, item := range later.All() {
			if own, ok := dest.Lookup(key); ok {
				dest.Set(key, NewList(own, item))
			}
		}
		return dest
	case MergeAggregate:
		for key, item := range later.All() {
			dest.Set(key, Aggregate(dest.Get(key), item))
		}
		return dest
	case MergeOverwrite:
		dest.Update(later)
		return dest
	}
	return Update(dest, later, mergeLists && strategy != MergeNone)
}

// Update is Salt's dictupdate.update: it merges later into dest at every level, and returns dest. With mergeLists,
// a list gains the later list's items that it lacks.
func Update(dest, later *Dict, mergeLists bool) *Dict {
	update(dest, later, mergeLists, map[[2]*Dict]bool{})
	return dest
}

// update skips a pair that it has met, so that shared parts and cycles take no extra time.
func update(dest, later *Dict, mergeLists bool, met map[[2]*Dict]bool) {
	for key, item := range later.All() {
		switch own := dest.Get(key).(type) {
		case *Dict:
			if other, ok := item.(*Dict); ok {
				if pair := [2]*Dict{own, other}; !met[pair] {
					met[pair] = true
					update(own, other, mergeLists, met)
				}
				continue
			}
		case *List:
			if other, ok := item.(*List); ok && mergeLists {
				item = joined(own, other)
			}
		}
		dest.Set(key, item)
	}
}

func joined(own, later *List) *List {
	list := Copy(own).(*List)
	present := NewDict()
	for _, item := range own.Items {
		if Hashable(item) {
			present.Set(item, nil)
		}
	}
	for _, item := range later.Items {
		if hashable := Hashable(item); hashable && !present.Has(item) || !hashable && !Contains(own.Items, item) {
			list.Append(item)
		}
	}
	return list
}
