package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/value"
)

// exitStillRunning tells a wait that ran out from a failure.
const exitStillRunning = 3

// waitFlags are the flags of the commands that can wait for all that something caused.
type waitFlags struct {
	serverFlags
	wait    bool
	seconds float64
	agent   string
}

func (f *waitFlags) register(command *cobra.Command) {
	f.serverFlags.register(command)
	command.Flags().BoolVarP(&f.wait, "wait", "w", false,
		"wait for all that it caused; exit 0 if that succeeded, 1 if not, 3 if it still runs")
	command.Flags().Float64VarP(&f.seconds, "timeout", "t", 3600, "seconds to wait")
	command.Flags().StringVar(&f.agent, "agent", "", agentHelp)
}

func traceCommand() *cobra.Command {
	var f waitFlags
	command := &cobra.Command{
		Use:   "trace [flags] ID",
		Short: "Show what led to an event or a job, and all that it caused",
		Example: "  brine trace 019b5432-7c1e-7f00-8000-3d1f0c5e9a21\n" +
			"  brine trace --wait --out json 20261225120301443210",
		Args:              cobra.MatchAll(needs("id of an event or a job"), cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := f.connect(command.Context())
			if err != nil {
				return err
			}
			return f.showTrace(command.Context(), s, args[0])
		},
	}
	f.register(command)
	return command
}

func (f *waitFlags) showTrace(ctx context.Context, s *session, id string) error {
	var patience time.Duration
	if f.wait {
		patience = time.Duration(min(f.seconds, 1e9) * float64(time.Second))
	}
	found, err := f.awaitTrace(ctx, s, id, patience)
	if ctx.Err() != nil {
		return exit(exitInterrupted, "\nIt goes on without this command: see brine trace "+id)
	} else if err != nil {
		return err
	}
	if err := s.printTrace(found); err != nil || !f.wait || found.Verdict == trace.Succeeded {
		return err
	}
	if found.Verdict == trace.Running {
		return exit(exitStillRunning,
			fmt.Sprintf("It has not ended within %g s, and goes on: see brine trace %s", f.seconds, id))
	}
	return exit(exitFailed, "")
}

// awaitTrace shows the live output of all that it waits for.
func (f *waitFlags) awaitTrace(
	ctx context.Context, s *session, id string, patience time.Duration,
) (*trace.Trace, error) {
	if patience <= 0 || s.format == "quiet" {
		return s.client.Trace(ctx, id, patience)
	}
	view := newLiveView(os.Stderr)
	defer view.endLine()
	output := followOutput(ctx, s.client.TraceOutput(id, f.agent), view.show)
	found, err := s.client.Trace(ctx, id, patience)
	if output.halt() && err == nil && found.Verdict != trace.Running {
		output.finish(ctx)
	}
	return found, err
}

func (p *printer) printTrace(found *trace.Trace) error {
	if p.format == "" {
		_, err := fmt.Fprint(p.out, inert(found.Tree(p.options.Color)))
		return err
	}
	return p.printStruct(found)
}

// printStruct shows what has JSON tags, with the user's outputter.
func (p *printer) printStruct(data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	decoded, err := value.FromJSONWithin(encoded, len(encoded))
	if err != nil {
		return err
	}
	return p.print(decoded, "", false)
}
