package acl

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

// Error says which entry of a list is wrong.
type Error struct {
	// Index counts from 0.
	Index int
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("rule %d: %v", e.Index+1, e.Cause) }

func (e *Error) Unwrap() error { return e.Cause }

// Compile reads one user's or group's entries. Its error is an *Error.
func Compile(entries any, nodegroups *value.Dict) (List, error) {
	var list List
	for i, entry := range value.Listify(entries) {
		rule, err := compileRule(entry, nodegroups)
		if err != nil {
			return nil, &Error{Index: i, Cause: err}
		}
		rule.Source = entry
		list = append(list, rule)
	}
	return list, nil
}

func compileRule(entry any, nodegroups *value.Dict) (Rule, error) {
	scope, functions := "*", entry
	if text, isText := value.AsString(entry); isText && strings.HasPrefix(text, "@") {
		scope, functions = text, ".*"
	} else if !isText {
		var err error
		if scope, functions, err = onlyPair(entry); err != nil {
			return Rule{}, err
		}
	}
	rule, err := compileScope(scope, nodegroups)
	if err != nil {
		return Rule{}, err
	}
	for _, function := range value.Listify(functions) {
		granted, err := compileGrant(function)
		if err != nil {
			return Rule{}, err
		}
		if rule.kind == KindHook && (granted.conditional || strings.HasPrefix(granted.written, "/")) {
			return Rule{}, fmt.Errorf("@hook takes patterns of the path after /hook/, such as deploy/.*, not %.80s",
				value.Repr(function))
		}
		rule.grants = append(rule.grants, granted)
	}
	return rule, nil
}

// onlyPair refuses what Salt skips in silence: usually a mapping whose second line was not indented enough.
func onlyPair(entry any) (string, any, error) {
	dict, ok := entry.(*value.Dict)
	if !ok || dict.Len() != 1 {
		return "", nil, fmt.Errorf("expected a name or a mapping with one key, not %.80s", value.Repr(entry))
	}
	return value.Str(dict.Keys()[0]), dict.Values()[0], nil
}

func compileScope(scope string, nodegroups *value.Dict) (Rule, error) {
	switch {
	case scope == "*":
		return Rule{kind: wire.KindModule}, nil
	case scope == "@runner" || scope == "@runners":
		return Rule{kind: wire.KindRunner}, nil
	case scope == "@wheel" || scope == "@wheels":
		return Rule{kind: wire.KindWheel}, nil
	case scope == "@hook":
		return Rule{kind: KindHook}, nil
	case scope == "@":
		return Rule{}, errors.New("'@' must be followed by runner, wheel, hook or the name of a module")
	case strings.HasPrefix(scope, "@"):
		return Rule{module: scope[1:]}, nil
	case strings.HasPrefix(scope, "ldap(") && strings.HasSuffix(scope, ")"):
		return Rule{kind: wire.KindModule, Directory: scope[len("ldap(") : len(scope)-1]}.Within(nil), nil
	}
	agents, err := target.Compile(scope, target.Compound, target.Options{Nodegroups: nodegroups})
	return Rule{kind: wire.KindModule, agents: func(agent target.Subject) bool {
		matches, _ := agents.Match(agent) // A match that fails allows nothing.
		return matches
	}}, err
}

func compileGrant(entry any) (grant, error) {
	if name, isText := value.AsString(entry); isText {
		function, err := compilePattern(name)
		return grant{written: name, function: function}, err
	}
	name, conditions, err := onlyPair(entry)
	if err != nil {
		return grant{}, err
	}
	granted := grant{written: name, conditional: true}
	if granted.function, err = compilePattern(name); err != nil {
		return grant{}, err
	}
	for _, written := range value.Listify(conditions) {
		compiled, err := compileCondition(written)
		if err != nil {
			return grant{}, fmt.Errorf("in %s: %w", name, err)
		}
		granted.conditions = append(granted.conditions, compiled)
	}
	return granted, nil
}

func compileCondition(written any) (condition, error) {
	dict, ok := written.(*value.Dict)
	if !ok {
		return condition{}, fmt.Errorf("expected a mapping with args or kwargs, not %.80s", value.Repr(written))
	}
	// Salt ignores a misspelt key, and so allows any arguments.
	for _, key := range dict.Keys() {
		if name := value.Str(key); name != "args" && name != "kwargs" {
			return condition{}, fmt.Errorf("expected args or kwargs, not '%s'", name)
		}
	}
	if dict.Get("kwargs") != nil && value.TypeName(dict.Get("kwargs")) != "dict" {
		return condition{}, errors.New("kwargs must be a mapping")
	}
	compiled := condition{kwargs: map[string]pattern{}}
	for _, arg := range value.Listify(dict.Get("args")) {
		wanted, err := compilePattern(arg)
		if err != nil {
			return condition{}, err
		}
		compiled.args = append(compiled.args, wanted)
	}
	for name, arg := range dict.GetDict("kwargs").All() {
		wanted, err := compilePattern(arg)
		if err != nil {
			return condition{}, err
		}
		compiled.kwargs[value.Str(name)] = wanted
	}
	return compiled, nil
}

func compilePattern(written any) (pattern, error) {
	text := value.Str(written)
	switch {
	case written == nil || text == "" || text == ".*":
		return pattern{}, nil
	case text == "*":
		return pattern{}, errors.New("'*' is not a regular expression: write .* to match anything")
	}
	compiled, err := pyre.Compile(text, 0)
	if err != nil {
		return pattern{}, fmt.Errorf("%q is not a regular expression: %w", text, err)
	}
	return pattern{regexp: compiled}, nil
}
