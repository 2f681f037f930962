package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
)

// A search tries every split of its path, so the path's length is bounded.
const mostDelimiters = 64

// comparison is how a value is held against a pattern. All three ignore case.
type comparison int

const (
	byGlob comparison = iota
	byRegexp
	byEquality
)

func comparisonFor(kind string) comparison {
	switch kind {
	case GrainPCRE, PillarPCRE:
		return byRegexp
	case PillarExact:
		return byEquality
	}
	return byGlob
}

// check refuses what could match no data at all.
func (c comparison) check(expr, delimiter string) error {
	switch count := strings.Count(expr, delimiter); {
	case count == 0:
		return fmt.Errorf("'%s' needs a key and a value, as in 'role%sweb'", expr, delimiter)
	case count > mostDelimiters:
		return fmt.Errorf("it has more than %d keys", mostDelimiters)
	case c != byRegexp:
		return nil
	}
	var first error
	for _, rest, found := strings.Cut(expr, delimiter); found; _, rest, found = strings.Cut(rest, delimiter) {
		_, err := pyre.Compile(rest, pyre.IgnoreCase)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// dataSearch is Salt's subdict_match. It keeps the first error, which only a regular expression's time limit gives.
type dataSearch struct {
	comparison comparison
	err        error
}

// path tries each delimiter in turn as the end of the key, since a value may hold delimiters too.
func (s *dataSearch) path(data *value.Dict, expr, delimiter string) bool {
	for end := strings.LastIndex(expr, delimiter); end >= 0; end = strings.LastIndex(expr[:end], delimiter) {
		key, pattern := expr[:end], expr[end+len(delimiter):]
		if key == "*" {
			return data.Len() > 0 && s.mapping(data, expr)
		}
		if found, ok := value.Traverse(data, key, delimiter); ok && s.found(found, pattern) {
			return true
		}
	}
	return false
}

func (s *dataSearch) found(found any, pattern string) bool {
	if dict, ok := found.(*value.Dict); ok {
		return dict.Len() > 0 && s.mapping(dict, pattern)
	}
	items, isList := value.AsSlice(found)
	if !isList {
		return s.leaf(found, pattern)
	}
	return slices.ContainsFunc(items, func(item any) bool {
		dict, isDict := item.(*value.Dict)
		return isDict && s.mapping(dict, pattern) || s.leaf(item, pattern)
	})
}

// mapping matches a key's name, or a path below. A leading "*:" stands for any key.
func (s *dataSearch) mapping(dict *value.Dict, pattern string) bool {
	pattern, anyKey := strings.CutPrefix(pattern, "*:")
	if pattern == "*" || dict.Has(pattern) || s.path(dict, pattern, value.DefaultDelimiter) {
		return true
	}
	return anyKey && slices.ContainsFunc(dict.Values(), func(item any) bool {
		if inner, ok := item.(*value.Dict); ok {
			return s.mapping(inner, pattern)
		}
		if members, ok := value.AsSlice(item); ok {
			return slices.ContainsFunc(members, func(member any) bool { return s.leaf(member, pattern) })
		}
		return s.leaf(item, pattern)
	})
}

func (s *dataSearch) leaf(item any, pattern string) bool {
	text := value.Str(item)
	switch s.comparison {
	case byEquality:
		return strings.EqualFold(text, pattern)
	case byRegexp:
		return s.regexp(text, pattern)
	default:
		return glob.Match(strings.ToLower(pattern), strings.ToLower(text))
	}
}

func (s *dataSearch) regexp(text, pattern string) bool {
	// A split inside a group leaves a piece that does not compile, and another split is the one meant.
	compiled, err := pyre.Compile(pattern, pyre.IgnoreCase)
	if err != nil || s.err != nil {
		return false
	}
	match, err := compiled.Match(text)
	s.err = err
	return match != nil
}
