package runner

import (
	"fmt"

	"github.com/brine-sh/brine/internal/builtin/mine"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type clearArgs struct {
	Target     any    `arg:"tgt,required" help:"The agents whose data to clear."`
	TargetType string `arg:"tgt_type" default:"glob" help:"The kind of target."`
}

type clearFunctionArgs struct {
	clearArgs
	Function string `arg:"clear_mine_func_flag,required" help:"The mine function to clear."`
}

type mineGetArgs struct {
	Target     any    `arg:"tgt,required" help:"The agents whose data to read."`
	Function   any    `arg:"fun,required" help:"The mine function. With several, the result is by function and then by agent."`
	TargetType string `arg:"tgt_type" alias:"expr_form" default:"glob" help:"The kind of target."`
}

type mineUpdateArgs struct {
	Target     any         `arg:"tgt,required" help:"The agents to ask."`
	TargetType string      `arg:"tgt_type" default:"glob" help:"The kind of target."`
	Clear      bool        `arg:"clear" help:"Drop what the update does not set."`
	Functions  *value.Dict `arg:"mine_functions" help:"Run these in place of the configured functions."`
}

func (s *Service) cacheRunners() []*module.Function {
	const example = "tgt: web*"
	clearMine := func(tx *store.Tx, agent *roster.Agent) error {
		return tx.UpdateMine(agent.Agent, wire.MineUpdate{Clear: true})
	}
	clearGrains := func(tx *store.Tx, agent *roster.Agent) error { return tx.SetGrains(agent.Agent, nil) }
	clearPillar := func(tx *store.Tx, agent *roster.Agent) error {
		tx.AfterCommit(agent.ForgetPillar)
		return nil
	}
	clearing := func(steps ...clearer) func(*module.Call, clearArgs) (any, error) {
		return func(c *module.Call, a clearArgs) (any, error) { return s.clear(c, a, steps...) }
	}
	return []*module.Function{
		module.Declare(doc("cache.grains", "Show agents' grains as the server holds them.", example),
			func(c *module.Call, a targetArgs) (any, error) {
				return s.perAgent(c, a.query(), func(agent *roster.Agent) (any, error) {
					return agent.Grains().DeepCopy(), nil
				})
			}),
		module.Declare(doc("cache.pillar", "Compile and show agents' pillars.", example),
			func(c *module.Call, a targetArgs) (any, error) {
				return s.perAgent(c, a.query(), func(agent *roster.Agent) (any, error) {
					return s.Roster.Pillar(c.Context, agent, wire.PillarRequest{})
				})
			}),
		module.Declare(doc("cache.mine", "Show agents' mine data.", example), s.cachedMine),
		module.Declare(doc("cache.clear_grains", "Forget agents' grains until they next send them.", example),
			clearing(clearGrains)),
		module.Declare(doc("cache.clear_mine", "Delete agents' mine data.", example), clearing(clearMine)),
		module.Declare(doc("cache.clear_pillar", "Forget what this server keeps of agents' pillars for targets.",
			example), clearing(clearPillar)),
		module.Declare(doc("cache.clear_all", "Forget agents' grains and mine data.", example),
			clearing(clearGrains, clearMine)),
		module.Declare(doc("cache.clear_mine_func", "Delete one function from agents' mine data.",
			"{tgt: web*, clear_mine_func_flag: test.ping}"),
			func(c *module.Call, a clearFunctionArgs) (any, error) {
				return s.clear(c, a.clearArgs, func(tx *store.Tx, agent *roster.Agent) error {
					return tx.UpdateMine(agent.Agent, wire.MineUpdate{Delete: []string{a.Function}})
				})
			}),
		module.Declare(doc("mine.get", "Show one mine function's value for each agent that has one.",
			"{tgt: web*, fun: network.ip_addrs}"), s.mineGet),
		module.Declare(doc("mine.update", "Have agents update their mine data.", example),
			func(c *module.Call, a mineUpdateArgs) (any, error) {
				kwargs := value.DictOf("clear", a.Clear)
				if a.Functions != nil {
					kwargs.Set("mine_functions", a.Functions)
				}
				return s.runOnAgents(c, dispatch.Request{
					Function: "mine.update", Target: a.Target, TargetType: a.TargetType, Kwargs: kwargs,
				})
			}),
	}
}

func (s *Service) perAgent(
	call *module.Call, query roster.Query, describe func(*roster.Agent) (any, error),
) (any, error) {
	matches, err := s.Roster.Resolve(call.Context, query)
	described := value.NewDict()
	for _, agent := range matches.Agents {
		description, err := describe(agent)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", agent.Agent, err)
		}
		described.Set(agent.Agent, description)
	}
	return described, err
}

func (s *Service) cachedMine(call *module.Call, args targetArgs) (any, error) {
	held, err := s.Fleet.Mine(call.Context, args.query(), nil, nil)
	if err != nil {
		return nil, err
	}
	return s.perAgent(call, args.query(), func(agent *roster.Agent) (any, error) {
		return held.GetDict(agent.Agent).Clone(), nil
	})
}

func (s *Service) mineGet(call *module.Call, args mineGetArgs) (any, error) {
	return mine.Arrange(args.Function, func(names []string) (*value.Dict, error) {
		return s.Fleet.Mine(call.Context, roster.Query{Target: args.Target, Type: args.TargetType}, names, nil)
	})
}

type clearer func(tx *store.Tx, agent *roster.Agent) error

func (s *Service) clear(call *module.Call, args clearArgs, steps ...clearer) (any, error) {
	matches, err := s.Roster.Resolve(call.Context, roster.Query{Target: args.Target, Type: args.TargetType})
	if err != nil {
		return nil, err
	}
	return true, s.Store.Write(call.Context, func(tx *store.Tx) error {
		for _, agent := range matches.Agents {
			for _, step := range steps {
				if err := step(tx, agent); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
