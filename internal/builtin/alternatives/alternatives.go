// Package alternatives covers the links that choose between programs with one purpose.
package alternatives

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type named struct {
	Name string `arg:"name,required" help:"The alternative."`
}

type choice struct {
	named
	Path string `arg:"path,required" help:"The program."`
}

type registration struct {
	named
	Link     string `arg:"link,required" help:"The link by which it is run."`
	Path     string `arg:"path,required" help:"The program."`
	Priority int    `arg:"priority,required" help:"In auto mode the highest wins."`
}

func (n named) check() error {
	if n.Name != filepath.Base(n.Name) || !filepath.IsLocal(n.Name) || strings.HasPrefix(n.Name, "-") {
		return fmt.Errorf("'%s' is not the name of an alternative", n.Name)
	}
	return nil
}

// run calls the tool, which Red Hat has under Debian's name too. It takes a fixed number of words after each option.
func (n named) run(ctx context.Context, arguments ...string) (string, error) {
	if err := n.check(); err != nil {
		return "", err
	}
	printed, err := shell.Output(ctx, append([]string{"update-alternatives"}, arguments...)...)
	return strings.TrimSpace(printed), err
}

func (r registration) install(ctx context.Context) (string, error) {
	return r.run(ctx, "--install", r.Link, r.Name, r.Path, strconv.Itoa(r.Priority))
}

// current is empty if there is no such alternative.
func (n named) current() (string, error) {
	if err := n.check(); err != nil {
		return "", err
	}
	path, err := os.Readlink(filepath.Join("/etc/alternatives", n.Name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return path, err
}

// link reads the tool's own record, whose second line it is on every system.
func (n named) link() (any, error) {
	if err := n.check(); err != nil {
		return nil, err
	}
	for _, folder := range []string{"/var/lib/dpkg/alternatives", "/var/lib/alternatives", "/var/lib/rpm/alternatives"} {
		record, err := os.ReadFile(filepath.Join(folder, n.Name))
		if lines := strings.Split(string(record), "\n"); len(lines) > 1 {
			return lines[1], nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return false, nil
}

type group struct {
	current    string
	auto       bool
	priorities map[string]int
}

func (n named) inspect(ctx context.Context) (group, error) {
	current, err := n.current()
	if current == "" {
		return group{}, err
	}
	display, err := n.run(ctx, "--display", n.Name)
	found := parseDisplay(display)
	found.current = current
	return found, err
}

func parseDisplay(display string) group {
	heading, _, _ := strings.Cut(display, "\n")
	found := group{
		auto:       strings.HasSuffix(heading, "auto mode") || strings.HasSuffix(heading, "is auto."),
		priorities: map[string]int{},
	}
	for line := range strings.Lines(display) {
		if path, rest, ok := strings.Cut(strings.TrimRight(line, "\n"), " - "); ok && filepath.IsAbs(path) {
			found.priorities[path], _ = strconv.Atoi(rest[strings.LastIndex(rest, " ")+1:])
		}
	}
	return found
}

func (g group) has(path string) bool {
	_, registered := g.priorities[path]
	return registered
}

const (
	nameExample         = "{name: editor}"
	choiceExample       = "{name: editor, path: /usr/bin/vim}"
	registrationExample = "{name: editor, link: /usr/bin/editor, path: /usr/bin/vim, priority: 50}"
)

func doc(name, summary, example string) decl.Doc {
	return decl.Doc{Name: "alternatives." + name, Summary: summary, Example: example}
}

// Functions returns the alternatives functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(doc("show_current", "Return the path that an alternative points to, or False.", nameExample),
			func(_ *module.Call, args named) (any, error) {
				path, err := args.current()
				if path == "" {
					return false, err
				}
				return path, err
			}),
		module.Declare(doc("show_link", "Return the link by which an alternative is run, or False.", nameExample),
			func(_ *module.Call, args named) (any, error) {
				return args.link()
			}),
		module.Declare(doc("display", "Describe an alternative and its choices.", nameExample),
			func(call *module.Call, args named) (any, error) {
				return args.run(call.Context, "--display", args.Name)
			}),
		module.Declare(doc("check_exists", "Tell whether a program is among an alternative's choices.", choiceExample),
			func(call *module.Call, args choice) (any, error) {
				found, err := args.inspect(call.Context)
				return found.has(args.Path), err
			}),
		module.Declare(doc("check_installed", "Tell whether an alternative points to a program.", choiceExample),
			func(_ *module.Call, args choice) (any, error) {
				path, err := args.current()
				return path == args.Path, err
			}),
		module.Declare(doc("install", "Add a program to an alternative's choices.", registrationExample),
			func(call *module.Call, args registration) (any, error) {
				return args.install(call.Context)
			}),
		module.Declare(doc("remove", "Take a program out of an alternative's choices.", choiceExample),
			func(call *module.Call, args choice) (any, error) {
				return args.run(call.Context, "--remove", args.Name, args.Path)
			}),
		module.Declare(doc("set", "Point an alternative to one of its choices.", choiceExample),
			func(call *module.Call, args choice) (any, error) {
				return args.run(call.Context, "--set", args.Name, args.Path)
			}),
		module.Declare(doc("auto", "Let priority choose an alternative's program.", nameExample),
			func(call *module.Call, args named) (any, error) {
				return args.run(call.Context, "--auto", args.Name)
			}),
	}
}
