package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

func reactorCommand() *cobra.Command {
	var f serverFlags
	test := &cobra.Command{
		Use:   "test [flags] TAG [DATA | @FILE | -]",
		Short: "Show what an event would dispatch, and to whom, and start nothing",
		Long: "Show what an event would dispatch, and to whom, and start nothing.\n\n" +
			"DATA is the event's data, as JSON or YAML. For a hook's tag it may be just the hook's body.",
		Example: "  brine reactor test salt/netapi/hook/deploy/web '{\"version\": \"1.10\"}'\n" +
			"  brine reactor test salt/minion/web1/start '{id: web1}'",
		Args: cobra.MatchAll(needs("tag"), cobra.MaximumNArgs(2)),
		RunE: func(command *cobra.Command, args []string) error {
			return testReactor(command.Context(), &f, args[0], strings.Join(args[1:], ""))
		},
	}
	f.register(test)
	command := &cobra.Command{Use: "reactor", Short: "Try the reactor's rules"}
	command.AddCommand(test)
	return command
}

func testReactor(ctx context.Context, f *serverFlags, tag, word string) error {
	data, err := eventDataOf(tag, word)
	if err != nil {
		return err
	}
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	result, err := s.runOnServer(ctx, stream.Request{
		Kind: wire.KindRunner, Function: "reactor.test", Args: value.NewList(tag, data),
	})
	if err != nil {
		return err
	}
	outcomes, isList := result.Return.V.(*value.List)
	if !isList || s.format != "" {
		return s.printRunnerResult(result)
	}
	// Salt's outputters sort keys, which would put each file's name after its jobs.
	text, err := yaml.Dump(outcomes, yaml.DumpOptions{Style: yaml.Block, KeepOrder: true, Readable: true})
	if err == nil {
		_, err = fmt.Fprint(s.out, output.Harmless(text))
	}
	return cmp.Or(err, exit(result.Retcode, ""))
}

func eventDataOf(tag, word string) (*value.Dict, error) {
	text, err := readData(word)
	if err != nil {
		return nil, err
	}
	given, err := value.FromJSON(text)
	if err != nil {
		if given, err = yaml.Load("the data", value.Text{S: string(text)}); err != nil {
			return nil, usageError("%w", err)
		}
	}
	if given == nil {
		given = value.NewDict()
	}
	data, isMapping := given.(*value.Dict)
	switch {
	case strings.HasPrefix(tag+"/", "salt/netapi/hook/") && !data.Has("post"):
		return value.DictOf("body", string(text), "post", given, "headers", value.NewDict()), nil
	case !isMapping:
		return nil, usageError("an event's data must be a mapping, not a %s", value.TypeName(given))
	}
	return data, nil
}
