package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

const agentHelp = "show the live output of this agent alone"

func followCommand() *cobra.Command {
	var f serverFlags
	var agent string
	command := &cobra.Command{
		Use:               "follow [flags] JID",
		Short:             "Attach to a job or an orchestration, and show it from its beginning",
		Args:              cobra.MatchAll(needs("JID"), cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := f.connect(command.Context())
			if err != nil {
				return err
			}
			return s.follow(command.Context(), args[0], agent)
		},
	}
	f.register(command)
	command.Flags().StringVar(&agent, "agent", "", agentHelp)
	return command
}

func (s *session) follow(ctx context.Context, jid, agent string) error {
	var job stream.Job
	var ending error
	attach := func(handle func(stream.Update) error) error { return s.client.Follow(ctx, jid, handle) }
	err := s.watchJob(ctx, liveOptions{always: true, agent: agent}, attach, func(update stream.Update) error {
		switch result := update.Result; {
		case update.Job != nil:
			job = *update.Job
		case update.End != nil && update.End.Status != jobSucceeded && ending == nil:
			ending = exit(exitFailed, fmt.Sprintf("The job's status is %s", update.End.Status))
		case result == nil:
		case result.Status != taskReturned:
			fmt.Fprintln(os.Stderr, output.Harmless(result.Agent+": "+whySilent(result.Status)))
		case job.Kind == wire.KindModule:
			return s.print(value.DictOf(result.Agent, result.Return.V), result.Outputter, !result.Success)
		default:
			ending = s.printRunnerResult(result)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return ending
}

// showStep prints a line on stderr as an orchestration's step starts, moves on, waits or ends. The notices that follow
// the first line of an open step's comment are printed once; noticed has the last of each step.
func showStep(jid string, step stream.Step, noticed map[int]string) {
	status := step.Status
	if status == "skipped" {
		status = "not run"
	} else if step.Kept {
		status = "kept"
	}
	line := fmt.Sprintf("%-9s  %s  (%s", status, step.ID, step.Function)
	if step.Seconds > 0 {
		line += fmt.Sprintf(", %.1f s", step.Seconds)
	}
	if step.Changed {
		line += ", changed"
	}
	line += ")"
	if step.Comment != "" && (step.Status == "running" || step.Status == "waiting") {
		doing, notices, _ := strings.Cut(step.Comment, "\n")
		if line += ": " + doing; notices != "" && notices != noticed[step.Index] {
			line, noticed[step.Index] = line+strings.ReplaceAll("\n"+notices, "\n", "\n           "), notices
		}
	}
	switch step.Status {
	case "waiting":
		// Any other step waits for a nested run, which its comment names.
		if step.Function != "salt.approval" && step.Function != "salt.rollout" {
			break
		}
		line += fmt.Sprintf("\n           to go on: salt-run jobs.approve %s '%s'", jid,
			strings.ReplaceAll(step.ID, "'", `'\''`))
	case "failed", "skipped", "cancelled":
		if first, _, _ := strings.Cut(step.Comment, "\n"); first != "" {
			line += ": " + first
		}
	}
	fmt.Fprintln(os.Stderr, inert(output.Harmless(line)))
}
