package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

type compareFlags struct {
	cmdFlags
	saltEnv, pillarEnv string
	grains, ignored    []string
	showValues         bool
}

func compareCommand() *cobra.Command {
	var f compareFlags
	command := &cobra.Command{
		Use: "compare [flags] TARGET", Short: "Show where Salt and brine compile grains, pillar or states differently",
		Args: cobra.ExactArgs(1), Example: "  brine compare '*'\n  brine compare -G roles:web --ignore grains:saltversion",
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), args[0]) },
	}
	f.register(command)
	f.registerTargetTypes(command)
	flags := command.Flags()
	flags.Float64VarP(&f.request.TTL, "timeout", "t", 0,
		"seconds that an agent has to start (default: the timeout setting, 5)")
	flags.StringVarP(&f.request.Batch, "batch", "b", "25",
		"agents at once, since each has the Salt master compile its pillar")
	flags.StringVar(&f.saltEnv, "saltenv", "", "the state environment")
	flags.StringVar(&f.pillarEnv, "pillarenv", "", "the pillar environment")
	flags.StringSliceVar(&f.grains, "also-grains", nil, "more grains to compare than those that the tree names")
	flags.StringArrayVar(&f.ignored, "ignore", nil, "a glob of places whose differences are expected")
	flags.BoolVar(&f.showValues, "show-values", false,
		"show the values of pillar and states, secrets too, and keep them in the job history")
	return command
}

func (f *compareFlags) run(ctx context.Context, target string) error {
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	used, err := s.runOnServer(ctx, stream.Request{Kind: wire.KindRunner, Function: "migrate.grains_used"})
	if err != nil {
		return err
	} else if !used.Success {
		return fmt.Errorf("the trees cannot be read: %s", value.Str(used.Return.V))
	}
	request, err := f.requestFor(ctx, s, []string{target, "migrate.compare"})
	if err != nil {
		return err
	}
	request.Kwargs = value.DictOf("grains", append(value.Strings(used.Return.V), f.grains...), "saltenv", f.saltEnv,
		"pillarenv", f.pillarEnv)
	if !f.showValues {
		request.Kwargs.Set("hash_key", rand.Text())
	}
	report := comparison{ignored: f.ignored, findings: map[string][]string{}, awaited: map[string]bool{}}
	if err := s.runJob(ctx, request, report.add); err != nil {
		return err
	}
	return report.finish()
}

// comparison groups agents by what was found on them.
type comparison struct {
	ignored               []string
	findings              map[string][]string
	awaited               map[string]bool
	compared, withoutSalt []string
	states                int
}

func (c *comparison) note(agent, format string, details ...any) {
	finding := fmt.Sprintf(format, details...)
	c.findings[finding] = append(c.findings[finding], agent)
}

func (c *comparison) add(update stream.Update) error {
	if job := update.Job; job != nil {
		for _, agent := range slices.Concat(job.Agents, job.Unknown) {
			c.awaited[agent] = true
		}
	} else if result := update.Result; result != nil && result.Status == taskReturned {
		delete(c.awaited, result.Agent)
		c.addResult(result)
	}
	return nil
}

func (c *comparison) addResult(result *stream.Result) {
	returned, _ := result.Return.V.(*value.Dict)
	switch {
	case !result.Success || result.Truncated || !returned.Has("has_salt"):
		c.note(result.Agent, "not compared: %.1000s", strings.TrimPrefix(value.Str(result.Return.V), "ERROR: "))
		return
	case returned.Get("has_salt") == false:
		c.withoutSalt = append(c.withoutSalt, result.Agent)
		return
	}
	states, _ := returned.Get("states").(int)
	c.compared, c.states = append(c.compared, result.Agent), c.states+states
	for _, item := range value.Listify(returned.Get("differences")) {
		found, _ := item.(*value.Dict)
		place := found.GetString("place")
		if !slices.ContainsFunc(c.ignored, func(pattern string) bool { return glob.Match(pattern, place) }) {
			c.note(result.Agent, "%s\n    Salt:  %s\n    brine: %s", place, found.GetString("salt"),
				found.GetString("brine"))
		}
	}
}

// finish prints the findings alone on stdout, so that an empty report is empty.
func (c *comparison) finish() error {
	for agent := range c.awaited {
		c.note(agent, "not compared: no agent answered")
	}
	for _, finding := range slices.Sorted(maps.Keys(c.findings)) {
		slices.Sort(c.findings[finding])
		fmt.Printf("%s\n    on %s\n", output.Harmless(finding), someOf(c.findings[finding]))
	}
	slices.Sort(c.withoutSalt)
	if len(c.withoutSalt) > 0 {
		fmt.Fprintln(os.Stderr, "Hosts without Salt: "+someOf(c.withoutSalt))
	}
	fmt.Fprintf(os.Stderr, "Agents compared: %d. States: %d. Findings: %d.\n", len(c.compared), c.states, len(c.findings))
	if len(c.compared) == 0 {
		return exit(exitFailed, "Nothing was compared.")
	}
	return exit(min(len(c.findings), exitFailed), "")
}
