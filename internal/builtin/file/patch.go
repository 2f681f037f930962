package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

type patchArgs struct {
	Name string `arg:"name,required" help:"The absolute path of the file or directory to patch."`
	sourceArgs
	templating
	Options    value.Text `arg:"options" help:"More options for the patch program."`
	RejectFile string     `arg:"reject_file" help:"Where to save the hunks that do not apply."`
	Strip      *int       `arg:"strip" help:"For a directory: how many leading parts to drop from the patch's paths."`
	Env        string     `arg:"saltenv" help:"The environment of a salt:// source."`

	_ struct{} `unknown:"warn"`
}

func patchState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.patch",
		Summary: "Apply a patch to a file or directory, if all of it applies and it has not been applied yet.",
		Example: "{name: /opt/app, source: 'salt://app/fix.patch', strip: 1}",
	}, func(step *state.Step, args patchArgs) (state.Plan, error) { return args.plan(step) })
}

// patcher runs the patch program on one file or directory.
type patcher struct {
	path, diff string
	options    []string
}

func (p patcher) run(ctx context.Context, more ...string) (shell.Result, error) {
	argv := slices.Concat([]string{"patch"}, p.options, more)
	if !hostfs.IsDir(p.path) {
		argv = append(argv, "--", hostfs.Realpath(p.path))
	} else if argv = append(argv, "-d", p.path); !slices.ContainsFunc(p.options, setsStrip) {
		argv = append(argv, "--strip=0")
	}
	return shell.Run(ctx, shell.Command{Argv: argv, Stdin: p.diff})
}

func setsStrip(option string) bool {
	return strings.HasPrefix(option, "-p") || strings.HasPrefix(option, "--strip")
}

// commandResult has the shape of cmd.run_all's result.
func commandResult(result shell.Result) *value.Dict {
	return value.DictOf("pid", result.PID, "retcode", result.Code, "stdout", strings.TrimRight(result.Stdout, "\n"),
		"stderr", strings.TrimRight(result.Stderr, "\n"))
}

func (a patchArgs) patcher(step *state.Step) (p patcher, err error) {
	if p.path, err = hostfs.Absolute(a.Name); err != nil {
		return p, err
	} else if !hostfs.Exists(p.path) {
		return p, fmt.Errorf("%s does not exist", p.path)
	}
	if p.options, err = shell.SplitOptions(step.Call, "patch", a.Options); err != nil {
		return p, err
	}
	for _, option := range p.options {
		if slices.ContainsFunc([]string{"-N", "--forward", "-r", "--reject-file", "-o", "--output"},
			func(own string) bool { return strings.HasPrefix(option, own) }) {
			return p, fmt.Errorf("the option %s is not allowed: the state sets it itself", option)
		}
	}
	if a.Strip != nil && !slices.ContainsFunc(p.options, setsStrip) {
		p.options = append(p.options, "-p"+strconv.Itoa(*a.Strip))
	}
	inEnv := *step
	inEnv.Env = cmp.Or(a.Env, step.Env)
	p.diff, err = a.read(&inEnv, a.sourceArgs)
	return p, err
}

func (a patchArgs) plan(step *state.Step) (state.Plan, error) {
	p, err := a.patcher(step)
	if err != nil {
		return state.Plan{}, err
	}
	trial, err := p.run(step.Context, "--forward", "--batch", "--dry-run")
	if err != nil {
		return state.Plan{}, err
	}
	if trial.Code == 0 {
		return state.Plan{Comment: "The patch would be applied", Changes: commandResult(trial),
			Apply: func() (state.Outcome, error) {
				result, err := p.run(step.Context, "--forward", "--batch", "--reject-file=-")
				if err == nil && result.Code != 0 {
					err = errors.New("failed to apply patch")
				}
				return state.Outcome{Comment: "Patch successfully applied", Changes: commandResult(result)}, err
			}}, nil
	}
	if reverse, err := p.run(step.Context, "--reverse", "--force", "--dry-run"); err == nil && reverse.Code == 0 {
		return nothingToDo("Patch was already applied")
	}
	refusal := errors.New("patch would not apply cleanly, no changes made:\n" +
		strings.TrimSpace(trial.Stdout+trial.Stderr))
	if a.RejectFile != "" && !step.DryRun() {
		_, err = p.run(step.Context, "--forward", "--batch", "--output="+os.DevNull,
			"--reject-file="+hostfs.Realpath(a.RejectFile))
		if hostfs.Exists(a.RejectFile) {
			refusal = fmt.Errorf("%w -- saving rejects to file %s", refusal, a.RejectFile)
		}
	}
	return state.Plan{}, errors.Join(refusal, err)
}
