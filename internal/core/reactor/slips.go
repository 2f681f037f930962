package reactor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// Salt drops the keys of a reaction that it has no use for, and state.apply drops the arguments that it does not know.
// Most are harmless, and real trees are full of them. But `argz:` for `args:` turns one SLS into a whole highstate.
// This file tells the two kinds apart.

var (
	// decisiveKeys say what is applied, or whether anything is.
	decisiveKeys = []string{"name", "mods", "sls", "pillar", "saltenv", "pillarenv", "test", "onlyif", "unless"}
	// harmlessKeys are real arguments that change only when a job runs, or how it reports.
	harmlessKeys = []string{"queue", "concurrent", "timeout", "terse", "state_events", "output_loglevel"}
)

// Slip is a dropped key without which a call would do something else than its author meant. It fails the reaction.
type Slip struct {
	Key, advice string
}

func (s *Slip) Error() string { return fmt.Sprintf("'%s' %s", s.Key, s.advice) }

// findSlip returns the first slip among the dropped keys and the arguments that function would drop, or nil.
// function is nil if it is not built in.
func (c *Call) findSlip(dropped *value.Dict, function *module.Function) *Slip {
	var signature *decl.Signature
	known := decl.For[declaration]().Names()
	if c.Request.Kind == wire.KindModule {
		known = append(known, decl.For[targeting]().Names()...)
	}
	known = append(known, decisiveKeys...)
	if function != nil && function.Signature != nil {
		signature = function.Signature()
		known = append(known, signature.Names()...)
	}
	meant := func(key string, item any) string {
		if key == "name" && c.hasFirstArgument(signature) {
			return "" // It is a label.
		}
		return meaningOf(key, item, known)
	}

	for key, item := range dropped.All() {
		name := value.Str(key)
		switch actual := meant(name, item); {
		case actual == "":
		case actual == name && decl.For[declaration]().Has(name):
			return &Slip{name, "is dropped beside 'args'; give all arguments under one of the two"}
		case actual == name && decl.For[targeting]().Has(name):
			return &Slip{name, "is dropped, since a caller reaction runs on the server; use local"}
		case actual == name:
			return &Slip{name, fmt.Sprintf("is not passed to %s; a function's arguments go under 'args'%s",
				c.Request.Function, hintFor(name, signature))}
		default:
			return &Slip{name, fmt.Sprintf("is not a key of a reaction; did you mean '%s'?", actual)}
		}
	}
	if signature == nil || !signature.WarnUnknown {
		return nil
	}
	for key, item := range c.Request.Kwargs.All() {
		name := value.Str(key)
		if !signature.Has(name) && !slices.Contains(signature.Ignored, name) && meant(name, item) != "" {
			hint := hintFor(name, signature)
			return &Slip{name, fmt.Sprintf("is not an argument of %s%s", c.Request.Function, hint)}
		}
	}
	return nil
}

// hintFor suggests the argument that a key was meant to be. People write name for whatever a function acts on.
func hintFor(key string, signature *decl.Signature) string {
	switch {
	case signature == nil || signature.Has(key):
		return ""
	case key == "name" && len(signature.Params) > 0 && (signature.Params[0].Required || signature.Has("mods")):
		return fmt.Sprintf("; did you mean '%s'?", signature.Params[0].Name)
	}
	return suggest.Hint(key, signature.Names())
}

// meaningOf returns the key that matters which a dropped one is, resembles or stands for, or "" if there is none.
func meaningOf(key string, item any, known []string) string {
	if slices.Contains(harmlessKeys, key) {
		return ""
	} else if slices.Contains(known, key) {
		return key
	}
	for _, actual := range known {
		if resembles(strings.ToLower(key), actual) && !slices.Contains(harmlessKeys, actual) {
			return actual
		}
	}
	if holdsAny(item, known) {
		return "args"
	}
	return ""
}

// resembles is stricter than a suggestion need be, since a short word is near many others: tgt is no slip for ttl.
func resembles(key, actual string) bool {
	const mostEdits = 3
	switch {
	case slices.Contains([]string{"arg", "kwarg", "batch"}, actual) && strings.HasPrefix(key, actual):
		return true
	case len(key) > len(actual)+mostEdits:
		return false
	}
	letters := func(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }
	return letters(key) == letters(actual) || levenshtein.ComputeDistance(key, actual) <= min(len(key)/3, mostEdits)
}

// holdsAny tells whether item is a mapping, or a list of them, with one of these keys.
func holdsAny(item any, keys []string) bool {
	return slices.ContainsFunc(value.Listify(item), func(each any) bool {
		pairs, _ := each.(*value.Dict)
		return slices.ContainsFunc(keys, func(key string) bool { return pairs.Has(key) })
	})
}

// hasFirstArgument tells whether the call says what its function is to act on, or the function takes nothing.
func (c *Call) hasFirstArgument(signature *decl.Signature) bool {
	switch {
	case len(c.Request.Args) > 0:
		return true
	case signature == nil:
		return c.Request.Kwargs.Len() > 0
	}
	return len(signature.Params) == 0 || c.Request.Kwargs.Has(signature.Params[0].Name)
}
