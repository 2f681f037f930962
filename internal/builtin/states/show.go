package states

import (
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

type showArgs struct {
	Mods names `arg:"mods,required" help:"The SLS files: a list, or names with commas between."`
	treeOptions
}

func (s subject) withMods(call *module.Call, args showArgs, show func(*sls.High) (any, error)) (any, error) {
	return s.inSession(call, args.options, "base", func(run *session) (any, error) {
		high, err := run.renderMods(args.Mods)
		if err != nil {
			return nil, err
		}
		return show(high)
	})
}

func (s subject) showSLS(call *module.Call, args showArgs) (any, error) {
	return s.withMods(call, args, func(high *sls.High) (any, error) { return high.Value(), high.Verify() })
}

func (s subject) showLowSLS(call *module.Call, args showArgs) (any, error) {
	return s.withMods(call, args, func(high *sls.High) (any, error) {
		lowered, err := high.Lower()
		if err != nil {
			return nil, err
		}
		return lowered.Lows(), nil
	})
}

func (s subject) slsExists(call *module.Call, args showArgs) (any, error) {
	answer, err := s.withMods(call, args, func(high *sls.High) (any, error) { return true, high.Verify() })
	if call.Retcode() == retcodePillarFailure {
		return answer, err
	}
	return answer == true, err
}

func (s subject) idExists(call *module.Call, args struct {
	IDs names `arg:"ids,required" help:"The IDs: a list, or names with commas between."`
	showArgs
}) (any, error) {
	return s.withMods(call, args.showArgs, func(high *sls.High) (any, error) {
		lowered, err := high.Lower()
		if err != nil {
			return nil, err
		}
		declared := idsOf(lowered)
		return !slices.ContainsFunc(args.IDs, func(id string) bool { return !slices.Contains(declared, id) }), nil
	})
}

func (s subject) withTop(
	call *module.Call, args treeOptions, show func(*session, sls.Matches) (any, error),
) (any, error) {
	return s.inSession(call, args.options, "", func(run *session) (any, error) {
		matches, err := sls.Top(run.Call, sls.TopOptions{})
		if err != nil {
			return nil, err
		}
		return show(run, matches)
	})
}

func (s subject) showTop(call *module.Call, args treeOptions) (any, error) {
	return s.withTop(call, args, func(_ *session, matches sls.Matches) (any, error) { return matches.Value(), nil })
}

func (s subject) showHighstate(call *module.Call, args treeOptions) (any, error) {
	return s.withTop(call, args, func(run *session, matches sls.Matches) (any, error) {
		high, err := sls.Render(run.Call, matches)
		if err != nil {
			return nil, err
		}
		return high.Value(), high.Verify()
	})
}

func (s subject) withLowstate(call *module.Call, args treeOptions, show func(*sls.Compiled) any) (any, error) {
	return s.withTop(call, args, func(run *session, matches sls.Matches) (any, error) {
		high, err := sls.Render(run.Call, matches)
		if err != nil {
			return nil, err
		}
		compiled, err := run.compile(high)
		if err != nil {
			return nil, err
		}
		return show(compiled), nil
	})
}

func (s subject) showLowstate(call *module.Call, args treeOptions) (any, error) {
	return s.withLowstate(call, args, func(compiled *sls.Compiled) any { return compiled.Lows() })
}

func (s subject) graph(call *module.Call, args showArgs) (any, error) {
	return s.inSession(call, args.options, "base", func(run *session) (any, error) {
		high, err := run.renderMods(args.Mods)
		if err != nil {
			return nil, err
		}
		compiled, err := run.compile(high)
		if err != nil {
			return nil, err
		}
		return compiled.Graph(), nil
	})
}

func (s subject) graphHighstate(call *module.Call, args treeOptions) (any, error) {
	return s.withLowstate(call, args, func(compiled *sls.Compiled) any { return compiled.Graph() })
}

func (s subject) showStates(call *module.Call, args treeOptions) (any, error) {
	return s.withLowstate(call, args, func(compiled *sls.Compiled) any {
		files := value.NewDict()
		for _, chunk := range compiled.Chunks {
			files.Set(chunk.SLS, true)
		}
		return files.Keys()
	})
}

func (s subject) showUsage(call *module.Call, args treeOptions) (any, error) {
	return s.withTop(call, args, func(run *session, matches sls.Matches) (any, error) {
		envs, err := run.Files().Envs(run.Context)
		if err != nil {
			return nil, err
		}
		usage := value.NewDict()
		for _, env := range envs {
			listing, err := run.Files().List(run.Context, env, "")
			if err != nil {
				return nil, err
			}
			usage.Set(env, usageOf(listing.Files, value.Strings(matches.Value().Get(env))))
		}
		return usage, nil
	})
}

func usageOf(files, matched []string) *value.Dict {
	used, unused := value.NewList(), value.NewList()
	for _, file := range files {
		if path.Ext(file) != ".sls" {
			continue
		}
		name := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".sls"), "/init"), "/", ".")
		if slices.Contains(matched, name) {
			used.Append(name)
		} else {
			unused.Append(name)
		}
	}
	return value.DictOf("used", used, "unused", unused,
		"count_all", used.Len()+unused.Len(), "count_used", used.Len(), "count_unused", unused.Len())
}
