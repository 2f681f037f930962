// Package lookup holds what the functions that read grains, pillar and settings have in common.
package lookup

import (
	"errors"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
)

// Delimiter is the argument of that name.
type Delimiter struct {
	Delimiter string `arg:"delimiter" default:":" help:"What separates the keys of a path."`
}

// Get returns what is at a path, uncopied, or else the fallback.
func (d Delimiter) Get(data, key, fallback any) any {
	if found, ok := value.TraverseValue(data, key, d.Delimiter); ok {
		return found
	}
	return fallback
}

// Choice is the arguments of filter_by that follow the table and the path.
type Choice struct {
	Merge   any `arg:"merge" help:"A mapping to merge over the chosen entry."`
	Default any `arg:"default" default:"default" help:"The key of the entry to take when none matches."`
	Base    any `arg:"base" help:"The key of an entry that the chosen one is merged over."`
}

// FilterBy picks the entry of table whose key, as a glob, matches what data has at path. As in Salt, the result is the
// table's own entry, changed in place by Merge, unless there is a Base: formulas rely on both.
func (c Choice) FilterBy(table, data *value.Dict, path any) (any, error) {
	chosen := firstMatch(table, Delimiter{}.Get(data, path, value.NewList()))
	if chosen == nil {
		chosen = table.Get(c.Default)
	}
	if base, ok := table.Lookup(c.Base); ok && value.Truth(c.Base) {
		baseDict, baseIsDict := base.(*value.Dict)
		switch chosenDict, chosenIsDict := chosen.(*value.Dict); {
		case chosen == nil:
			chosen = base
		case baseIsDict && chosenIsDict:
			chosen = value.Update(baseDict.DeepCopy(), chosenDict, false)
		case baseIsDict:
			return nil, errors.New("the base entry is a mapping, so the chosen entry must be one too")
		}
	}
	return MergeOver(chosen, c.Merge, false)
}

func firstMatch(table *value.Dict, found any) any {
	candidates := []any{found}
	if list, ok := found.(*value.List); ok {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		for key, entry := range table.All() {
			if glob.Match(value.Str(key), value.Str(candidate)) {
				if entry != nil {
					return entry
				}
				break
			}
		}
	}
	return nil
}

// MergeOver applies a filter_by's merge argument to the chosen entry, in place.
func MergeOver(chosen, over any, mergeLists bool) (any, error) {
	if !value.Truth(over) {
		return chosen, nil
	}
	overDict, ok := over.(*value.Dict)
	if !ok {
		return nil, errors.New("'merge' must be a mapping, not a " + value.TypeName(over))
	}
	if chosen == nil {
		return over, nil
	}
	chosenDict, ok := chosen.(*value.Dict)
	if !ok {
		return nil, errors.New("'merge' needs the chosen entry to be a mapping, not a " + value.TypeName(chosen))
	}
	return value.Update(chosenDict, overDict.DeepCopy(), mergeLists), nil
}
