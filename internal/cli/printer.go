package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// outputFlags are the flags of every command that prints results.
type outputFlags struct {
	set                                     *pflag.FlagSet
	format, file, stateOutput, stateVerbose string
	indent                                  int
	appendToFile, noColor, forceColor       bool
}

func stateOutputs() []string { return []string{"full", "terse", "mixed", "changes", "filter"} }

func (f *outputFlags) register(command *cobra.Command) {
	f.set = command.Flags()
	f.set.StringVar(&f.format, "out", "", "the outputter: "+strings.Join(output.Names(), ", "))
	f.set.IntVar(&f.indent, "out-indent", 0, "the indent of json and yaml; -1 prints each result on one line")
	f.set.StringVar(&f.file, "out-file", "", "write the results to this file")
	f.set.BoolVar(&f.appendToFile, "out-file-append", false, "add to the end of --out-file")
	f.set.BoolVar(&f.noColor, "no-color", false, "use no colour, even on a terminal")
	f.set.BoolVar(&f.forceColor, "force-color", false, "use colour, even off a terminal")
	f.set.StringVar(&f.stateOutput, "state-output", "",
		"how states are shown: full, terse, mixed, changes or filter, with or without _id")
	f.set.StringVar(&f.stateVerbose, "state-verbose", "", "False hides the states that were already right")
	completeFlag(command, "out", output.Names()...)
	completeFlag(command, "state-output", stateOutputs()...)
	completeFlag(command, "state-verbose", "True", "False")
}

// printer shows results in the form that the flags and settings chose.
type printer struct {
	out     io.Writer
	options output.Options
	// format overrides each function's own outputter. It is "" if the user chose none.
	format string
}

// printer checks the flags. Call it before any work starts, so that a typing mistake costs no result.
func (f *outputFlags) printer(cfg *config.Config) (*printer, error) {
	states, err := config.Read[output.StateOptions](cfg)
	if err != nil {
		return nil, err
	}
	p := &printer{
		out: os.Stdout, options: output.Options{StateOptions: states},
		format: cmp.Or(f.format, cfg.Opts.GetString("output")),
	}
	if err := output.Check(cmp.Or(p.format, "nested")); err != nil {
		return nil, usageError("%w", err)
	}
	if f.stateOutput != "" && !slices.Contains(stateOutputs(), strings.TrimSuffix(strings.ToLower(f.stateOutput), "_id")) {
		return nil, usageError("--state-output takes one of %s, not '%s'",
			strings.Join(stateOutputs(), ", "), f.stateOutput)
	}
	p.options.StateOutput = cmp.Or(f.stateOutput, states.StateOutput)
	if f.stateVerbose != "" {
		p.options.StateVerbose = value.Truth(yaml.ParseArgValue(f.stateVerbose))
	}
	if f.set.Changed("out-indent") {
		p.options.Indent = &f.indent
	} else if indent, ok := cfg.Opts.Get("output_indent").(int); ok {
		p.options.Indent = &indent
	}
	wantsColor := !f.noColor && os.Getenv("NO_COLOR") == "" && cfg.Opts.Get("color") != false
	p.options.Color = f.forceColor || wantsColor && f.file == "" && isTerminal(os.Stdout)
	if f.file != "" {
		mode := os.O_TRUNC
		if f.appendToFile {
			mode = os.O_APPEND
		}
		p.out, err = os.OpenFile(f.file, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	}
	return p, err
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// print shows data with the user's outputter, or else with the one that its function prefers.
func (p *printer) print(data any, preferred string, failed bool) error {
	options := p.options
	options.Failed = failed
	text, err := output.Format(cmp.Or(p.format, preferred), data, options)
	if err == nil && text != "" {
		_, err = fmt.Fprintln(p.out, text)
	}
	return err
}

func (p *printer) isForPeople() bool {
	return slices.Contains([]string{"", "nested", "highstate", "key"}, p.format)
}

// say prints a line for people. It goes to stderr if programs are to read the results.
func (p *printer) say(format string, details ...any) {
	out := os.Stdout
	if !p.isForPeople() {
		out = os.Stderr
	}
	fmt.Fprintln(out, output.Harmless(fmt.Sprintf(format, details...)))
}

// printDocs shows functions' documentation by name, as sys.doc returns it.
func (p *printer) printDocs(docs *value.Dict) error {
	if p.format != "" {
		return p.print(docs, "", false)
	}
	for _, name := range slices.SortedFunc(slices.Values(docs.Keys()), value.CompareKeys) {
		_, err := fmt.Fprintln(p.out, output.Harmless(value.Str(name)+":\n"+value.Str(docs.Get(name))+"\n"))
		if err != nil {
			return err
		}
	}
	return nil
}
