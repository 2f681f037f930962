//go:build linux

package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/cli/check"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/output"
)

// exitNotChecked tells a check that could not run from one that found something.
const exitNotChecked = 2

type checkFlags struct {
	output  outputFlags
	options check.Options
	moved   map[string]string
}

func checkCommand() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check [flags] [STATE_TREE...]",
		Short: "Find, offline, what in a config and its trees would go wrong",
		Long: "Find, offline, what in a config and its trees would go wrong. It runs no template or state,\n" +
			"only the top-level imports of your Python files.\n\n" +
			"The exit code is 0 if it finds nothing, 1 if it finds something, and 2 if it cannot check.",
		Example: "  brine check -c /etc/salt\n  brine check -c etc --map /srv=. --out json\n  brine check nginx-formula",
		RunE:    func(command *cobra.Command, trees []string) error { return f.run(command.Context(), trees) },
	}
	f.output.register(command)
	flags := command.Flags()
	flags.StringVarP(&f.options.ConfigDir, "config-dir", "c", "",
		"the folder with the config files (default /etc/brine or /etc/salt)")
	flags.StringToStringVar(&f.moved, "map", nil, "FROM=TO: a folder that the config names, and where it is here")
	flags.StringSliceVar(&f.options.Skip, "skip", nil, "checks to leave out: "+strings.Join(check.Names(), ", "))
	completeFlag(command, "skip", check.Names()...)
	return command
}

func (f *checkFlags) run(ctx context.Context, trees []string) error {
	for _, name := range f.options.Skip {
		if !slices.Contains(check.Names(), name) {
			return usageError("there is no check named '%s'", name)
		}
	}
	cfg, err := config.FromDict(config.Server, "", nil)
	if err != nil {
		return err
	}
	p, err := f.output.printer(cfg)
	if err != nil {
		return err
	}
	report, err := f.check(ctx, trees)
	if err != nil {
		return exit(exitNotChecked, "brine check: "+err.Error())
	}
	if err := p.printReport(report); err != nil {
		return err
	}
	return exit(min(len(report.Findings), exitFailed), "")
}

func (f *checkFlags) check(ctx context.Context, trees []string) (check.Report, error) {
	here, err := os.Getwd()
	if err != nil {
		return check.Report{}, err
	}
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(here, path)
	}
	options := f.options
	options.Functions, options.States = check.BuiltIns()
	options.Moved = map[string]string{}
	for from, to := range f.moved {
		options.Moved[filepath.Clean(from)] = absolute(to)
	}
	for _, tree := range trees {
		options.Trees = append(options.Trees, absolute(tree))
	}
	report, err := check.Run(ctx, options)
	// CI marks a line in a review only by its path in the checkout.
	for i, finding := range report.Findings {
		report.Findings[i].File = strings.TrimPrefix(finding.File, here+"/")
	}
	return report, err
}

func (p *printer) printReport(report check.Report) error {
	if p.format != "" {
		return p.printStruct(report)
	}
	var text strings.Builder
	for _, finding := range report.Findings {
		text.WriteString(output.Harmless(finding.String()) + "\n")
	}
	_, err := fmt.Fprintf(p.out, "%sFiles read: %d. Findings: %d.\n", text.String(), report.Files, len(report.Findings))
	return err
}
