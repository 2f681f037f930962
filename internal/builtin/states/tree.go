package states

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// selection narrows what is applied from the tree.
type selection struct {
	treeOptions
	Exclude  any `arg:"exclude" help:"What to leave out: SLS names, or a list such as [{id: x}, {sls: y}]."`
	SyncMods any `arg:"sync_mods,keyword" help:"Kinds of custom module to sync first, or all."`
}

type highstateArgs struct {
	selection
	Whitelist names `arg:"whitelist,keyword" help:"Apply only these of the top file's SLS files."`
}

type applyArgs struct {
	Mods names `arg:"mods" help:"The SLS files: a list, or names with commas between."`
	highstateArgs
}

type slsArgs struct {
	Mods names `arg:"mods,required" help:"The SLS files: a list, or names with commas between."`
	selection
}

func (s subject) apply(call *module.Call, args applyArgs) (any, error) {
	if len(args.Mods) == 0 {
		return s.highstate(call, args.highstateArgs)
	}
	return s.sls(call, slsArgs{Mods: args.Mods, selection: args.selection})
}

func (s subject) test(call *module.Call, args applyArgs) (any, error) {
	args.Test = new(true)
	return s.apply(call, args)
}

func (s subject) sls(call *module.Call, args slsArgs) (any, error) {
	return s.inTurn(call, args.options, "base", func(run *session) (any, error) {
		if err := refuseDisabled(run.Call, args.Mods); err != nil {
			return nil, err
		}
		if err := args.sync(run); err != nil {
			return nil, err
		}
		high, err := run.renderMods(args.Mods)
		if err != nil {
			return nil, err
		}
		return args.applyFrom(run, high)
	})
}

func (s selection) sync(run *session) error {
	var kinds names
	if s.SyncMods == true {
		kinds = names{"all"}
	} else if value.Truth(s.SyncMods) {
		if err := kinds.UnmarshalValue(s.SyncMods); err != nil {
			return fmt.Errorf("'sync_mods' %w", err)
		}
	}
	for _, kind := range kinds {
		if err := run.sync(kind, run.Opts().Get("saltenv")); err != nil {
			return fmt.Errorf("sync_mods: %w", err)
		}
	}
	return nil
}

// sync compiles the run's pillar again if the grains, or on a masterless host the sources, may have changed it.
func (s *session) sync(kind string, envs any) error {
	grains := s.Host.Grains.Current()
	synced, err := s.Invoke("saltutil.sync_"+kind, nil, value.DictOf("saltenv", envs, "refresh", false))
	byKind, _ := synced.(*value.Dict)
	if err != nil || s.Host.Grains.Current() == grains && !value.Truth(byKind.Get("pillar")) {
		return err
	}
	pillar, err := s.compilePillar(s.Call)
	if err != nil {
		return pillarError{err}
	}
	s.Call = s.WithPillar(pillar)
	return nil
}

func (s selection) applyFrom(run *session, high *sls.High) (any, error) {
	excluded := value.Listify(s.Exclude)
	if text, isText := value.AsString(s.Exclude); isText {
		excluded = nil
		for name := range strings.SplitSeq(text, ",") {
			excluded = append(excluded, strings.TrimSpace(name))
		}
	}
	high.Exclude(excluded)
	return run.applyHigh(high)
}

func (s subject) slsID(call *module.Call, args struct {
	ID   string `arg:"id_,required" alias:"id" help:"The ID to apply."`
	Mods names  `arg:"mods,required" help:"The SLS files to find it in."`
	treeOptions
}) (any, error) {
	return s.inTurn(call, args.options, "base", func(run *session) (any, error) {
		high, err := run.renderMods(args.Mods)
		if err != nil {
			return nil, err
		}
		compiled, err := run.compile(high)
		if err != nil {
			return nil, err
		}
		if ids := idsOf(compiled); !slices.Contains(ids, args.ID) {
			return nil, fmt.Errorf("no matches for ID '%s' found in SLS '%s' within saltenv '%s'%s",
				args.ID, strings.Join(args.Mods, ","), run.Opts().GetString("saltenv"), suggest.Hint(args.ID, ids))
		}
		return run.apply(compiled, state.Options{OnlyID: args.ID}), nil
	})
}

func idsOf(compiled *sls.Compiled) []string {
	ids := make([]string, len(compiled.Chunks))
	for i, chunk := range compiled.Chunks {
		ids[i] = chunk.ID
	}
	return ids
}
