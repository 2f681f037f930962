package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/wire/stream"
)

type upgradeFlags struct {
	cmdFlags
	batch       string
	test        bool
	wait, trial float64
}

func upgradeCommand() *cobra.Command {
	var f upgradeFlags
	command := &cobra.Command{
		Use:     "upgrade [flags] TARGET",
		Short:   "Move agents to the server's build, in waves",
		Example: "  brine upgrade '*' --test\n  brine upgrade -G roles:web -b 25%",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: f.complete,
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), args[0]) },
	}
	f.register(command)
	f.registerTargetTypes(command)
	flags := command.Flags()
	flags.StringVarP(&f.batch, "batch", "b", "10%", "upgrade this many agents at once: a number or a percentage")
	flags.Float64Var(&f.request.BatchWait, "batch-wait", 0, "seconds before a place in the batch is used again")
	flags.BoolVar(&f.test, "test", false, "only say what each agent would do")
	flags.Float64VarP(&f.request.TTL, "timeout", "t", 0,
		"seconds that an agent has to answer (default: the timeout setting, 5)")
	flags.Float64Var(&f.wait, "wait", 600, "seconds that an agent waits for its other jobs to end")
	flags.Float64Var(&f.trial, "trial", 60, "seconds that the new build has to connect and complete a job")
	return command
}

// run first asks every agent what it would do. So one that is away, or cannot upgrade, is named and stops no wave.
func (f *upgradeFlags) run(ctx context.Context, target string) error {
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	request, err := f.requestFor(ctx, s, []string{target, "agent.upgrade", "test=True"})
	if err != nil {
		return err
	}
	report := &upgradeReport{session: s, test: f.test, outcomes: value.NewDict(), byStatus: map[string][]string{}}
	if err := s.runJob(ctx, request, report.add); err != nil {
		return err
	}
	if len(report.byStatus) == 0 {
		return exit(exitNoReturn, fmt.Sprintf("ERROR: The target %s matches no agent", value.Repr(request.Target.V)))
	}
	if outdated := report.byStatus[control.Outdated]; len(outdated) > 0 && !f.test {
		request.Target.V, request.TargetType = value.From(outdated), "list"
		request.Kwargs = value.DictOf("wait", f.wait, "timeout", f.trial)
		request.Batch, request.FailHard, report.inWaves = f.batch, true, true
		if err := s.runJob(ctx, request, report.add); err != nil {
			return err
		}
	}
	return report.finish()
}

// What became of an agent for which agent.upgrade did not succeed.
const (
	upgradeLeftAlone  = "left alone"
	upgradeFailed     = "failed"
	upgradeNotReached = "not reached"
)

// upgradeReport prints a line for each agent as its outcome is known, or with --out one document at the end.
type upgradeReport struct {
	*session
	test, inWaves bool
	outcomes      *value.Dict
	byStatus      map[string][]string
}

func (r *upgradeReport) add(update stream.Update) error {
	if update.Job != nil {
		for _, id := range update.Job.Unknown {
			r.note(id, value.DictOf("status", upgradeLeftAlone, "reason", "no accepted key has this id"))
		}
	}
	if update.Result != nil {
		r.note(update.Result.Agent, r.outcomeOf(update.Result))
	}
	return nil
}

func (r *upgradeReport) outcomeOf(result *stream.Result) *value.Dict {
	if returned, ok := result.Return.V.(*value.Dict); ok && result.Success {
		return returned
	}
	status, reason := upgradeLeftAlone, value.Str(result.Return.V)
	if result.Status != taskReturned {
		reason = whySilent(result.Status)
	}
	if result.Status == "skipped" {
		status, reason = upgradeNotReached, "no more agents are upgraded after a failure"
	} else if r.inWaves {
		status = upgradeFailed
	}
	for _, phrase := range []string{"ERROR: ", "The minion function caused an exception: "} {
		reason = strings.TrimPrefix(reason, phrase)
	}
	return value.DictOf("status", status, "reason", reason)
}

func (r *upgradeReport) note(agent string, outcome *value.Dict) {
	status, detail := outcome.GetString("status"), outcome.GetString("version")+outcome.GetString("reason")
	r.outcomes.Set(agent, outcome)
	r.byStatus[status] = append(r.byStatus[status], agent)
	if outcome.Has("old") {
		detail = outcome.GetString("old") + " to " + detail
	}
	if r.format == "" && (status != control.Outdated || r.test) {
		fmt.Println(output.Harmless(fmt.Sprintf("%s: %s: %s", agent, status, detail)))
	}
}

func (r *upgradeReport) finish() error {
	if r.format != "" {
		if err := r.print(r.outcomes, "", false); err != nil {
			return err
		}
	}
	var problems []string
	for _, status := range []string{upgradeFailed, upgradeNotReached, upgradeLeftAlone} {
		if agents := r.byStatus[status]; len(agents) > 0 {
			problems = append(problems,
				fmt.Sprintf("ERROR: Not upgraded (%s): %s", status, strings.Join(slices.Sorted(slices.Values(agents)), ", ")))
		}
	}
	return exit(min(len(problems), exitFailed), strings.Join(problems, "\n"))
}
