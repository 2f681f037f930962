package vault

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Subject is the agent about which a pattern speaks.
type Subject struct {
	ID     string
	Grains *value.Dict
	Pillar func() (*value.Dict, error)
}

// Expand fills in {minion}, {grains[key]} and {pillar[key][key]}. A list gives one result for each item, and a key
// that is missing gives none.
func (s Subject) Expand(pattern string) (results []string, err error) {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}, nil
	}
	field, after, closed := strings.Cut(rest, "}")
	if !closed {
		return nil, fmt.Errorf("the pattern %s lacks a }", pattern)
	}
	items, err := s.lookUp(field)
	if err != nil {
		return nil, err
	}
	endings, err := s.Expand(after)
	for _, item := range items {
		for _, ending := range endings {
			results = append(results, before+value.Str(item)+ending)
		}
	}
	return results, err
}

func (s Subject) lookUp(field string) (items []any, err error) {
	var found any
	keys := strings.Split(strings.ReplaceAll(field, "]", ""), "[")
	switch keys[0] {
	case "minion":
		found = s.ID
	case "grains":
		found = s.Grains
	case "pillar":
		if found, err = s.Pillar(); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("{%s} is none of minion, grains[key] and pillar[key]", field)
	}
	for _, key := range keys[1:] {
		parent, _ := found.(*value.Dict)
		found = parent.Get(key)
	}
	if mapping, ok := found.(*value.Dict); ok {
		return mapping.Keys(), nil
	}
	return value.Listify(found), nil
}
