package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/builtin/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/parcel"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// 2 is taken, by wrong usage.
const (
	exitPlanChanges = 3
	exitPlanUnknown = 4
)

type planFlags struct {
	cmdFlags
	trees, pillars             []string
	saltEnv, pillarEnv, format string
}

func planCommand() *cobra.Command {
	var f planFlags
	command := &cobra.Command{
		Use: "plan [flags] [REF] [TARGET]", Short: "Show what a branch or a folder would make of each agent's highstate",
		Example: "  brine plan more-workers 'web*'\n  brine plan --tree salt --pillar pillar --out markdown",
		Args:    cobra.MaximumNArgs(2),
		RunE:    func(command *cobra.Command, args []string) error { return f.run(command.Context(), args) },
	}
	f.register(command)
	flags := command.Flags()
	flags.Lookup("out").Usage = "text, json or markdown"
	flags.StringArrayVar(&f.trees, "tree", nil, "a folder in place of the state tree, and of REF; repeat it for each root")
	flags.StringArrayVar(&f.pillars, "pillar", nil, "a folder in place of pillar_roots, and of REF; repeat it likewise")
	f.registerTargetTypes(command)
	flags.Float64VarP(&f.request.TTL, "timeout", "t", 0,
		"seconds that an agent has to start (default: the timeout setting, 5)")
	flags.StringVarP(&f.request.Batch, "batch", "b", "", "ask this many agents at once: a number or a percentage")
	flags.StringVar(&f.saltEnv, "saltenv", "", "the state environment that the proposal replaces (default base)")
	flags.StringVar(&f.pillarEnv, "pillarenv", "",
		"the pillar environment that it replaces (default: that of --saltenv if the pillar has it, else base)")
	return command
}

func (f *planFlags) run(ctx context.Context, words []string) error {
	keywords := value.DictOf("saltenv", f.saltEnv, "pillarenv", f.pillarEnv)
	hasFolders := len(f.trees)+len(f.pillars) > 0
	if !hasFolders && len(words) == 0 || hasFolders && len(words) > 1 {
		return usageError("give either a git ref, or folders with --tree and --pillar")
	} else if !hasFolders {
		keywords.Set("ref", words[0])
		words = words[1:]
	}
	f.format, f.output.format = f.output.format, ""
	if !slices.Contains([]string{"", "text", "json", "markdown"}, f.format) {
		return usageError("--out is text, json or markdown")
	}
	items, err := gatherRoots(map[string][]string{wire.ProposedStates: f.trees, wire.ProposedPillar: f.pillars})
	if err != nil {
		return err
	}
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	request, err := f.aimedAt(s, append(words, "*")[0])
	if err != nil {
		return err
	}
	request.Function, request.Kwargs = wire.PlanFunction, keywords
	if hasFolders {
		// Nothing is uploaded for a job that would be refused.
		preview := request
		preview.Preview = true
		if err := s.runJob(ctx, preview, func(stream.Update) error { return nil }); err != nil {
			return err
		}
		id, remove, err := s.client.Upload(ctx, func(to io.Writer) error { return parcel.Write(to, items, true) })
		if err != nil {
			return err
		}
		defer remove()
		keywords.Set("upload", id)
	}
	answers := planAnswers{}
	if err := s.runJob(ctx, request, answers.add); err != nil {
		return err
	} else if len(answers) == 0 {
		return exit(exitFailed, "No agent matches the target, so nothing was planned.")
	}
	return f.finish(s.out, plan.Gather(answers))
}

// planAnswers has every agent of the job, each as unknown until it has answered.
type planAnswers map[string]plan.Answer

func (a planAnswers) add(update stream.Update) error {
	unknown := func(agent, reason string) {
		a[agent] = plan.Answer{Unknown: []string{reason}, Own: map[string]string{agent: "<id>"}}
	}
	if job := update.Job; job != nil {
		for _, agent := range job.Agents {
			unknown(agent, "the agent is down: it did not answer")
		}
		for _, agent := range job.Unknown {
			unknown(agent, "no accepted key has this id")
		}
	}
	result := update.Result
	if result == nil || result.Status != taskReturned {
		return nil
	}
	var answer plan.Answer
	text, err := value.ToJSON(result.Return.V, value.JSONOptions{})
	switch {
	case result.Truncated:
		unknown(result.Agent, "the agent's answer is too large to keep")
	case err != nil || !result.Success || json.Unmarshal([]byte(text), &answer) != nil || len(answer.Own) == 0:
		unknown(result.Agent, fmt.Sprintf("%.1000s", strings.TrimPrefix(value.Str(result.Return.V), "ERROR: ")))
	default:
		a[result.Agent] = answer
	}
	return nil
}

func (f *planFlags) finish(out io.Writer, report plan.Report) (err error) {
	switch f.format {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(report)
	case "markdown":
		_, err = io.WriteString(out, report.Markdown())
	default:
		_, err = io.WriteString(out, report.Text())
	}
	switch {
	case err != nil:
		return err
	case len(report.Failed) > 0:
		return exit(exitFailed, "")
	case len(report.Unknown) > 0:
		return exit(exitPlanUnknown, "")
	case len(report.Groups) > 0:
		return exit(exitPlanChanges, "")
	}
	return nil
}
