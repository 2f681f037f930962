package file

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// substitution is what file.sed and file.psed share.
type substitution struct {
	pathArg
	Before value.Text `arg:"before,required" help:"The pattern."`
	After  value.Text `arg:"after,required" help:"What replaces it."`
	Limit  value.Text `arg:"limit" help:"A pattern that a line must match first."`
	backupArg
}

type escapeArg struct {
	EscapeAll bool `arg:"escape_all" help:"Take the patterns as plain text."`
}

type sedCall struct {
	substitution
	Options value.Text `arg:"options" default:"-r -e" help:"Options for sed, which the script follows."`
	Flags   value.Text `arg:"flags" default:"g" help:"Flags of the s command."`
	escapeArg
	Negate bool `arg:"negate_match" help:"Change the lines that limit does not match."`
}

type sedContainsCall struct {
	pathArg
	Text  value.Text `arg:"text,required" help:"The pattern."`
	Limit value.Text `arg:"limit" help:"A pattern that a line must match first."`
	Flags value.Text `arg:"flags" default:"g" help:"Flags of the s command."`
}

type psedCall struct {
	substitution
	Flags string `arg:"flags" default:"gMS" help:"g for every match, and the letters of Python's flags."`
	escapeArg
	ByLine bool `arg:"multi" help:"Work on each line by itself."`
}

func sedFunctions() []*module.Function {
	const example = "{path: /etc/app.conf, before: 'port .*', after: port 80}"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "file.sed", Summary: "Edit a file with the sed program. file.replace is the newer way.", Example: example,
		}, sed),
		module.Declare(decl.Doc{
			Name: "file.sed_contains", Summary: "Tell whether sed finds a pattern in a file.",
			Example: "{path: /etc/app.conf, text: '^port'}",
		}, sedContains),
		onHost("psed", "Replace a Python regular expression in a file. file.replace is the newer way.",
			example, psedCall.run),
	}
}

// quote keeps a text inside its slashes, in which a line break would begin another command.
func (a escapeArg) quote(text value.Text) string {
	var quoted strings.Builder
	for _, r := range text.S {
		if r == '\n' {
			quoted.WriteString(`\n`)
			continue
		}
		if r == '/' || a.EscapeAll && strings.ContainsRune("^.[$()|*+?{", r) {
			quoted.WriteByte('\\')
		}
		quoted.WriteRune(r)
	}
	return quoted.String()
}

func (a sedCall) run(call *module.Call, leading string) (shell.Result, error) {
	// A sed script can run commands.
	verdict := cmp.Or(shell.CheckCode("sed", a.Before), shell.CheckCode("sed", a.After),
		shell.CheckCode("sed", a.Limit), shell.CheckProgram(a.Flags))
	if err := shell.Enforce(call, verdict); err != nil {
		return shell.Result{}, err
	}
	options, err := shell.SplitOptions(call, "sed", a.Options)
	if err != nil {
		return shell.Result{}, err
	}
	script := fmt.Sprintf("s/%s/%s/%s", a.quote(a.Before), a.quote(a.After), a.Flags.S)
	if a.Negate {
		script = "!" + script
	}
	if a.Limit.S != "" {
		script = "/" + a.quote(a.Limit) + "/ " + script
	}
	return shell.Run(shell.JobContext(call), shell.Command{
		Argv: append(append([]string{"sed", leading}, options...), script, "--", a.path()),
	})
}

func sed(call *module.Call, args sedCall) (any, error) {
	if !hostfs.Exists(args.path()) {
		return false, nil
	}
	inPlace := "-i"
	if value.Truth(args.Backup) {
		inPlace += value.Str(args.Backup)
	}
	result, err := args.run(call, inPlace)
	call.SetRetcode(result.Code)
	return commandResult(result), err
}

func sedContains(call *module.Call, args sedContainsCall) (any, error) {
	if !hostfs.Exists(args.path()) {
		return false, nil
	}
	result, err := sedCall{
		substitution: substitution{pathArg: args.pathArg, Before: args.Text, After: value.Text{S: "$"}, Limit: args.Limit},
		Options:      value.Text{S: "-r -e"}, Flags: args.Flags.Derive("p" + args.Flags.S),
	}.run(call, "-n")
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("sed exited with %d: %s", result.Code, strings.TrimSpace(result.Stderr))
	}
	return result.Stdout != "", err
}

func (a psedCall) run() (any, error) {
	inline, count := strings.ToLower(strings.NewReplacer("g", "", "L", "").Replace(a.Flags)), 1
	if strings.Contains(a.Flags, "g") {
		count = 0
	}
	if inline != "" {
		inline = "(?" + inline + ")"
	}
	pattern, err := pyre.Compile(inline+a.quote(a.Before), 0)
	if err != nil {
		return nil, err
	}
	limit, err := pyre.Compile(a.quote(a.Limit), 0)
	if err != nil {
		return nil, err
	}
	edited, err := editText(openText, a.Path, func(text string) (string, error) {
		pieces := []string{text}
		if a.ByLine || a.Limit.S != "" {
			pieces = slices.Collect(strings.Lines(text))
		}
		for i, piece := range pieces {
			match, err := limit.Search(piece)
			if err == nil && match != nil {
				pieces[i], _, err = pattern.Sub(a.After.S, piece, count)
			}
			if err != nil {
				return "", err
			}
		}
		return strings.Join(pieces, ""), nil
	})
	if err != nil {
		return nil, err
	}
	return nil, edited.save(a.Backup)
}
