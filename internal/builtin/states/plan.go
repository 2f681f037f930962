package states

import (
	"errors"

	"github.com/brine-sh/brine/internal/builtin/plan"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// planArgs are for the server, which reads them from the job. The agent plans the highstate of its own settings.
type planArgs struct {
	Ref       string `arg:"ref,keyword" help:"A branch, tag or commit of the server's git remotes."`
	Upload    string `arg:"upload,keyword" help:"The folders that brine plan has uploaded."`
	SaltEnv   string `arg:"saltenv,keyword" help:"The state environment that the proposal replaces."`
	PillarEnv string `arg:"pillarenv,keyword" help:"The pillar environment that it replaces."`
}

func (s subject) plan(call *module.Call, args planArgs) (any, error) {
	if args.Ref == "" && args.Upload == "" {
		return nil, errors.New("give 'ref', or use `brine plan`, which also takes folders")
	}
	return plan.Make(call, state.ResolverFor(call, s.builtin()),
		func(side *module.Call) (*sls.Compiled, *module.Call, error) {
			run := &session{Call: side}
			if err := run.prepare(""); err != nil {
				return nil, nil, err
			}
			matches, err := sls.Top(run.Call, sls.TopOptions{})
			if err != nil {
				return nil, nil, err
			}
			plan.ExpectSLS(run.Call, matches)
			high, err := sls.Render(run.Call, matches)
			if err != nil {
				return nil, nil, err
			}
			compiled, err := run.compile(high)
			return compiled, run.Call, err
		})
}
