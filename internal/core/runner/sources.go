package runner

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/lang/module"
)

// updateArgs would narrow the update in Salt. Here every remote is fetched, whichever name is called.
type updateArgs struct {
	Narrowing []any    `arg:"args,rest" help:"Have no effect."`
	_         struct{} `ignored:"backend,sources,remote,remotes,branch,repo,saltenv"`
}

func (s *Service) sourceRunners() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name:    "fileserver.update",
		Summary: "Fetch every git remote, of states and of pillar. Files under file_roots are always current.",
	}, func(call *module.Call, _ updateArgs) (any, error) {
		return true, s.Pillars.Git().Update(call.Context)
	}).Alias("fileserver.clear_cache", "fileserver.clear_file_list_cache", "git_pillar.update")}
}
