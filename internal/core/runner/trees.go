package runner

import (
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

type backendArgs struct {
	_ struct{} `ignored:"backend,sources,remote"`
}

type envArgs struct {
	Env string `arg:"saltenv" default:"base" help:"The environment to list."`

	_ struct{} `ignored:"backend"`
}

type showPillarArgs struct {
	Agent     string      `arg:"minion" default:"*" help:"The id whose pillar to compile."`
	SaltEnv   string      `arg:"saltenv,keyword" help:"The state environment."`
	PillarEnv string      `arg:"pillarenv,keyword" help:"The pillar environment."`
	Grains    *value.Dict `arg:"grains,extra" help:"Grains to set over the agent's own."`
}

func (s *Service) treeRunners() []*module.Function {
	listing := func(name, summary string, part func(tree.Listing) any) *module.Function {
		return module.Declare(doc(name, summary, "saltenv: base"), func(c *module.Call, a envArgs) (any, error) {
			found, err := c.Files().List(c.Context, a.Env, "")
			return part(found), err
		})
	}
	return []*module.Function{
		module.Declare(doc("fileserver.envs", "List the state tree's environments.", ""),
			func(c *module.Call, _ backendArgs) (any, error) {
				return c.Files().Envs(c.Context)
			}).Order("backend,sources"),
		listing("fileserver.file_list", "List an environment's files.", func(l tree.Listing) any { return l.Files }).
			Order("saltenv,backend"),
		listing("fileserver.dir_list", "List an environment's folders.", func(l tree.Listing) any { return l.Dirs }).
			Order("saltenv,backend"),
		listing("fileserver.empty_dir_list", "List an environment's empty folders.", func(l tree.Listing) any {
			return l.EmptyDirs
		}).
			Order("saltenv,backend"),
		listing("fileserver.symlink_list", "List an environment's links, with their targets.",
			func(l tree.Listing) any { return l.Symlinks }).
			Order("saltenv,backend"),
		module.Declare(doc("pillar.show_pillar", "Compile and show one agent's pillar.", "minion: web1"), s.showPillar),
	}
}

func (s *Service) showPillar(call *module.Call, args showPillarArgs) (any, error) {
	found, err := s.Roster.Lookup(call.Context, args.Agent)
	if err != nil {
		return nil, err
	}
	grains := value.DictOf("id", args.Agent)
	if found[0] != nil {
		grains.Update(found[0].Grains())
	}
	grains.Update(args.Grains)
	return s.Pillars.Compile(call.Context, args.Agent, grains, wire.PillarRequest{
		SaltEnv: args.SaltEnv, PillarEnv: args.PillarEnv,
	})
}
