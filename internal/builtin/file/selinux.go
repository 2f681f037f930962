package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// label is an SELinux context. The parts that a wanted one leaves empty stay as they are.
type label struct {
	SEUser  string `arg:"seuser" help:"The SELinux user."`
	SERole  string `arg:"serole" help:"The SELinux role."`
	SEType  string `arg:"setype" help:"The SELinux type."`
	SERange string `arg:"serange" help:"The SELinux range."`
}

func (l label) isZero() bool { return l == label{} }

func (l label) parts() [4]string { return [4]string{l.SEUser, l.SERole, l.SEType, l.SERange} }

func (l label) String() string {
	parts := l.parts()
	return strings.TrimSuffix(strings.Join(parts[:], ":"), ":")
}

// labelOf reads the label of what path leads to.
func labelOf(ctx context.Context, path string) (label, error) {
	printed, err := shell.Output(ctx, "stat", "--dereference", "--format=%C", "--", path)
	// A range has colons of its own, and a policy without levels has no range.
	parts := append(strings.SplitN(strings.TrimSpace(printed), ":", 4), "")
	if err != nil || len(parts) < 4 {
		return label{}, errors.Join(fmt.Errorf("%s has no SELinux label; is SELinux enabled?", path), err)
	}
	return label{parts[0], parts[1], parts[2], parts[3]}, nil
}

// changeFrom returns Salt's report of what differs, or nil.
func (l label) changeFrom(present label) *value.Dict {
	var old, updated []string
	for i, title := range []string{"User: ", "Role: ", "Type: ", "Range: "} {
		if wanted, found := l.parts()[i], present.parts()[i]; wanted != "" && wanted != found {
			old, updated = append(old, title+found), append(updated, title+wanted)
		}
	}
	if old == nil {
		return nil
	}
	return value.DictOf("Old", strings.Join(old, " "), "New", strings.Join(updated, " "))
}

// asOptions gives each part that is set its option, where the program has one.
func (l label) asOptions(options [4]string) (words []string) {
	for i, part := range l.parts() {
		if part != "" && options[i] != "" {
			words = append(words, options[i]+"="+part)
		}
	}
	return words
}

// persist adds a rule for the path to the local policy, so that a relabelling keeps the label. A rule needs a type.
func (l label) persist(ctx context.Context, path string, present label) error {
	l.SEType = cmp.Or(l.SEType, present.SEType)
	// A rule is a regular expression, and may not hold a space.
	rule := append(l.asOptions([4]string{"--seuser", "", "--type", "--range"}),
		strings.ReplaceAll(regexp.QuoteMeta(hostfs.Realpath(path)), " ", `\x20`))
	_, err := shell.Output(ctx, append([]string{"semanage", "fcontext", "--add"}, rule...)...)
	if err != nil && strings.Contains(err.Error(), "already defined") {
		_, err = shell.Output(ctx, append([]string{"semanage", "fcontext", "--modify"}, rule...)...)
	}
	return err
}

// set labels a path, and returns the label that it then has.
func (l label) set(ctx context.Context, path string, persist bool) (label, error) {
	present, err := labelOf(ctx, path)
	if err == nil && persist {
		err = l.persist(ctx, path, present)
	}
	if err == nil {
		argv := append([]string{"chcon"}, l.asOptions([4]string{"--user", "--role", "--type", "--range"})...)
		_, err = shell.Output(ctx, append(argv, "--", path)...)
	}
	if err != nil {
		return present, err
	}
	return labelOf(ctx, path)
}

// keep gives a path the label for good, unless it has it, and notes that in changes.
func (l label) keep(ctx context.Context, path string, changes *value.Dict) error {
	present, err := labelOf(ctx, path)
	change := l.changeFrom(present)
	if err != nil || change == nil {
		return err
	}
	if present, err = l.set(ctx, path, true); err != nil {
		return err
	} else if l.changeFrom(present) != nil {
		return fmt.Errorf("%s did not keep its new SELinux label, and has %s", path, present)
	}
	changes.Set("selinux", change)
	return nil
}

// planLabel adds the label to the plan for the rest of the file. It is set last, since a new file has none to compare.
func (d *destination) planLabel(step *state.Step, rest state.Plan) (state.Plan, error) {
	// The label is the system's affair, whoever the state's runas names.
	ctx := shell.WithDefaults(step.Context, "", nil)
	plan := state.Plan{Comment: "The file " + d.name + " is set to be changed", Changes: rest.Changes.Clone()}
	if d.info != nil && !hostfs.IsLink(d.info) {
		present, err := labelOf(ctx, d.path)
		if change := d.label.changeFrom(present); err != nil || change == nil && rest.Apply == nil {
			return rest, err
		} else if change != nil {
			plan.Changes.Set("selinux", change)
		} else {
			plan.Slight = rest.Slight
		}
	}
	plan.Apply = func() (outcome state.Outcome, err error) {
		outcome = done("File " + d.name + " updated")
		if rest.Apply != nil {
			if outcome, err = rest.Apply(); err != nil {
				return outcome, err
			}
		}
		if d.info, err = hostfs.Stat(d.path, false); err != nil {
			return outcome, err
		}
		return outcome, d.withAttrsLifted(func() error { return d.label.keep(ctx, d.path, outcome.Changes) })
	}
	return plan, nil
}

type setLabelCall struct {
	pathArg
	User    string `arg:"user" help:"The SELinux user."`
	Role    string `arg:"role" help:"The SELinux role."`
	Type    string `arg:"type" help:"The SELinux type."`
	Range   string `arg:"range" help:"The SELinux range."`
	Persist bool   `arg:"persist" help:"Also add a rule to the local policy, with semanage."`
}

type restoreLabelCall struct {
	pathArg
	Recursive bool `arg:"recursive" help:"Also restore everything under a directory."`
}

func labelFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name:    "file.get_selinux_context",
			Summary: "Return a path's SELinux label, or a sentence that says it has none.", Example: pathExample,
		},
			func(call *module.Call, args pathArg) (any, error) {
				if present, err := labelOf(call.Context, args.path()); err == nil {
					return present.String(), nil
				}
				return "No selinux context information is available for " + args.Path, nil
			}),
		module.Declare(decl.Doc{
			Name: "file.set_selinux_context", Summary: "Change parts of a path's SELinux label, and return the whole.",
			Example: "{path: /srv/www, type: httpd_sys_content_t}",
		},
			func(call *module.Call, args setLabelCall) (any, error) {
				wanted := label{args.User, args.Role, args.Type, args.Range}
				if wanted.isZero() {
					return false, nil
				}
				present, err := wanted.set(call.Context, args.path(), args.Persist)
				return present.String(), err
			}),
		module.Declare(decl.Doc{
			Name: "file.restorecon", Summary: "Give a path the SELinux label that the policy has for it.",
			Example: "{path: /srv/www, recursive: true}",
		},
			func(call *module.Call, args restoreLabelCall) (any, error) {
				flags := "-F"
				if args.Recursive {
					flags += "R"
				}
				_, err := shell.Output(call.Context, "restorecon", flags, "--", args.path())
				return true, err
			}),
	}
}
