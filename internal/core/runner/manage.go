package runner

import (
	"errors"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type targetArgs struct {
	Target     any    `arg:"tgt" default:"*" help:"The agents to include."`
	TargetType string `arg:"tgt_type" alias:"expr_form" default:"glob" help:"The kind of target."`
}

func (a targetArgs) query() roster.Query {
	return roster.Query{Target: a.Target, Type: a.TargetType}
}

type pingArgs struct {
	targetArgs
	Timeout time.Duration `arg:"timeout" default:"5" help:"Seconds to wait for an agent."`

	_ struct{} `ignored:"gather_job_timeout,output"`
}

type downArgs struct {
	RemoveKeys bool `arg:"removekeys" help:"Delete the keys of the agents that are down."`
	pingArgs
}

type presenceArgs struct {
	Subset []string `arg:"subset" help:"Consider only these ids."`
	ShowIP bool     `arg:"show_ip" alias:"show_ipv4" help:"Give each agent's address, from its grains."`
}

func (s *Service) manageRunners() []*module.Function {
	return []*module.Function{
		module.Declare(doc("manage.status",
			"Ping agents, and list those that are up and those that are down.", "tgt: web*"),
			func(c *module.Call, a pingArgs) (any, error) {
				up, down, err := s.ping(c, a)
				return value.DictOf("up", up, "down", down), err
			}).Order("output,tgt,tgt_type,timeout,gather_job_timeout"),
		module.Declare(doc("manage.up", "List the agents that answer a ping.", "tgt: web*"),
			func(c *module.Call, a pingArgs) (any, error) {
				up, _, err := s.ping(c, a)
				return up, err
			}).Order("tgt,tgt_type,timeout,gather_job_timeout"),
		module.Declare(doc("manage.down", "List the agents that do not answer a ping.", "tgt: web*"), s.down).
			Order("removekeys,tgt,tgt_type,timeout,gather_job_timeout"),
		module.Declare(doc("manage.present", "List the agents that are connected, without asking them.", ""),
			s.byPresence(true)).
			Alias("manage.alived", "manage.allowed", "manage.joined", "manage.list_state", "manage.reaped"),
		module.Declare(doc("manage.not_present", "List the accepted agents that are not connected.", ""),
			s.byPresence(false)).
			Alias("manage.not_alived", "manage.not_allowed", "manage.not_joined", "manage.list_not_state",
				"manage.not_reaped"),
		module.Declare(doc("manage.versions", "Group the agents by whether they run the server's version of brine.",
			""), s.versions),
	}
}

func (s *Service) ping(call *module.Call, args pingArgs) (up, down []string, err error) {
	outcome, err := s.Dispatcher.Run(call.Context, onBehalf(call, dispatch.Request{
		Function: "test.ping", Target: args.Target, TargetType: args.TargetType, TTL: args.Timeout,
	}))
	if _, nobody := errors.AsType[*dispatch.NoMatchError](err); nobody {
		return nil, nil, nil
	}
	for _, task := range outcome.Tasks {
		if task.Status == store.TaskReturned {
			up = append(up, task.Agent)
		} else {
			down = append(down, task.Agent)
		}
	}
	return up, down, err
}

func (s *Service) down(call *module.Call, args downArgs) (any, error) {
	_, down, err := s.ping(call, args.pingArgs)
	if err == nil && args.RemoveKeys {
		_, err = s.changeKeys(call, "", func(key fleet.ListedKey) bool {
			return key.State == wire.KeyAccepted && slices.Contains(down, key.Agent)
		})
	}
	return down, err
}

func (s *Service) byPresence(online bool) func(*module.Call, presenceArgs) (any, error) {
	return func(call *module.Call, args presenceArgs) (any, error) {
		agents, presences, err := s.presences(call)
		addresses := value.NewDict()
		for _, agent := range agents {
			if presences[agent.Agent].Online == online &&
				(args.Subset == nil || slices.Contains(args.Subset, agent.Agent)) {
				addresses.Set(agent.Agent, addressOf(agent, args.ShowIP))
			}
		}
		if args.ShowIP {
			return addresses, err
		}
		return value.NewList(addresses.Keys()...), err
	}
}

func addressOf(agent *roster.Agent, wanted bool) any {
	if !wanted {
		return nil
	}
	var address any
	for _, address = range value.Listify(agent.Grains().Get("ipv4")) {
		if address != "127.0.0.1" {
			break
		}
	}
	return address
}

func (s *Service) presences(call *module.Call) ([]*roster.Agent, map[string]store.Presence, error) {
	matches, err := s.Roster.Resolve(call.Context, roster.Query{Target: "*"})
	if err != nil {
		return nil, nil, err
	}
	presences, err := s.Store.Presences(call.Context)
	return matches.Agents, presences, err
}

func (s *Service) versions(call *module.Call, _ module.NoArgs) (any, error) {
	agents, presences, err := s.presences(call)
	own, groups := presences[s.Dispatcher.BuiltInAgent].Version, value.NewDict()
	for _, agent := range agents {
		presence := presences[agent.Agent]
		group, shown := "Up to date", any(presence.Version)
		if !presence.Online {
			group = "Minion offline"
			if presence.Version == "" {
				shown = false
			}
		} else if presence.Version != own {
			group = "Minion requires update"
		}
		if !groups.Has(group) {
			groups.Set(group, value.NewDict())
		}
		groups.GetDict(group).Set(agent.Agent, shown)
	}
	groups.Set("Master", own)
	return groups, err
}
