package acl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// condition describes the arguments of a call. It allows no others, but for harmless ones.
type condition struct {
	args   []pattern
	kwargs map[string]pattern
}

func (c condition) holds(call Call) bool {
	stray, matches := c.judge(call)
	return matches && stray == ""
}

// judge tells whether a call has the arguments that the condition names, however its target binds them, and describes
// one that it has besides.
func (c condition) judge(call Call) (stray string, matches bool) {
	for _, signature := range cmp.Or(call.Signature, &decl.Signature{}).Variants() {
		named, rest, err := signature.Named(call.Args, call.Kwargs)
		if err != nil || !c.matches(signature, named, rest) {
			return "", false
		}
		if allowed := max(len(c.args)-len(signature.Positional), 0); len(rest) > allowed {
			stray = fmt.Sprintf("argument %d", len(signature.Positional)+allowed+1)
		}
		names := c.names(signature)
		for key, given := range named.All() {
			name := value.Str(key)
			if !slices.Contains(names, name) && !isHarmless(call.Function, name, given, signature.Param(name)) {
				stray = "'" + name + "'"
			}
		}
	}
	return stray, true
}

func (c condition) matches(signature *decl.Signature, named *value.Dict, rest []any) bool {
	for i, wanted := range c.args {
		if given, ok := positional(signature, named, rest, i); !ok || !wanted.matches(value.Str(given)) {
			return false
		}
	}
	for name, wanted := range c.kwargs {
		if given, ok := named.Lookup(ownName(signature, name)); !ok || !wanted.matches(value.Str(given)) {
			return false
		}
	}
	return true
}

// names returns the parameters that the condition speaks of.
func (c condition) names(signature *decl.Signature) []string {
	names := slices.Clone(signature.Positional[:min(len(c.args), len(signature.Positional))])
	for name := range maps.Keys(c.kwargs) {
		names = append(names, ownName(signature, name))
	}
	return names
}

// isHarmless tells whether an argument cannot make a call do more than it does without it. Some clients always send
// a default, or an empty pillar.
func isHarmless(function, name string, given any, param *decl.Param) bool {
	switch name {
	case "test":
		return true
	case "queue", "mock", "terse":
		return strings.HasPrefix(function, "state.")
	case "pillar":
		return !value.Truth(given)
	}
	return param != nil && value.Equal(given, param.Default)
}

// positional returns the argument that fills a position, however it was passed.
func positional(signature *decl.Signature, named *value.Dict, rest []any, position int) (any, bool) {
	if position < len(signature.Positional) {
		return named.Lookup(signature.Positional[position])
	}
	position -= len(signature.Positional)
	if position < len(rest) {
		return rest[position], true
	}
	return nil, false
}

func ownName(signature *decl.Signature, name string) string {
	if param := signature.Param(name); param != nil {
		return param.Name
	}
	return name
}

// Unusable describes the conditions that no call can meet, as they leave out an argument that their function requires.
// signatureOf returns nil for a function that it does not know.
func (l List) Unusable(signatureOf func(kind, function string) *decl.Signature) (faults []string) {
	for _, rule := range l {
		for _, granted := range rule.grants {
			for _, c := range granted.conditions {
				if missing := c.missing(signatureOf(rule.kind, granted.written)); missing != "" {
					faults = append(faults, fmt.Sprintf("the rule for %s limits its arguments but does not name '%s', "+
						"so it allows no call; add that to its args or kwargs", granted.written, missing))
				}
			}
		}
	}
	return faults
}

func (c condition) missing(signature *decl.Signature) string {
	if signature == nil {
		return ""
	}
	for _, param := range signature.Params {
		if param.Required && !slices.Contains(c.names(signature), param.Name) {
			return param.Name
		}
	}
	return ""
}
