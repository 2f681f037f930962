// Package acl compiles Salt's access lists, and judges calls by them.
//
// Unlike Salt's, patterns match whole names and whole values, and arguments are matched after binding, so that it
// makes no difference whether one is given by position, by name or by an alias.
package acl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

// KindHook is the kind of a call that posts a hook. Its function is the path below /hook/.
const KindHook = "hook"

// Call is a call whose target has been resolved.
type Call struct {
	// Kind is wire.KindModule, wire.KindRunner, wire.KindWheel or KindHook.
	Kind     string
	Function string
	Args     []any
	Kwargs   *value.Dict
	// Signature is nil for a function that the server does not know, whose arguments are then matched as given.
	Signature *decl.Signature
	Agents    []target.Subject
}

// List is a set of rules, each of which allows something. The empty list allows nothing.
type List []Rule

// Rule is one entry of an access list.
type Rule struct {
	// Source is the entry as it was written.
	Source any
	// Directory is the DN in a target of the form ldap(DN). Such a rule allows nothing until Within gives its agents.
	Directory string

	// kind is empty for "@name", which covers the runners and the wheel functions of one module.
	kind, module string
	// agents is nil for all of them.
	agents func(target.Subject) bool
	grants []grant
}

// grant allows the functions that match, with any arguments, or with those that one of the conditions describes.
type grant struct {
	written     string
	function    pattern
	conditional bool
	conditions  []condition
}

// pattern matches a whole text. The zero pattern matches anything.
type pattern struct {
	regexp *pyre.Regexp
}

func (p pattern) matches(text string) bool {
	if p.regexp == nil {
		return true
	}
	match, err := p.regexp.FullMatch(text)
	return err == nil && match != nil
}

// Within returns the rule with these agents as its target.
func (r Rule) Within(ids []string) Rule {
	r.agents = func(agent target.Subject) bool { return slices.Contains(ids, agent.ID) }
	return r
}

// Check returns nil if the list allows the call, and otherwise what it lacks. Each agent needs a rule that allows the
// function on it; different rules may cover different agents.
func (l List) Check(call Call) error {
	if call.Kind == wire.KindModule && call.Function == wire.PlanFunction {
		// A proposal's templates can read whatever a state can, so no lesser rule will do.
		if !l.AllowsFreely(call.Kind, "state.apply", call.Agents) {
			return errors.New("a plan needs a rule that allows state.apply, with any arguments, on each of its agents")
		}
		return nil
	}
	var allowing List
	for _, rule := range l {
		if rule.allows(call) {
			allowing = append(allowing, rule)
		}
	}
	if len(allowing) == 0 {
		return l.explain(call)
	}
	for _, agent := range call.Agents {
		if !allowing.Reaches(agent) {
			// Naming the agent would tell the caller what matched a target that they may not use.
			return fmt.Errorf("the target takes in agents on which no rule allows %.100s", call.Function)
		}
	}
	return nil
}

// explain says what the list lacks, for a call that no rule allows.
func (l List) explain(call Call) error {
	if call.Kind == KindHook {
		return fmt.Errorf("no rule allows the hook '%.100s'; that needs '@hook', or '@hook': [patterns]", call.Function)
	}
	for _, rule := range l {
		for _, granted := range rule.grantsFor(call) {
			for _, c := range granted.conditions {
				if stray, matches := c.judge(call); matches {
					return fmt.Errorf("the rule for %.100s limits its arguments, and does not name %.100s; "+
						"leave that out, or have it added to the rule's args or kwargs", call.Function, stray)
				}
			}
		}
	}
	return fmt.Errorf("no rule allows the %s %.100s, or none with these arguments", nounOf(call.Kind), call.Function)
}

func nounOf(kind string) string {
	return map[string]string{
		wire.KindModule: "function", wire.KindRunner: "runner", wire.KindWheel: "wheel function",
	}[kind]
}

// Reaches tells whether some rule allows some function on the agent.
func (l List) Reaches(agent target.Subject) bool {
	return slices.ContainsFunc(l, func(rule Rule) bool {
		return rule.kind == wire.KindModule && len(rule.grants) > 0 && (rule.agents == nil || rule.agents(agent))
	})
}

// AllowsAll tells whether the list allows every call of one kind, whatever its function, arguments and target.
func (l List) AllowsAll(kind string) bool {
	return slices.ContainsFunc(l, func(rule Rule) bool {
		return rule.kind == kind && rule.agents == nil && slices.ContainsFunc(rule.grants, func(g grant) bool {
			return g.function.regexp == nil && !g.conditional
		})
	})
}

// AllowsEverywhere tells whether the list allows a function, with no arguments, on all agents that there can be.
func (l List) AllowsEverywhere(function string) bool {
	return slices.ContainsFunc(l, func(rule Rule) bool {
		return rule.agents == nil && rule.allows(Call{Kind: wire.KindModule, Function: function})
	})
}

// Names tells whether the list allows a function on some agents, with some arguments.
func (l List) Names(function string) bool { return l.NamesOfKind(wire.KindModule, function) }

// NamesOfKind is Names for any kind of call.
func (l List) NamesOfKind(kind, function string) bool {
	if kind == wire.KindModule && function == wire.PlanFunction {
		return l.Check(Call{Kind: kind, Function: function}) == nil
	}
	return slices.ContainsFunc(l, func(rule Rule) bool {
		return len(rule.grantsFor(Call{Kind: kind, Function: function})) > 0
	})
}

// HasKind tells whether a rule allows some call of a kind. A rule for the runners of one module has the kind "".
func (l List) HasKind(kind string) bool {
	return slices.ContainsFunc(l, func(rule Rule) bool { return rule.kind == kind && len(rule.grants) > 0 })
}

// LiteralNames returns the functions that rules give by name, and not by a pattern. They may be the tree's own.
func (l List) LiteralNames() (names []string) {
	for _, rule := range l {
		for _, granted := range rule.grants {
			name := strings.TrimPrefix(rule.module+"."+strings.ReplaceAll(granted.written, `\.`, "."), ".")
			if strings.Count(name, ".") == 1 && !strings.ContainsAny(name, `*+?|()[]{}^$\`) {
				names = append(names, name)
			}
		}
	}
	return names
}

// AllowsFreely tells whether the list allows a function on the agents whatever its arguments are.
func (l List) AllowsFreely(kind, function string, agents []target.Subject) bool {
	var allowing List
	for _, rule := range l {
		granted := rule.grantsFor(Call{Kind: kind, Function: function})
		if slices.ContainsFunc(granted, func(g grant) bool { return !g.conditional }) {
			allowing = append(allowing, rule)
		}
	}
	isBeyond := func(agent target.Subject) bool { return !allowing.Reaches(agent) }
	return len(allowing) > 0 && !slices.ContainsFunc(agents, isBeyond)
}

func (r Rule) allows(call Call) bool {
	return slices.ContainsFunc(r.grantsFor(call), func(g grant) bool {
		return !g.conditional || slices.ContainsFunc(g.conditions, func(c condition) bool { return c.holds(call) })
	})
}

// grantsFor returns the grants that name a call's function.
func (r Rule) grantsFor(call Call) (grants []grant) {
	name, covered := call.Function, r.kind == call.Kind
	if r.module != "" {
		name, covered = strings.CutPrefix(call.Function, r.module+".")
		covered = covered && (call.Kind == wire.KindRunner || call.Kind == wire.KindWheel)
	}
	for _, granted := range r.grants {
		if covered && granted.function.matches(name) {
			grants = append(grants, granted)
		}
	}
	return grants
}
