package file

import (
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

const pathExample = "{path: /etc/app.conf}"

type pathArg struct {
	Path string `arg:"path,required" help:"The path."`
}

func (a pathArg) path() string { return hostfs.ExpandUser(a.Path) }

// onHost declares a function that needs nothing from its call.
func onHost[A any](name, summary, example string, run func(args A) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: "file." + name, Summary: summary, Example: example},
		func(_ *module.Call, args A) (any, error) { return run(args) })
}

// onPath declares a function of one path.
func onPath(name, summary string, run func(path string) (any, error)) *module.Function {
	return onHost(name, summary, pathExample, func(args pathArg) (any, error) { return run(args.path()) })
}

type pathTextArg struct {
	Path value.Text `arg:"path,required" help:"The path."`
}

// onPathText declares a function that only reshapes a path. Event text in it stays marked.
func onPathText(name, summary string, reshape func(path string) string) *module.Function {
	return onHost(name, summary, pathExample, func(args pathTextArg) (any, error) {
		return args.Path.Derive(reshape(args.Path.S)).Value(), nil
	})
}

type joinArgs struct {
	Parts []any `arg:"args,rest" help:"The parts. An absolute one discards those before it."`
}

func pathFunctions() []*module.Function {
	return []*module.Function{
		onPathText("basename", "Return what follows a path's last slash.", func(path string) string {
			return path[strings.LastIndexByte(path, '/')+1:]
		}),
		onPathText("dirname", "Return what precedes a path's last slash.", dirname),
		onPathText("normpath", "Return a path without doubled slashes and dot parts.", filepath.Clean),
		onHost("pardir", "Return the name of a parent directory.", "", func(module.NoArgs) (any, error) {
			return "..", nil
		}),
		onHost("join", "Join the parts of a path.", "", func(args joinArgs) (any, error) { return join(args.Parts), nil }),
	}
}

func dirname(path string) string {
	head := path[:strings.LastIndexByte(path, '/')+1]
	if trimmed := strings.TrimRight(head, "/"); trimmed != "" {
		return trimmed
	}
	return head
}

func join(parts []any) any {
	var joined value.Builder
	for _, part := range parts {
		text := value.StrText(part)
		if strings.HasPrefix(text.S, "/") {
			joined = value.Builder{}
		} else if joined.Len() > 0 && !strings.HasSuffix(joined.Text().S, "/") {
			joined.Add("/")
		}
		joined.AddText(text)
	}
	return joined.Text().Value()
}
