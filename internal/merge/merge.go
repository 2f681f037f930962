// Package merge combines nested dicts by Salt's strategies.
package merge

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
)

// Strategy says what happens to a key that both dicts have.
type Strategy string

// Salt's strategies.
const (
	// Smart is Recurse: Salt picks another only for the yamlex renderer.
	Smart Strategy = "smart"
	// Recurse merges dicts at every level, and otherwise takes the later value.
	Recurse Strategy = "recurse"
	// Overwrite replaces the whole value of a top-level key.
	Overwrite Strategy = "overwrite"
	// Aggregate joins the top level, as Salt does for data with no yamlex tags.
	Aggregate Strategy = "aggregate"
	// List pairs the two values in a list, and drops keys that only the later dict has.
	List Strategy = "list"
	// None is Recurse that never merges lists. For pillar it also keeps environments apart.
	None Strategy = "none"
)

// ParseStrategy reads a strategy's name. The empty name is Smart.
func ParseStrategy(name string) (Strategy, error) {
	known := []string{string(Smart), string(Recurse), string(Overwrite), string(Aggregate), string(List), string(None)}
	switch {
	case name == "":
		return Smart, nil
	case slices.Contains(known, name):
		return Strategy(name), nil
	}
	return "", fmt.Errorf("unknown merging strategy '%s'%s", name, suggest.Hint(name, known))
}

// Merge is Salt's dictupdate.merge. It changes neither dict; the result may share values with later.
func Merge(earlier, later *value.Dict, strategy Strategy, mergeLists bool) *value.Dict {
	return Into(earlier.DeepCopy(), later, strategy, mergeLists)
}

// Into is Merge for a dest that the caller owns, which it changes and returns.
func Into(dest, later *value.Dict, strategy Strategy, mergeLists bool) *value.Dict {
	switch strategy {
	case List:
		for key, item := range later.All() {
			if own, ok := dest.Lookup(key); ok {
				dest.Set(key, value.NewList(own, item))
			}
		}
		return dest
	case Overwrite, Aggregate:
		dest.Update(later)
		return dest
	}
	return Update(dest, later, mergeLists && strategy != None)
}

// Update is Salt's dictupdate.update: it merges later into dest at every level, and returns dest. With mergeLists,
// a list gains the later list's items that it lacks.
func Update(dest, later *value.Dict, mergeLists bool) *value.Dict {
	update(dest, later, mergeLists, map[[2]*value.Dict]bool{})
	return dest
}

// update skips a pair that it has met, so that shared parts and cycles take no extra time.
func update(dest, later *value.Dict, mergeLists bool, met map[[2]*value.Dict]bool) {
	for key, item := range later.All() {
		switch own := dest.Get(key).(type) {
		case *value.Dict:
			if other, ok := item.(*value.Dict); ok {
				if pair := [2]*value.Dict{own, other}; !met[pair] {
					met[pair] = true
					update(own, other, mergeLists, met)
				}
				continue
			}
		case *value.List:
			if other, ok := item.(*value.List); ok && mergeLists {
				item = joined(own, other)
			}
		}
		dest.Set(key, item)
	}
}

func joined(own, later *value.List) *value.List {
	list := value.Copy(own).(*value.List)
	present := value.NewDict()
	for _, item := range own.Items {
		if value.Hashable(item) {
			present.Set(item, nil)
		}
	}
	for _, item := range later.Items {
		if hashable := value.Hashable(item); hashable && !present.Has(item) || !hashable && !value.Contains(own.Items, item) {
			list.Append(item)
		}
	}
	return list
}
