package pip

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

const (
	findSitePackages = `import sysconfig; print(sysconfig.get_path('purelib'))`

	// Python before 3.8 has no importlib.metadata, and newer environments have no pkg_resources.
	findDistribution = `import sys
if sys.version_info < (3, 8):
    import pkg_resources; print(pkg_resources.get_distribution(sys.argv[1]).location)
else:
    import importlib.metadata; print(importlib.metadata.distribution(sys.argv[1]).locate_file(''))`

	findPackage = `import importlib, os, sys
found = importlib.import_module(sys.argv[1])
print(list(found.__path__)[0] if hasattr(found, '__path__') else os.path.dirname(found.__file__))`
)

type venvArg struct {
	Path string `arg:"venv,required" help:"The environment's directory."`
}

// ask returns the last line that a script prints, since an import may print too.
func (v venvArg) ask(call *module.Call, script string, arguments ...string) (string, error) {
	out, err := shell.Output(call.Context,
		append([]string{filepath.Join(v.Path, "bin", "python"), "-I", "-c", script}, arguments...)...)
	out = strings.TrimSpace(out)
	return out[strings.LastIndex(out, "\n")+1:], err
}

type resourceArgs struct {
	venvArg
	Package  string `arg:"package,required" help:"The package, as it is imported."`
	Resource string `arg:"resource,required" help:"The file's path within it."`
}

func (a resourceArgs) path(call *module.Call) (string, error) {
	folder, err := a.ask(call, findPackage, a.Package)
	return filepath.Join(folder, a.Resource), err
}

func contentFunctions() []*module.Function {
	const resource = "{venv: /srv/app/venv, package: app, resource: data/schema.sql}"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "virtualenv.get_site_packages", Summary: "Return the directory of a virtual environment's packages.",
			Example: "{venv: /srv/app/venv}",
		},
			func(call *module.Call, args venvArg) (any, error) { return args.ask(call, findSitePackages) }),
		module.Declare(decl.Doc{
			Name:    "virtualenv.get_distribution_path",
			Summary: "Return the directory that a distribution is installed in.",
			Example: "{venv: /srv/app/venv, distribution: django}",
		},
			func(call *module.Call, args struct {
				venvArg
				Name string `arg:"distribution,required" help:"Its name, as pip knows it."`
			}) (any, error) {
				return args.ask(call, findDistribution, args.Name)
			}),
		module.Declare(decl.Doc{
			Name: "virtualenv.get_resource_path", Summary: "Return the path of a file of an installed package.",
			Example: resource,
		},
			func(call *module.Call, args resourceArgs) (any, error) { return args.path(call) }),
		module.Declare(decl.Doc{
			Name: "virtualenv.get_resource_content", Summary: "Return the text of a file of an installed package.",
			Example: resource,
		},
			func(call *module.Call, args resourceArgs) (any, error) {
				path, err := args.path(call)
				if err != nil {
					return nil, err
				}
				content, err := os.ReadFile(path)
				return string(content), err
			}),
	}
}
