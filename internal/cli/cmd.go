package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/wire/stream"
)

type cmdFlags struct {
	serverFlags
	request stream.Request

	static, showJID, verbose, summary, hideTimeout, doc bool
	safeLimit                                           int
	safeSize, separator                                 string
	noParse                                             []string
}

func cmdCommand() *cobra.Command {
	var f cmdFlags
	command := &cobra.Command{
		Use:               "cmd [flags] TARGET FUNCTION [ARGUMENT...] [KEY=VALUE...]",
		Short:             "Run a function on agents (salt)",
		Example:           "  brine cmd '*' test.ping\n  brine cmd -G roles:web -b 25% state.apply web test=True",
		ValidArgsFunction: f.complete,
		RunE:              func(command *cobra.Command, args []string) error { return f.run(command.Context(), args) },
	}
	f.register(command)
	f.registerTarget(command)
	flags := command.Flags()
	flags.StringVarP(&f.request.Batch, "batch", "b", "", "run on this many agents at once: a number or a percentage")
	flags.Float64Var(&f.request.BatchWait, "batch-wait", 0, "seconds before a place in the batch is used again")
	flags.IntVar(&f.safeLimit, "batch-safe-limit", 0, "use a batch if the target has at least this many agents")
	flags.StringVar(&f.safeSize, "batch-safe-size", "8", "the size of that batch")
	flags.BoolVar(&f.request.FailHard, "failhard", false, "start no more of a batch after a failure")
	flags.IntVar(&f.request.Subset, "subset", 0, "run on this many of the agents, chosen at random")
	flags.BoolVar(&f.request.StartEvent, "start-event", false, "have each agent fire salt/job/JID/start/ID")
	flags.BoolVar(&f.request.Async, "async", false, "print the job's id, and do not wait")
	flags.BoolVar(&f.request.Preview, "preview-target", false, "print the agents that the target matches, and run nothing")
	flags.BoolVarP(&f.static, "static", "s", false, "print all results together, as one document")
	flags.BoolVar(&f.showJID, "show-jid", false, "print the job's id first")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print the job's id first, and names in the summary")
	flags.BoolVar(&f.summary, "summary", false, "end with counts of the agents that returned, failed and did not return")
	flags.BoolVar(&f.hideTimeout, "hide-timeout", false, "leave agents that did not return out of the results")
	flags.BoolVarP(&f.doc, "doc", "d", false, "print the documentation of a module or function, or of all")
	flags.StringSliceVar(&f.noParse, "no-parse", nil, "keywords whose values stay text")
	flags.StringSliceVar((*[]string)(&f.request.Ret), "return", nil, "returners that get each agent's result")
	flags.StringVar(&f.request.RetConfig, "return_config", "", "the prefix of the returners' other settings")
	flags.Func("return_kwargs", "settings for the returners, as a YAML mapping", f.setReturnKwargs)
	flags.StringVar(&f.separator, "args-separator", ",", "what parts the arguments of several functions, as in a.b,c.d")
	acceptUnused(command, "show-timeout", "hard-crash")
	flags.BoolP("progress", "p", false, "")
	flags.Lookup("progress").Hidden = true
	return command
}

func (f *cmdFlags) setReturnKwargs(text string) error {
	parsed, err := yaml.Load("--return_kwargs", value.Text{S: text})
	if f.request.RetKwargs, _ = parsed.(*value.Dict); err == nil && f.request.RetKwargs == nil {
		return errors.New("it must be a mapping, such as '{db: 2}'")
	}
	return err
}

func (f *cmdFlags) registerTarget(command *cobra.Command) {
	flags := command.Flags()
	flags.Float64VarP(&f.request.TTL, "timeout", "t", 0,
		"seconds that an agent has to start the job (default: the timeout setting, 5)")
	flags.StringVar(&f.request.Delimiter, "delimiter", "", "what separates keys in a grain or pillar target (default :)")
	f.registerTargetTypes(command)
}

func (f *cmdFlags) registerTargetTypes(command *cobra.Command) {
	flags := command.Flags()
	var names []string
	for _, kind := range []struct{ name, letter, help string }{
		{"pcre", "E", "a regular expression"},
		{"list", "L", "ids, separated by commas or spaces"},
		{"grain", "G", "a grain and a glob, such as os:Debian"},
		{"grain-pcre", "P", "a grain and a regular expression"},
		{"nodegroup", "N", "the name of a nodegroup"},
		{"compound", "C", "several targets, joined by and, or and not"},
		{"pillar", "I", "a pillar key and a glob"},
		{"pillar-pcre", "J", "a pillar key and a regular expression"},
		{"ipcidr", "S", "an address or a subnet"},
	} {
		name := kind.name
		if flags.Lookup(name) != nil {
			name += "-target" // The command has its own use for the word.
		}
		names = append(names, name)
		flags.BoolFuncP(name, freeShorthand(flags, kind.letter), "the target is "+kind.help, func(string) error {
			f.request.TargetType = strings.ReplaceAll(kind.name, "-", "_")
			return nil
		})
	}
	command.MarkFlagsMutuallyExclusive(names...)
}

func (f *cmdFlags) run(ctx context.Context, words []string) error {
	if f.doc {
		words = append([]string{"*", "sys.doc"}, words...)
		f.request.Subset = 1
	}
	if f.request.Preview && len(words) == 1 {
		words = append(words, "test.ping")
	}
	if err := needs("target", "function")(nil, words); err != nil {
		return usageError("%w", err)
	}
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	request, err := f.requestFor(ctx, s, words)
	if err != nil {
		return err
	}
	report := newJobReport(s, f, request)
	if err := s.runJob(ctx, request, report.add); err != nil {
		return err
	}
	return report.finish()
}

// aimedAt returns a request that lacks only its function.
func (f *cmdFlags) aimedAt(s *session, target string) (stream.Request, error) {
	request := f.request
	request.Target.V = target
	if request.TargetType == "list" {
		request.Target.V = value.From(strings.Fields(strings.ReplaceAll(target, ",", " ")))
	}
	if request.TTL > 0 || request.Async {
		return request, nil
	}
	settings, err := config.Read[struct {
		Timeout float64 `arg:"timeout"`
	}](s.cfg)
	request.TTL = settings.Timeout
	return request, err
}

func (f *cmdFlags) requestFor(ctx context.Context, s *session, words []string) (stream.Request, error) {
	request, err := f.aimedAt(s, words[0])
	if err != nil {
		return request, err
	}
	if !strings.Contains(words[1], ",") {
		args, kwargs := yaml.ParseArgWords(words[2:], f.noParse...)
		request.Function, request.Args, request.Kwargs = words[1], value.NewList(args...), kwargs
	} else if request.Several, err = f.severalCalls(words[1], words[2:]); err != nil {
		return request, err
	}
	if f.safeLimit <= 1 || request.Batch != "" || request.Preview {
		return request, nil
	}
	preview := request
	preview.Preview = true
	err = s.runJob(ctx, preview, func(update stream.Update) error {
		if update.Job != nil && len(update.Job.Agents) >= f.safeLimit {
			s.say("\nNOTICE: Too many minions targeted, switching to batch execution.")
			request.Batch = f.safeSize
		}
		return nil
	})
	return request, err
}

// complete offers the accepted agents as the target, if the server answers at once.
func (f *cmdFlags) complete(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return completeFunctionAt(1)(command, args, typed)
	}
	return f.knownKeys(command.Context(), acceptedKeys), cobra.ShellCompDirectiveNoFileComp
}
