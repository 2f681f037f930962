package drift

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

const mostListed = 1000

type targetArgs struct {
	Target any    `arg:"tgt" default:"\"*\"" help:"The agents."`
	Type   string `arg:"tgt_type" default:"glob" help:"The kind of target."`
}

type dismissArgs struct {
	ID string `arg:"id,required" help:"The state's ID, as drift.list gives it."`
	targetArgs
}

type historyArgs struct {
	Agent string `arg:"agent,required" help:"The agent's id."`
	Name  string `arg:"name" help:"A state's name or ID, or a package or file among its changes. All, unless given."`
	Limit int    `arg:"limit" default:"100" help:"How many to show, up to 1,000."`
}

// Runners returns the runners drift.*.
func (s *Service) Runners() []*module.Function {
	doc := func(name, summary, example string) decl.Doc {
		return decl.Doc{Name: "drift." + name, Summary: summary, Example: example}
	}
	return []*module.Function{
		module.Declare(doc("list", "List, by agent, the states of its latest highstate that are not right.",
			"tgt: 'web*'"), s.list),
		module.Declare(doc("status", "Tell of each agent whether it is right, drifted, pending, failed or unseen.",
			"tgt: 'web*'"), s.status),
		module.Declare(doc("history", "List the real changes that states made on an agent, newest first.",
			"{agent: web1, name: /etc/motd}"), s.changes),
		module.Declare(doc("dismiss",
			"Say that a reaction which failed has been seen to, so that the next run clears it.",
			"{id: nginx, tgt: 'web*'}"), s.dismiss),
	}
}

func (s *Service) resolve(call *module.Call, args targetArgs) ([]string, error) {
	matches, err := s.Roster.Resolve(call.Context, roster.Query{Target: args.Target, Type: args.Type})
	if err == nil && matches.PillarsFailed {
		err = fmt.Errorf("the target needs the pillars of %d agents, which do not compile", len(matches.Missing))
	}
	return matches.IDs(), err
}

func (s *Service) list(call *module.Call, args targetArgs) (any, error) {
	agents, err := s.resolve(call, args)
	if err != nil {
		return nil, err
	}
	findings, err := FindingsOf(call.Context, s.Store, agents)
	listed := value.NewDict()
	for _, agent := range agents {
		states := value.NewList()
		for _, f := range findings[agent] {
			states.Append(value.DictOf("id", f.ID, "kind", f.Kind, "since", stamp(f.Since), "name", f.Name,
				"function", f.Function, "sls", f.SLS, "source", f.Source, "comment", f.Comment, "jid", f.JID))
		}
		if states.Len() > 0 {
			listed.Set(agent, states)
		}
	}
	return listed, err
}

// dismiss returns true for each agent on which the reaction was owed.
func (s *Service) dismiss(call *module.Call, args dismissArgs) (any, error) {
	agents, err := s.resolve(call, args.targetArgs)
	if err != nil {
		return nil, err
	}
	findings, err := FindingsOf(call.Context, s.Store, agents)
	if err != nil {
		return nil, err
	}
	owed, dismissed := map[string][]uint64{}, value.NewDict()
	for _, agent := range agents {
		for _, f := range findings[agent] {
			if f.Owed && f.ID == args.ID {
				owed[agent] = append(owed[agent], f.Key)
				dismissed.Set(agent, true)
			}
		}
	}
	if len(owed) == 0 {
		return nil, fmt.Errorf("no agent of the target has a reaction '%.100s' that is still to be done", args.ID)
	}
	return dismissed, s.Store.Write(call.Context, func(tx *store.Tx) error {
		return editFindings(call.Context, tx, slices.Collect(maps.Keys(owed)), func(agent string, l *ledger) {
			for _, key := range owed[agent] {
				if finding, listed := l.findings[key]; listed {
					finding.Owed = false
					l.findings[key] = finding
				}
			}
		})
	})
}

func (s *Service) status(call *module.Call, args targetArgs) (any, error) {
	agents, err := s.resolve(call, args)
	if err != nil {
		return nil, err
	}
	standings, err := s.Store.Standings(call.Context, agents)
	listed := value.NewDict()
	for _, each := range standings {
		var checked any
		if each.CheckedAt != nil {
			checked = stamp(*each.CheckedAt)
		}
		listed.Set(each.Agent, value.DictOf("status", each.Status, "checked", checked))
	}
	return listed, err
}

func (s *Service) changes(call *module.Call, args historyArgs) (any, error) {
	if args.Limit < 1 || args.Limit > mostListed {
		return nil, fmt.Errorf("'limit' must be from 1 to %d", mostListed)
	}
	if found, err := s.Roster.Lookup(call.Context, args.Agent); err != nil {
		return nil, err
	} else if found[0] == nil || !found[0].Accepted() {
		return nil, fmt.Errorf("there is no accepted agent '%.100s'", args.Agent)
	}
	changes, err := HistoryOf(call.Context, s.Store, args.Agent, strings.TrimSpace(args.Name), args.Limit)
	listed := value.NewList()
	for _, c := range changes {
		listed.Append(value.DictOf("time", stamp(c.At), "kind", c.Kind, "id", c.ID, "name", c.Name,
			"function", c.Function, "result", !c.Failed, "sls", c.SLS, "source", c.Source, "commit", c.Commit,
			"jid", c.JID, "job_function", c.JobFunction, "user", c.User, "event", c.Event,
			"diff", c.Changes.GetString("diff"), "changes", c.Changes))
	}
	return listed, err
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
