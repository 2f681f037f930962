package runner

import (
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
)

type compoundArgs struct {
	Target string `arg:"expr,required" help:"A compound target. Pillar values in it are no patterns."`
	Agent  string `arg:"minion_id,required" help:"The agent's id."`
}

func (s *Service) matchRunners() []*module.Function {
	return []*module.Function{module.Declare(doc("match.compound_matches",
		"Return, under res, an agent's id if a target names it, and else False.",
		"{expr: 'G@os:Debian and web*', minion_id: web1}"), s.compoundMatches)}
}

// compoundMatches takes no patterns in pillar values, since peer_run opens it to agents, which could probe another's.
func (s *Service) compoundMatches(call *module.Call, args compoundArgs) (any, error) {
	compiled, err := s.Roster.Compile(roster.Query{Target: args.Target, Type: target.CompoundPillarExact})
	if err != nil {
		return nil, err
	}
	agents, err := s.Roster.Lookup(call.Context, args.Agent)
	if err != nil || len(agents) == 0 || agents[0] == nil || !agents[0].Accepted() {
		return value.DictOf("res", false), err
	}
	if matched, err := compiled.Match(s.Roster.Subject(call.Context, agents[0])); err != nil || !matched {
		return value.DictOf("res", false), err
	}
	return value.DictOf("res", args.Agent), nil
}
