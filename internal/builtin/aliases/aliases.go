// Package aliases covers the mail aliases in /etc/aliases.
package aliases

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// An entry is an alias with its indented further lines, or any other line, which has no name.
type entry struct{ name, target, text string }

func pathFor(call *module.Call) string {
	return cmp.Or(call.Opts().GetString("aliases.file"), "/etc/aliases")
}

func read(call *module.Call) (entries []entry, _ error) {
	content, err := os.ReadFile(pathFor(call))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		setting, _, _ := strings.Cut(" "+line, " #")
		name, target, isAlias := strings.Cut(setting, ":")
		if last := len(entries) - 1; last >= 0 && entries[last].name != "" && strings.ContainsAny(line[:1], " \t") {
			entries[last].target = strings.TrimSpace(entries[last].target + " " + strings.TrimSpace(setting))
			entries[last].text += line
		} else if isAlias {
			entries = append(entries, entry{strings.TrimSpace(name), strings.TrimSpace(target), line})
		} else {
			entries = append(entries, entry{text: line})
		}
	}
	return entries, err
}

type named struct {
	Name string `arg:"name,required" alias:"alias" help:"The alias."`
}

func (n named) is(e entry) bool { return e.name != "" && e.name == n.Name }

func (n named) target(call *module.Call) (string, error) {
	entries, err := read(call)
	if i := slices.IndexFunc(entries, n.is); i >= 0 {
		return entries[i].target, err
	}
	return "", err
}

// set removes the alias if the target is empty.
func (n named) set(call *module.Call, target string) error {
	entries, err := read(call)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(entries, n.is)
	if index < 0 {
		index = len(entries)
	}
	entries = slices.DeleteFunc(entries, n.is)
	if target != "" {
		entries = slices.Insert(entries, index, entry{text: n.Name + ": " + target + "\n"})
	}
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.text)
	}
	if err = hostfs.Rewrite(pathFor(call), text.String()); err == nil && shell.Which("newaliases") != "" {
		_, err = shell.Output(call.Context, "newaliases")
	}
	return err
}

type targetArgs struct {
	named
	Targets []string `arg:"target,required" help:"Where its mail goes: one address or a list."`
}

func (a targetArgs) joined() (string, error) {
	target := strings.TrimSpace(strings.Join(a.Targets, ", "))
	if a.Name == "" || target == "" || strings.ContainsAny(a.Name, ":# \t\r\n") || strings.ContainsAny(target, "\r\n") {
		return "", fmt.Errorf("the alias %s must be one word, and its target one line", value.Repr(a.Name))
	}
	return target, nil
}

func (a targetArgs) has(call *module.Call) (bool, error) {
	wanted, err := a.joined()
	current, readErr := a.target(call)
	return current == wanted, cmp.Or(err, readErr)
}

func (a targetArgs) write(call *module.Call) error {
	target, err := a.joined()
	if err != nil {
		return err
	}
	return a.set(call, target)
}

const example = "{name: root, target: ops@example.com}"

// Functions returns the aliases functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "aliases.list_aliases", Summary: "Return every mail alias and its target."},
			func(call *module.Call, _ module.NoArgs) (any, error) {
				entries, err := read(call)
				targets := value.NewDict()
				for _, e := range entries {
					targets.Set(e.name, e.target)
				}
				targets.Delete("")
				return targets, err
			}),
		module.Declare(decl.Doc{
			Name: "aliases.get_target", Summary: "Return an alias's target, or empty text.", Example: "{name: root}",
		},
			func(call *module.Call, args named) (any, error) { return args.target(call) }),
		module.Declare(decl.Doc{
			Name: "aliases.has_target", Summary: "Tell whether an alias has this target.", Example: example,
		},
			func(call *module.Call, args targetArgs) (any, error) { return args.has(call) }),
		module.Declare(decl.Doc{Name: "aliases.set_target", Summary: "Set an alias.", Example: example},
			func(call *module.Call, args targetArgs) (any, error) { return true, args.write(call) }),
		module.Declare(decl.Doc{Name: "aliases.rm_alias", Summary: "Remove an alias.", Example: "{name: root}"},
			func(call *module.Call, args named) (any, error) { return true, args.set(call, "") }),
	}
}

// States returns the alias states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "alias.present", Summary: "Set a mail alias, and run newaliases if there is one.", Example: example,
		}, func(step *state.Step, args targetArgs) (state.Plan, error) {
			has, err := args.has(step.Call)
			if has {
				return state.Plan{Comment: fmt.Sprintf("Alias %s already present", args.Name)}, err
			}
			route := args.Name + " -> " + strings.Join(args.Targets, ", ")
			return args.plan("Alias "+route+" is set to be added", "Set email alias "+route,
				func() error { return args.write(step.Call) }), err
		}),
		state.Declare(decl.Doc{Name: "alias.absent", Summary: "Remove a mail alias.", Example: "{name: root}"},
			func(step *state.Step, args named) (state.Plan, error) {
				target, err := args.target(step.Call)
				if target == "" {
					return state.Plan{Comment: fmt.Sprintf("Alias %s already absent", args.Name)}, err
				}
				return args.plan("Alias "+args.Name+" is set to be removed", "Removed alias "+args.Name,
					func() error { return args.set(step.Call, "") }), err
			}),
	}
}

func (n named) plan(predicted, done string, change func() error) state.Plan {
	return state.Plan{Comment: predicted, Apply: func() (state.Outcome, error) {
		if err := change(); err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: done, Changes: value.DictOf("alias", n.Name)}, nil
	}}
}
