//go:build linux

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/agent"
	"github.com/brine-sh/brine/internal/core/runner"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/live"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// exitNotAvailable is salt-call's code for a function that does not exist.
const exitNotAvailable = 255

type callFlags struct {
	config configFlags
	output outputFlags

	local, passthrough, grains, doc, metadata, unrecorded              bool
	id, master                                                         string
	fileRoots, pillarRoots, statesDirs, moduleDirs, noParse, returners []string
}

func callCommand() *cobra.Command {
	var f callFlags
	command := &cobra.Command{
		Use:               "call [flags] FUNCTION [ARGUMENT...] [KEY=VALUE...]",
		Short:             "Run a function on this machine (salt-call)",
		Example:           "  brine call --local state.apply web test=True",
		ValidArgsFunction: completeFunctionAt(0),
		RunE:              func(command *cobra.Command, args []string) error { return f.run(command.Context(), args) },
	}
	f.config.register(command)
	f.output.register(command)
	flags := command.Flags()
	flags.BoolVar(&f.local, "local", false, "use this machine's file_roots and pillar_roots, and no server")
	flags.BoolVar(&f.passthrough, "retcode-passthrough", false, "exit with the function's own code, not just 0 or 1")
	flags.BoolVarP(&f.grains, "grains", "g", false, "print this machine's grains")
	flags.BoolVarP(&f.doc, "doc", "d", false, "print the documentation of a module or function, or of all")
	flags.BoolVar(&f.metadata, "metadata", false, "print the job's details with its result")
	flags.StringVar(&f.id, "id", "", "act as the agent with this id")
	flags.StringVar(&f.master, "master", "", "the server to use")
	flags.StringArrayVar(&f.fileRoots, "file-root", nil, "use this folder as the base state tree; repeat it for more")
	flags.StringArrayVar(&f.pillarRoots, "pillar-root", nil, "use this folder as the base pillar tree; repeat it for more")
	flags.StringArrayVar(&f.statesDirs, "states-dir", nil, "load custom states from this folder too")
	flags.StringSliceVarP(&f.moduleDirs, "module-dirs", "m", nil, "load custom modules from these folders too")
	flags.StringSliceVar(&f.noParse, "no-parse", nil, "keywords whose values stay text")
	flags.BoolVar(&f.unrecorded, "no-return-event", false, "keep this call out of the server's job history")
	flags.StringSliceVar(&f.returners, "return", nil, "returners that get the result, in place of the return setting")
	acceptUnused(command, "refresh-grains-cache", "hard-crash")
	flags.Float64P("timeout", "t", 0, "")
	flags.Lookup("timeout").Hidden = true
	return command
}

func (f *callFlags) run(ctx context.Context, words []string) error {
	switch {
	case f.grains:
		words = []string{"grains.items"}
	case f.doc:
		words = append([]string{"sys.doc"}, words...)
	case len(words) == 0:
		return usageError("the function is missing")
	}
	overrides, err := f.overrides()
	if err != nil {
		return err
	}
	cfg, log, err := f.config.load(config.Agent, overrides)
	if err != nil {
		return err
	}
	logWarnings(cfg, log)
	if err := cfg.Refusal(); err != nil {
		return err
	}
	if err := becomeCallUser(ctx, cfg); err != nil {
		return err
	}
	printer, err := f.output.printer(cfg)
	if err != nil {
		return err
	}
	machine, closeHost, err := agent.Connect(ctx, cfg, runner.ForAgent(cfg, log), log)
	if err != nil {
		return err
	}
	defer closeHost()
	ctx, runEpilogue := module.WithEpilogue(ctx)
	defer runEpilogue()
	job := module.Job{JID: wire.NewJID(), Function: words[0], User: userName(), Target: "salt-call", TargetType: "glob"}
	job.Args, job.Kwargs = yaml.ParseArgWords(words[1:], f.noParse...)
	result, err := attemptLive(ctx, printer, machine, job)
	if missing, ok := errors.AsType[*module.NotAvailableError](err); ok && missing.Name == job.Function {
		return exit(exitNotAvailable, err.Error())
	} else if err != nil {
		return exit(exitFailed, fmt.Sprintf("Error running '%s': %v", job.Function, err))
	}
	if !f.grains && !f.doc {
		defer agent.Return(ctx, machine, job, result)
	}
	if machine.Events != nil && (!f.unrecorded || len(result.Surveys) > 0) && !f.grains && !f.doc {
		defer f.record(ctx, machine, job, result)
	}
	if err := f.print(printer, cfg.ID, job, result); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return exit(exitInterrupted, "Interrupted.")
	} else if result.Retcode != 0 && !f.passthrough {
		return exit(exitFailed, "")
	}
	return exit(result.Retcode, "")
}

// attemptLive runs the job, and on a terminal shows its progress. Like its result there, that is not masked.
func attemptLive(ctx context.Context, printer *printer, machine *module.Host, job module.Job) (wire.Result, error) {
	if !printer.isWatched() {
		return module.Attempt(module.NewCall(ctx, machine, job))
	}
	progress, view := live.New(nil, wire.OutputLimit), newLiveView(os.Stderr)
	var showing sync.WaitGroup
	showing.Go(func() {
		progress.Forward(context.WithoutCancel(ctx), wire.OutputEvery,
			func(_ context.Context, output wire.Output) (time.Duration, error) {
				view.showOwn(output)
				return wire.OutputEvery, nil
			})
		view.endLine()
	})
	defer showing.Wait()
	defer func() { progress.Close(ctx.Err() != nil) }()
	return module.Attempt(module.NewCall(live.With(ctx, progress), machine, job))
}

// record adds the call to the server's job history. If the server is slow to take it, it waits on disk.
func (f *callFlags) record(ctx context.Context, machine *module.Host, job module.Job, result wire.Result) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	own := wire.OwnJob{JID: job.JID, Function: job.Function, Args: value.NewList(job.Args...), Kwargs: job.Kwargs}
	own.Result, own.Unlisted = module.MaskReports(machine.Secrets, result), f.unrecorded
	if err := machine.Events.Send(ctx, own.Event()); err != nil {
		machine.Log.Warn("this call is missing from the server's job history", "reason", err)
	}
}

func (f *callFlags) print(printer *printer, id string, job module.Job, result wire.Result) error {
	shown, outputter := result.Return.V, result.Outputter
	if docs, ok := shown.(*value.Dict); ok && f.doc {
		return printer.printDocs(docs)
	}
	if f.metadata {
		shown = value.DictOf("jid", job.JID, "return", shown, "retcode", result.Retcode, "id", id, "fun", job.Function)
		outputter = "nested"
	}
	return printer.print(value.DictOf("local", shown), outputter, result.Retcode != 0)
}

func (f *callFlags) overrides() (*value.Dict, error) {
	overrides := value.NewDict()
	if f.local {
		overrides.Update(value.DictOf("local", true, "file_client", "local"))
	}
	if f.id != "" {
		overrides.Set("id", f.id)
	}
	if f.returners != nil {
		overrides.Set("return", value.From(f.returners))
	}
	if f.master != "" {
		overrides.Set("master", f.master)
	}
	for key, dirs := range map[string][]string{
		"file_roots": f.fileRoots, "pillar_roots": f.pillarRoots, "states_dirs": f.statesDirs,
		"module_dirs": f.moduleDirs,
	} {
		if len(dirs) == 0 || dirs[0] == "" {
			continue
		}
		paths := value.NewList()
		for _, dir := range dirs {
			path, err := filepath.Abs(dir)
			if err != nil {
				return nil, err
			}
			paths.Append(path)
		}
		overrides.Set(key, paths)
		if strings.HasSuffix(key, "_roots") {
			overrides.Set(key, value.DictOf("base", paths))
		}
	}
	return overrides, nil
}

func userName() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return ""
}
