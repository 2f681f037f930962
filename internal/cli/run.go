package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

type runFlags struct {
	serverFlags
	request stream.Request
	doc     bool
	noParse []string
}

func runCommand() *cobra.Command {
	f := runFlags{request: stream.Request{Kind: wire.KindRunner}}
	command := &cobra.Command{
		Use:               "run [flags] FUNCTION [ARGUMENT...] [KEY=VALUE...]",
		Short:             "Run a runner or an orchestration on the server (salt-run)",
		Example:           "  brine run manage.status\n  brine run state.orchestrate deploy pillar='{version: 2}'",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, args []string) error { return f.run(command.Context(), args) },
	}
	f.register(command)
	flags := command.Flags()
	flags.Float64VarP(&f.request.TTL, "timeout", "t", 0, "seconds that the server has to start the job")
	flags.BoolVar(&f.request.Async, "async", false, "print the job's id, and do not wait")
	flags.BoolVarP(&f.doc, "doc", "d", false, "print the documentation of a module or function, or of all")
	flags.StringSliceVar(&f.noParse, "no-parse", nil, "keywords whose values stay text")
	acceptUnused(command, "hard-crash", "skip-grains")
	return command
}

func (f *runFlags) run(ctx context.Context, words []string) error {
	if len(words) == 0 && !f.doc {
		return usageError("the function is missing")
	}
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	if f.doc {
		return s.printRunnerDocs(ctx, strings.Join(words, ""))
	}
	request := f.request
	args, kwargs := yaml.ParseArgWords(words[1:], f.noParse...)
	request.Function, request.Args, request.Kwargs = words[0], value.NewList(args...), kwargs
	switch {
	case request.Async:
		return s.runJob(ctx, request, func(update stream.Update) error {
			if update.Job != nil {
				fmt.Println("Executed command with job ID: " + update.Job.JID)
			}
			return nil
		})
	case request.Function == "state.event":
		return s.watchEvents(ctx, args, kwargs)
	}
	result, err := s.runOnServer(ctx, request)
	if err != nil {
		return err
	}
	return s.printRunnerResult(result)
}

// printRunnerResult heeds a runner that names its own outputter or exit code in what it returns.
func (s *session) printRunnerResult(result *stream.Result) error {
	shown, code := result.Return.V, result.Retcode
	wrapper, _ := shown.(*value.Dict)
	for _, holder := range []*value.Dict{wrapper, wrapper.GetDict("data")} {
		if own, ok := holder.Get("retcode").(int); ok && own != 0 {
			code = own
		}
	}
	if code == 0 && !result.Success {
		code = exitFailed
	}
	if wrapper.Len() == 2 && wrapper.Has("data") && wrapper.Has("outputter") {
		shown = wrapper.Get("data")
	}
	if err := s.print(shown, cmp.Or(wrapper.GetString("outputter"), result.Outputter), code != 0); err != nil {
		return err
	} else if result.Truncated {
		return exit(exitFailed, "ERROR: The result was too large, and is cut short")
	}
	return exit(code, "")
}

func (s *session) printRunnerDocs(ctx context.Context, prefix string) error {
	result, err := s.runOnServer(ctx, stream.Request{Kind: wire.KindRunner, Function: "doc.runner"})
	if err != nil {
		return err
	}
	docs, ok := result.Return.V.(*value.Dict)
	if !ok {
		return s.printRunnerResult(result)
	}
	for _, name := range docs.Keys() {
		if !strings.HasPrefix(value.Str(name), prefix) {
			docs.Delete(name)
		}
	}
	if docs.Len() == 0 {
		return fmt.Errorf("no runner's name starts with '%s'", prefix)
	}
	return s.printDocs(docs)
}
