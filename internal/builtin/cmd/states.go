package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the cmd.* states.
func States() []*state.Function {
	const runExample = "{name: make install, cwd: /srv/app}"
	const scriptExample = "{name: 'salt://deploy.sh', args: --fast}"
	return []*state.Function{
		state.DeclareWatching(decl.Doc{Name: "cmd.run", Summary: "Run a command.", Example: runExample}, planRun, planRun),
		state.DeclareWatching(decl.Doc{
			Name: "cmd.wait", Summary: "Run a command when a watched state changes.", Example: runExample,
		}, planWait, planRun).Alias("cmd.watch"),
		state.DeclareWatching(decl.Doc{
			Name: "cmd.script", Summary: "Fetch a script and run it.", Example: scriptExample,
		}, planScript, planScript),
		state.DeclareWatching(decl.Doc{
			Name: "cmd.wait_script", Summary: "Fetch a script and run it when a watched state changes.",
			Example: scriptExample,
		}, planWait, planScript),
	}
}

// judging says how a state reads the end of its command.
type judging struct {
	Stateful      stateful `arg:"stateful,keyword" help:"Let the command say what it changed, in JSON or a last line such as changed=yes comment='…'. A list with test_name gives a command for dry runs."`
	IgnoreTimeout bool     `arg:"ignore_timeout,keyword" help:"Succeed even if the command is killed by timeout."`
}

type runStateArgs struct {
	Name command `arg:"name,required" help:"The command."`
	options
	judging
	Root string `arg:"root,keyword" help:"A folder to change the root to. The command sees /dev, /proc and /sys in it. What it mounts ends with it, and what it leaves running is not killed."`
}

func planWait[A any](*state.Step, A) (state.Plan, error) { return state.Plan{}, nil }

func planRun(step *state.Step, args runStateArgs) (state.Plan, error) {
	args.root, args.SaltEnv, args.shown = args.Root, step.Env, bothOutputs
	warnAboutUser(step)
	chosen := args.Name
	if args.Stateful.probes(step) {
		chosen = command{line: args.Stateful.testName}
	}
	if args.Template == "" {
		if err := args.guard(step.Call, chosen); err != nil {
			return state.Plan{}, err
		}
	}
	return args.plan(step, `Command "`+chosen.String()+`"`, func() (ending, error) {
		if err := args.checkFolder(); err != nil {
			return ending{}, err
		}
		return args.execute(step.Call, chosen, args.usesShell(step.Call, true))
	}), nil
}

type scriptStateArgs struct {
	Name   value.Text `arg:"name,required" help:"The script's source, or with source a label. Words after the first are the script's arguments."`
	Source value.Text `arg:"source" help:"The script: a salt:// or HTTP URL, or a path."`
	scriptOptions
	judging
}

func planScript(step *state.Step, args scriptStateArgs) (state.Plan, error) {
	args.SaltEnv, args.shown = step.Env, bothOutputs
	warnAboutUser(step)
	if args.Template == "" {
		for _, key := range args.Others.Keys() {
			step.Warn(fmt.Sprintf("'%s' is unknown, and is ignored", value.Str(key)))
		}
	}
	name := args.Name
	if args.Stateful.probes(step) {
		name = args.Stateful.testName
	}
	first := name
	if space := strings.IndexByte(name.S, ' '); space >= 0 && !value.Truth(args.Args) {
		first, args.Args = name.Slice(0, space), name.Slice(space+1, len(name.S)).Value()
	}
	if args.Source.S == "" {
		args.Source = first
	}
	if err := args.guardScript(step.Call, args.Source); err != nil {
		return state.Plan{}, err
	}
	return args.plan(step, "Command '"+name.S+"'", func() (ending, error) {
		if err := args.checkFolder(); err != nil {
			return ending{}, err
		}
		return args.runScript(step.Call, args.Source, args.usesShell(step.Call, true))
	}), nil
}

// warnAboutUser speaks up for an old argument that Salt now drops in silence, leaving the command to run as root.
func warnAboutUser(step *state.Step) {
	if step.Low.Has("user") && !step.Low.Has("runas") {
		step.Warn("the command runs as the agent's own user; 'runas' names another")
	}
}

func (o *options) checkFolder() error {
	if o.Cwd.S != "" && o.root == "" && o.Template == "" && !isFolder(o.Cwd.S) {
		return fmt.Errorf(`Desired working directory "%s" is not available`, o.Cwd) //nolint:staticcheck // Salt's wording.
	}
	return nil
}

func (j judging) plan(step *state.Step, subject string, run func() (ending, error)) state.Plan {
	apply := func() (state.Outcome, error) {
		end, err := run()
		if _, uncached := errors.AsType[*uncachedError](err); uncached {
			return state.Outcome{
				Changes: value.DictOf("pid", 0, "retcode", 1, "stdout", "", "stderr", "", "cache_error", true),
			}, err
		} else if err != nil && end.PID != 0 {
			// It was cut short, and may have done some of its work.
			return state.Outcome{Changes: end.dict()}, err
		} else if err != nil {
			return state.Outcome{}, err
		}
		return j.judge(subject, end)
	}
	if !j.Stateful.probes(step) {
		return state.Plan{Comment: subject + " would have been executed", Apply: apply}
	}
	outcome, err := apply()
	result := state.Result{Verdict: state.Succeeded, Comment: outcome.Comment, Changes: outcome.Changes}
	if err != nil {
		result.Verdict, result.Comment = state.Failed, err.Error()
	} else if result.Changed() {
		result.Verdict = state.Pending
	}
	return state.Plan{Result: &result}
}

func (j judging) judge(subject string, end ending) (state.Outcome, error) {
	if end.timedOut && j.IgnoreTimeout {
		end.Code = 0
	}
	outcome := state.Outcome{Comment: subject + " run", Changes: end.dict()}
	if j.Stateful.enabled {
		var err error
		if outcome, err = reinterpret(end); err != nil {
			return outcome, err
		}
	}
	switch {
	case end.Code == 0:
		return outcome, nil
	case outcome.Comment == "":
		return outcome, fmt.Errorf("%s ended with status %d", subject, end.Code)
	}
	return outcome, errors.New(outcome.Comment)
}
