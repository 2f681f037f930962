package states

import (
	"errors"

	"github.com/brine-sh/brine/internal/builtin/plan"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

type planArgs struct {
	Ref       string `arg:"ref,keyword" help:"A branch, tag or commit of the server's git remotes."`
	Upload    string `arg:"upload,keyword" help:"The folders that brine plan has uploaded."`
	SaltEnv   string `arg:"saltenv,keyword" help:"The environment of the state tree."`
	PillarEnv string `arg:"pillarenv,keyword" help:"The environment of the pillar tree."`
}

func (s subject) plan(call *module.Call, args planArgs) (any, error) {
	if args.Ref == "" && args.Upload == "" {
		return nil, errors.New("give 'ref', or use `brine plan`, which also takes folders")
	}
	given := options{SaltEnv: args.SaltEnv, PillarEnv: args.PillarEnv}
	own := s.newSession(call, given)
	if err := own.configure(""); err != nil {
		return nil, err
	}
	return plan.Make(own.Call, state.ResolverFor(call, s.builtin()),
		func(side *module.Call) (*sls.Compiled, *module.Call, error) {
			run := &session{Call: side, options: given}
			if err := run.prepare(""); err != nil {
				return nil, nil, err
			}
			matches, err := sls.Top(run.Call, sls.TopOptions{})
			if err != nil {
				return nil, nil, err
			}
			high, err := sls.Render(run.Call, matches)
			if err != nil {
				return nil, nil, err
			}
			compiled, err := run.compile(high)
			return compiled, run.Call, err
		})
}
