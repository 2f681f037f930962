package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

// peerRules is the setting peer or peer_run: which agents may call which functions.
type peerRules []peerRule

type peerRule struct {
	caller, function *pyre.Regexp
	// targets is a compound expression that must cover every agent called, or nil for any.
	targets any
}

// UnmarshalValue implements decl.Unmarshaler.
func (p *peerRules) UnmarshalValue(v any) error {
	byCaller, ok := v.(*value.Dict)
	if !ok {
		return errors.New("must be a mapping from patterns of ids to lists of functions")
	}
	for caller, grants := range byCaller.All() {
		for _, grant := range value.Listify(grants) {
			byTarget, limited := grant.(*value.Dict)
			if !limited {
				byTarget = value.DictOf(nil, grant)
			}
			for targets, functions := range byTarget.All() {
				if err := p.add(caller, targets, functions); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *peerRules) add(caller, targets, functions any) error {
	for _, function := range value.Listify(functions) {
		if _, isText := value.AsString(function); !isText {
			return fmt.Errorf("has %s where the pattern of a function should be", value.Repr(function))
		}
		callerPattern, callerErr := compilePattern(caller)
		functionPattern, functionErr := compilePattern(function)
		if err := errors.Join(callerErr, functionErr); err != nil {
			return err
		}
		*p = append(*p, peerRule{callerPattern, functionPattern, targets})
	}
	return nil
}

func compilePattern(pattern any) (*pyre.Regexp, error) {
	compiled, err := pyre.Compile(value.Str(pattern), 0)
	if err != nil {
		return nil, fmt.Errorf("has the bad pattern '%s': %w", value.Str(pattern), err)
	}
	return compiled, nil
}

func matchesWhole(pattern *pyre.Regexp, name string) bool {
	match, err := pattern.FullMatch(name)
	return err == nil && match != nil
}

// peer is an agent as the caller of a job.
type peer struct {
	agent  string
	rules  peerRules
	roster *roster.Roster
}

func (p peer) Name() string { return p.agent }

func (p peer) Authorise(call dispatch.Resolved) error {
	setting := "peer"
	if call.Kind == wire.KindRunner {
		setting = "peer_run"
	} else if strings.HasPrefix(call.Function, "publish.") {
		return fmt.Errorf("%w: an agent may not publish publish functions", dispatch.ErrForbidden)
	}
	uncovered, granted := slices.Clone(call.Agents), false
	for _, rule := range p.rules {
		if matchesWhole(rule.caller, p.agent) && matchesWhole(rule.function, call.Function) {
			granted = granted || rule.targets == nil || call.Kind == wire.KindModule
			uncovered = slices.DeleteFunc(uncovered, p.covers(rule))
		}
	}
	if !granted || len(uncovered) > 0 {
		return fmt.Errorf("%w: the server's %s setting does not let %s call %s", dispatch.ErrForbidden, setting,
			p.agent, call.Function)
	}
	return nil
}

func (p peer) MayRunCommands(kind string, agents []target.Subject) bool {
	function := "cmd.run"
	if kind == wire.KindRunner {
		function = "salt.cmd"
	}
	return p.Authorise(dispatch.Resolved{Kind: kind, Function: function, Agents: agents}) == nil
}

func (p peer) covers(rule peerRule) func(target.Subject) bool {
	if rule.targets == nil {
		return func(target.Subject) bool { return true }
	}
	allowed, compileErr := p.roster.Compile(roster.Query{Target: rule.targets, Type: target.Compound})
	return func(subject target.Subject) bool {
		if compileErr != nil {
			return false
		}
		matched, err := allowed.Match(subject)
		return matched && err == nil
	}
}
