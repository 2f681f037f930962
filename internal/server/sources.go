package server

import (
	"context"
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/module"
)

// addSources keeps the git remotes and the Vault token fresh.
func (s *server) addSources(context.Context) error {
	s.pillars.Git().Ledger = s.store
	s.background = append(s.background, s.pillars.Git().Run)
	if s.cfg.Opts.GetDict("vault").Len() == 0 {
		return nil
	}
	client, err := vault.Open(s.cfg.Opts)
	if err != nil {
		return fmt.Errorf("%s: %w", s.cfg.Where("vault"), err)
	}
	s.background = append(s.background, func(ctx context.Context) { client.KeepAlive(ctx, s.log) })
	return nil
}

// updateArgs would narrow the update in Salt. Here every remote is fetched, whichever name is called.
type updateArgs struct {
	Narrowing []any    `arg:"args,rest" help:"Have no effect."`
	_         struct{} `ignored:"backend,sources,remote,remotes,branch,repo,saltenv"`
}

func (s *server) sourceRunners() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name:    "fileserver.update",
		Summary: "Fetch every git remote, of states and of pillar. Files under file_roots are always current.",
	}, func(call *module.Call, _ updateArgs) (any, error) {
		return true, s.pillars.Git().Update(call.Context)
	}).Alias("fileserver.clear_cache", "fileserver.clear_file_list_cache", "git_pillar.update")}
}
