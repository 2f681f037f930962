// Package sysctl reads and sets Linux kernel parameters, through /proc/sys.
package sysctl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type nameArg struct {
	Name string `arg:"name,required" help:"The parameter, such as vm.swappiness."`
}

type assignArgs struct {
	nameArg
	Value any `arg:"value,required" help:"Its value."`
}

type persistArgs struct {
	assignArgs
	Config string `arg:"config" help:"The file that sets it at boot: /etc/sysctl.d/99-salt.conf under systemd, and else /etc/sysctl.conf."`
}

// States returns the sysctl states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "sysctl.present", Summary: "Set a kernel parameter, now and at boot. What the kernel refuses is " +
				"not kept for the next boot.", Example: example,
		},
			state.Patient(func(_ *state.Step, args persistArgs) (state.Plan, error) { return args.plan() })),
	}
}

const example = "{name: vm.swappiness, value: 10}"

// Functions returns the sysctl functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "sysctl.get", Summary: "Return a kernel parameter.", Example: "{name: vm.swappiness}",
		},
			func(_ *module.Call, args nameArg) (any, error) { return args.get() }),
		module.Declare(decl.Doc{
			Name: "sysctl.assign", Summary: "Set a kernel parameter until the next boot.", Example: example,
		},
			func(_ *module.Call, args assignArgs) (any, error) {
				return value.DictOf(args.Name, args.text()), args.assign()
			}),
		module.Declare(decl.Doc{
			Name: "sysctl.persist", Summary: "Set a kernel parameter, now and at boot.", Example: example,
		},
			func(_ *module.Call, args persistArgs) (any, error) {
				plan, err := args.plan()
				if plan.Apply == nil {
					return "Already set", err
				}
				_, err = plan.Apply()
				return "Updated", err
			}),
		module.Declare(decl.Doc{
			Name: "sysctl.show", Summary: "Return every kernel parameter, or those that a file sets.",
		}, show),
		module.Declare(decl.Doc{
			Name: "sysctl.default_config", Summary: "Return the file in which parameters are kept by default.",
		},
			func(*module.Call, module.NoArgs) (any, error) { return defaultConfig(), nil }),
	}
}

func defaultConfig() string {
	if hostfs.IsDir("/run/systemd/system") {
		return "/etc/sysctl.d/99-salt.conf"
	}
	return "/etc/sysctl.conf"
}

// relativePath follows sysctl.d(5): if the first separator is a dot, dots and slashes change places.
func relativePath(name string) string {
	if i := strings.IndexAny(name, "./"); i >= 0 && name[i] == '.' {
		return swapSeparators(name)
	}
	return name
}

func (a nameArg) path() (string, error) {
	relative := relativePath(a.Name)
	if !filepath.IsLocal(relative) || strings.ContainsAny(relative, "=\r\n") {
		return "", fmt.Errorf("%q is not the name of a kernel parameter", a.Name)
	}
	path := filepath.Join("/proc/sys", relative)
	if !hostfs.IsFile(path) {
		// A kernel module may bring it.
		return "", state.NotYet(fmt.Errorf("sysctl %s does not exist", a.Name))
	}
	return path, nil
}

func (a nameArg) get() (string, error) {
	path, err := a.path()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(path)
	return strings.TrimSpace(string(content)), err
}

func normal(text string) string { return strings.Join(strings.Fields(text), " ") }

func (a assignArgs) text() string { return normal(value.Str(a.Value)) }

func (a assignArgs) assign() error {
	path, err := a.path()
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(a.text()+"\n"), 0)
}

func (a persistArgs) plan() (state.Plan, error) {
	if a.Config == "" {
		a.Config = defaultConfig()
	}
	current, err := a.get()
	writeOnly := errors.Is(err, fs.ErrPermission)
	if writeOnly {
		current = a.text() // Some can only be written, so the file alone says whether they were.
	} else if err != nil {
		return state.Plan{}, err
	}
	lines, err := hostfs.ReadLines(a.Config)
	edited, setting := a.edit(lines), a.Name+" = "+a.text()
	saved := slices.Equal(lines, edited)
	if err != nil || saved && normal(current) == a.text() {
		return state.Plan{Comment: "Sysctl value " + setting + " is already set"}, err
	}
	return state.Will("Sysctl option "+a.Name+" would be changed to "+a.text(), "Updated sysctl value "+setting,
		value.DictOf(a.Name, a.Value), func() error {
			// The kernel goes first, so that a value it refuses is not kept for the next boot.
			if normal(current) != a.text() || writeOnly {
				if err := a.assign(); err != nil {
					return fmt.Errorf("failed to set %s: %w", setting, err)
				}
			}
			if saved {
				return nil
			}
			return hostfs.WriteLines(a.Config, edited)
		}), nil
}

// edit corrects every line that sets the parameter, since the last one wins, or else adds one.
func (a persistArgs) edit(lines []string) []string {
	edited, found, wanted := slices.Clone(lines), false, a.Name+" = "+a.text()
	for i, line := range lines {
		name, content, ok := strings.Cut(line, "=")
		if ok && relativePath(strings.TrimSpace(name)) == relativePath(a.Name) {
			found = true
			if normal(content) != a.text() {
				edited[i] = wanted
			}
		}
	}
	if !found {
		edited = append(edited, wanted)
	}
	return edited
}
