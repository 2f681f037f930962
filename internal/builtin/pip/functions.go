package pip

import (
	"errors"
	"regexp"
	"strings"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/value"
)

// Functions returns the pip and virtualenv functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "pip.install", Summary: "Install Python packages.", Example: "{pkgs: [django]}"}, func(call *module.Call, args installArgs) (any, error) {
			args.Pkgs = splitNames(args.Pkgs)
			packages, err := parseAll(args.Pkgs)
			if err != nil {
				return nil, err
			}
			return ran(args.install(call, packages))
		}),
		module.Declare(decl.Doc{Name: "pip.uninstall", Summary: "Uninstall Python packages.", Example: "{pkgs: [django]}"}, func(call *module.Call, args struct {
			Pkgs []string `arg:"pkgs,required" help:"The packages."`
			placeArgs
		}) (any, error) {
			return ran(args.run(call, nil, append([]string{"uninstall", "--yes", "--"}, splitNames(args.Pkgs)...)...))
		}),
		module.Declare(decl.Doc{Name: "pip.list", Summary: "Return the installed packages' versions."}, func(call *module.Call, args struct {
			Prefix string `arg:"prefix" help:"Only the packages whose names start so."`
			placeArgs
		}) (any, error) {
			installed, err := args.list(call)
			return installed.versions(args.Prefix), err
		}),
		module.Declare(decl.Doc{Name: "pip.is_installed", Summary: "Tell whether a package is installed.", Example: "{pkgname: django}"}, func(call *module.Call, args struct {
			Name string `arg:"pkgname,required" help:"The package."`
			placeArgs
		}) (any, error) {
			installed, err := args.list(call)
			return installed[canonical(args.Name)].Name != "", err
		}),
		module.Declare(decl.Doc{Name: "pip.freeze", Summary: "List the installed packages as requirements."}, func(call *module.Call, args placeArgs) (any, error) {
			out, err := args.run(call, nil, "freeze", "--all")
			return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
		}),
		module.Declare(decl.Doc{Name: "pip.version", Summary: "Return pip's version."}, func(call *module.Call, args placeArgs) (any, error) {
			out, err := args.run(call, nil, "--version")
			if words := strings.Fields(out); len(words) > 1 {
				return words[1], err
			}
			return nil, errors.Join(errors.New("pip gave no version"), err)
		}),
		module.Declare(decl.Doc{Name: "virtualenv.create", Summary: "Make a Python virtual environment.", Example: "{path: /srv/app/venv}"}, func(call *module.Call, args struct {
			Path string `arg:"path,required" help:"Its directory."`
			createArgs
			User string `arg:"user" help:"The user who makes and owns it."`
		}) (any, error) {
			return ran(args.create(call, args.Path, args.User))
		}),
	}
}

func ran(out string, err error) (any, error) {
	return value.DictOf("retcode", 0, "stdout", strings.TrimSpace(out), "stderr", ""), err
}

// splitNames divides one text at the commas between packages, and leaves those between specifiers or extras.
func splitNames(given []string) []string {
	if len(given) != 1 || strings.Contains(given[0], "[") {
		return given
	}
	return strings.Split(regexp.MustCompile(`,\s*(\w)`).ReplaceAllString(given[0], "\x00$1"), "\x00")
}
