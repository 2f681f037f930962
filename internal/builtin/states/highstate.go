package states

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

func (s subject) highstate(call *module.Call, args highstateArgs) (any, error) {
	return s.top(call, topArgs{highstateArgs: args})
}

type topArgs struct {
	File string `arg:"topfn,required" help:"The top file, as a path in the tree."`
	highstateArgs
}

// topError is a top file that gives the agent no states, or does not render.
type topError struct{ comment string }

func (e topError) Error() string { return e.comment }

func (s subject) top(call *module.Call, args topArgs) (any, error) {
	return s.newSession(call, args.options).withTurn(func(run *session) (any, error) {
		run.whole = args.File == "" && !value.Truth(args.Exclude) && len(args.Whitelist) == 0
		if args.File == "" && refuseDisabled(run.Call, names{"highstate"}) != nil {
			run.SetRetcode(retcodeCompileError)
			const notice = "Salt highstate run is disabled. To re-enable, run state.enable highstate"
			return value.DictOf("name", notice, "result", "False", "comment", "Disabled"), nil
		}
		grains := run.Host.Grains.Current()
		matches, err := args.prepareAndMatch(run)
		if run.mayLackCode(err) && args.syncAhead(run) {
			matches, err = args.prepareAndMatch(run)
		}
		if failed, ok := errors.AsType[topError](err); ok {
			return noStates(run, failed.comment), nil
		} else if err != nil {
			return nil, err
		}
		if run.Host.Grains.Current() != grains {
			run.refreshHostsPillar()
		}
		high, err := sls.Render(run.Call, matches)
		if err != nil {
			return nil, err
		}
		if high.Len() == 0 {
			return noStates(run, "No states found for this minion"), nil
		}
		return args.applyFrom(run, high)
	})
}

// prepareAndMatch reads the top file, and syncs the custom code of the environments that it gives the agent. If that
// brings new grains, it reads the top file again, since targets may name them.
func (a topArgs) prepareAndMatch(run *session) (sls.Matches, error) {
	if err := run.prepare(""); err != nil {
		return nil, err
	}
	if err := a.sync(run); err != nil {
		return nil, err
	}
	matches, err := a.match(run.Call)
	if err != nil || !run.autoloads() {
		return matches, err
	}
	grains, envs := run.Host.Grains.Current(), matches.Envs()
	if err := run.autoload(envs); err != nil || run.Host.Grains.Current() == grains {
		return matches, err
	}
	if matches, err = a.match(run.Call); err != nil || slices.Equal(matches.Envs(), envs) {
		return matches, err
	}
	// The grains that led to other environments came from the first ones, so those stay.
	added := slices.DeleteFunc(matches.Envs(), func(env string) bool { return slices.Contains(envs, env) })
	return matches, run.autoload(append(envs, added...))
}

func (a topArgs) match(call *module.Call) (sls.Matches, error) {
	matches, err := sls.Top(call, sls.TopOptions{File: a.File, Whitelist: a.Whitelist})
	if err != nil {
		return nil, topError{"Unable to render top file: " + secret.HideLogins(err.Error())}
	}
	if len(matches) == 0 {
		return nil, topError{"No Top file or master_tops data matches found. Nothing in the top file matches " +
			call.Host.ID + ", or there is no top file."}
	}
	return matches, nil
}

func (s *session) autoloads() bool {
	wanted, set := s.Opts().Lookup("autoload_dynamic_modules")
	return s.Host.Custom != nil && (!set || value.Truth(wanted))
}

func (s *session) autoload(envs []string) error {
	if err := s.sync("all", envs); err != nil {
		return fmt.Errorf("syncing custom code: %w", err)
	}
	return nil
}

// mayLackCode tells whether custom code that is not synced yet can be the cause of a failure.
func (s *session) mayLackCode(err error) bool {
	if failed, ok := errors.AsType[pillarError](err); ok {
		// A server that is away is not waited for twice.
		isLocal := s.Host.Server == nil || s.Opts().GetString("file_client") == "local"
		return s.autoloads() && (isLocal || wire.HasCode(failed.error, wire.CodeInvalid))
	}
	_, ok := errors.AsType[topError](err)
	return ok && s.autoloads()
}

// syncAhead syncs custom code for a pillar or a top file that may need it, and tells whether any was new. Without them
// it can only guess the environments, so it removes nothing.
func (a topArgs) syncAhead(run *session) bool {
	opts := run.Opts().Clone()
	opts.Set("clean_dynamic_modules", false)
	call := run.WithOpts(opts).WithPillar(run.override.DeepCopy())
	envs := []string{cmp.Or(opts.GetString("saltenv"), "base")}
	if matches, err := a.match(call); err == nil {
		envs = matches.Envs()
	}
	synced, err := call.Invoke("saltutil.sync_all", nil, value.DictOf("saltenv", envs, "refresh", false))
	if err != nil {
		run.Host.Log.Warn("cannot sync custom code", "error", err)
	}
	byKind, _ := synced.(*value.Dict)
	return slices.ContainsFunc(byKind.Values(), value.Truth)
}

// refreshHostsPillar lets other jobs, the schedule and the beacons see new grains too. This run has its own pillar.
func (s *session) refreshHostsPillar() {
	if err := s.Host.Pillar.Refresh(s.Context); err != nil {
		s.Host.Log.Error("the pillar cannot be refreshed after a sync", "error", err)
	}
}

const noStatesTag = "no_|-states_|-states_|-None"

// noStates is the pretended state with which Salt reports an empty highstate.
func noStates(run *session, comment string) *value.Dict {
	run.SetRetcode(retcodeStateFailure)
	return value.DictOf(noStatesTag,
		value.DictOf("result", false, "comment", comment, "name", "No States", "changes", value.NewDict(),
			"__run_num__", 0))
}
