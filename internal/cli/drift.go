package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// exitUnseen says that nothing is known to be wrong, but that not every agent is known to be right.
const exitUnseen = 3

func driftCommand() *cobra.Command {
	var f cmdFlags
	var check bool
	command := &cobra.Command{
		Use:   "drift [flags] [TARGET]",
		Short: "List the states that are not right",
		Long: "List the states of each agent's latest highstate that are not right.\n\n" +
			"It exits 1 if there are any, and otherwise 3 if an agent is down or has not been checked lately.",
		Example:           "  brine drift\n  brine drift --check -G roles:web",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: f.complete,
		RunE: func(command *cobra.Command, args []string) error {
			return f.showDrift(command.Context(), cmp.Or(strings.Join(args, ""), "*"), check)
		},
	}
	f.register(command)
	f.registerTargetTypes(command)
	command.Flags().BoolVar(&check, "check", false, "run a dry highstate first")
	command.Flags().Float64VarP(&f.request.TTL, "timeout", "t", 0, "seconds that an agent has to start that run")
	return command
}

func (f *cmdFlags) showDrift(ctx context.Context, target string, check bool) error {
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	aim, err := f.aimedAt(s, target)
	if err != nil {
		return err
	}
	var unseen []string
	if check {
		if unseen, err = s.runDryHighstate(ctx, aim); err != nil {
			return err
		}
	}
	kwargs := value.DictOf("tgt", aim.Target.V, "tgt_type", cmp.Or(aim.TargetType, "glob"))
	statuses, err := askRunner[*value.Dict](ctx, s, "drift.status", kwargs)
	if err != nil {
		return err
	} else if statuses.Len() == 0 {
		return exit(exitNoReturn, "No agent whose highstate you may run matches the target.")
	}
	found, err := askRunner[*value.Dict](ctx, s, "drift.list", kwargs)
	if err != nil {
		return err
	}
	for agent := range statuses.All() {
		if statuses.GetDict(agent).GetString("status") == "unseen" {
			unseen = append(unseen, value.Str(agent))
		}
	}
	for _, listed := range value.Listify(aim.Target.V) {
		if aim.TargetType == "list" && !statuses.Has(listed) {
			unseen = append(unseen, value.Str(listed))
		}
	}
	return s.printDrift(found, statuses.Len(), slices.Compact(slices.Sorted(slices.Values(unseen))))
}

// runDryHighstate returns the agents that ran no states, of which what is stored may be out of date.
func (s *session) runDryHighstate(ctx context.Context, aim stream.Request) (unchecked []string, _ error) {
	aim.Function, aim.Kwargs = "state.apply", value.DictOf("test", true)
	err := s.runJob(ctx, aim, func(update stream.Update) error {
		if result := update.Result; result != nil {
			if _, ran := result.Return.V.(*value.Dict); !ran {
				unchecked = append(unchecked, result.Agent)
			}
		}
		return nil
	})
	return unchecked, err
}

func (s *session) printDrift(found *value.Dict, agents int, unseen []string) (err error) {
	var text strings.Builder
	code, warning := 0, ""
	if len(unseen) > 0 {
		code, warning = exitUnseen, "Not known to be right: "+value.Shorten(strings.Join(unseen, ", "), 2000)
	}
	for agent, states := range found.All() {
		fmt.Fprintf(&text, "%s\n", agent)
		for _, item := range value.Listify(states) {
			state, _ := item.(*value.Dict)
			kind := state.GetString("kind")
			if kind != "unknown" {
				code = exitFailed
			} else if code == 0 {
				code = exitUnseen
			}
			fmt.Fprintf(&text, "  %-8s %s, since %s\n%s", kind, nameOfState(state), state.GetString("since"),
				indented(state.GetString("comment"), 11))
		}
	}
	if code == 0 {
		fmt.Fprintf(&text, "All is right on %d of %[1]d agents.\n", agents)
	}
	if s.format == "" {
		_, err = fmt.Fprint(s.out, output.Harmless(text.String()))
	} else {
		err = s.print(found, "", false)
	}
	return cmp.Or(err, exit(code, warning))
}

func nameOfState(state *value.Dict) string {
	about := strings.TrimSpace(state.GetString("function") + " " + state.GetString("source"))
	if about == "" {
		return state.GetString("id")
	}
	return state.GetString("id") + " (" + about + ")"
}

func indented(text string, by int) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(strings.Repeat(" ", by) + strings.TrimSuffix(line, "\n") + "\n")
	}
	return lines.String()
}

// askRunner fails unless the runner returns a whole T.
func askRunner[T any](ctx context.Context, s *session, function string, kwargs *value.Dict) (answer T, _ error) {
	result, err := s.runOnServer(ctx, stream.Request{Kind: wire.KindRunner, Function: function, Kwargs: kwargs})
	if err != nil {
		return answer, err
	}
	answer, fits := result.Return.V.(T)
	if result.Truncated {
		return answer, errors.New("the answer is too large; ask for less")
	} else if !fits {
		return answer, errors.New(value.Str(result.Return.V))
	}
	return answer, nil
}
