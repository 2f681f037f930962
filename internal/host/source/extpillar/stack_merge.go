package extpillar

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

// A mapping says how it is merged under this key, and a list in a first item that has it.
const strategyKey = "__"

const (
	mergeLast  = "merge-last"
	mergeFirst = "merge-first"
	overwrite  = "overwrite"
	remove     = "remove"
)

// takeStrategy removes a mapping's or a list's strategy from it, and returns that.
func takeStrategy(v any) any {
	switch v := v.(type) {
	case *value.Dict:
		if strategy, has := v.Delete(strategyKey); has {
			return strategy
		}
	case *value.List:
		if v.Len() > 0 {
			if first, _ := v.Items[0].(*value.Dict); first.Has(strategyKey) {
				v.Items = v.Items[1:]
				return first.Get(strategyKey)
			}
		}
	}
	return mergeLast
}

// withoutStrategies cleans a value that has nothing to merge with.
func withoutStrategies(v any) any {
	takeStrategy(v)
	if dict, ok := v.(*value.Dict); ok {
		for _, item := range dict.All() {
			withoutStrategies(item)
		}
	}
	return v
}

func unknownStrategy(strategy any) error {
	return fmt.Errorf("the strategy %.80s is not one of %s, %s, %s and %s", value.Repr(strategy),
		mergeLast, mergeFirst, overwrite, remove)
}

// stackDicts may change and return either dict.
func stackDicts(below, above *value.Dict) (*value.Dict, error) {
	strategy := takeStrategy(above)
	switch value.Str(strategy) {
	case overwrite:
		withoutStrategies(above)
		return above, nil
	case remove:
		for _, key := range above.Keys() {
			below.Delete(key)
		}
		return below, nil
	case mergeLast, mergeFirst:
	default:
		return nil, unknownStrategy(strategy)
	}
	for key, winner := range above.All() {
		loser, has := below.Lookup(key)
		if has && value.Str(strategy) == mergeFirst {
			loser, winner = withoutStrategies(winner), loser
		}
		merged, err := stackValues(loser, winner)
		if err != nil {
			return nil, err
		}
		below.Set(key, merged)
	}
	return below, nil
}

func stackValues(below, above any) (any, error) {
	switch above := above.(type) {
	case *value.Dict:
		if below, ok := below.(*value.Dict); ok {
			return stackDicts(below, above)
		}
	case *value.List:
		if below, ok := below.(*value.List); ok {
			return stackLists(below, above)
		}
	}
	return withoutStrategies(above), nil
}

func stackLists(below, above *value.List) (*value.List, error) {
	strategy := takeStrategy(above)
	switch value.Str(strategy) {
	case overwrite:
		return above, nil
	case remove:
		return value.NewList(slices.DeleteFunc(slices.Clone(below.Items), func(item any) bool {
			return value.Contains(above.Items, item)
		})...), nil
	case mergeFirst:
		return value.NewList(slices.Concat(above.Items, below.Items)...), nil
	case mergeLast:
		return value.NewList(slices.Concat(below.Items, above.Items)...), nil
	}
	return nil, unknownStrategy(strategy)
}
