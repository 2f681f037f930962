package check

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/python"
	"github.com/brine-sh/brine/internal/lang/module"
)

// interpreter is the Python that the config names. It is told of none of the users' folders, so it runs none of
// their code.
type interpreter struct {
	*python.Bridge
	call *module.Call
	name string
	// has holds what has been asked of it, by kind and name.
	has map[[2]string]bool
}

func openInterpreter(ctx context.Context, configs []*config.Config) (*interpreter, error) {
	name := "python3"
	for _, cfg := range configs {
		if given := cfg.Opts.GetString("python"); cfg.IsSet("python") && given != "" {
			name = given
		}
	}
	root, err := os.MkdirTemp("", "brine-check")
	if err != nil {
		return nil, err
	}
	quiet := slog.New(slog.DiscardHandler)
	cfg, err := config.FromDict(config.Agent, root, value.DictOf("id", "check", "root_dir", root, "python", name))
	if err != nil {
		return nil, err
	}
	own, err := host.Local(cfg, builtin.Functions(), quiet)
	if err != nil {
		return nil, err
	}
	call := module.NewCall(ctx, own, module.Job{}).WithGrains(value.NewDict()).WithPillar(value.NewDict())
	return &interpreter{Bridge: own.Custom.(*python.Bridge), call: call, name: name, has: map[[2]string]bool{}}, nil
}

func (i *interpreter) close() {
	i.Close()
	_ = os.RemoveAll(i.call.Host.ConfigDir)
}

// isInPython tells whether the users' own code, an installed extension or Salt's package has a function of a kind.
func (s *Subject) isInPython(kind, name string) bool {
	if s.isCustom("_"+kind, name) {
		return true
	}
	key := [2]string{kind, name}
	if _, asked := s.python.has[key]; !asked {
		s.python.has[key] = s.python.InstalledPackage(s.python.call, kind, name) != ""
	}
	return s.python.has[key]
}

// advice says which package has a name that is missing, or else passes on a likelier name.
func (s *Subject) advice(kind, name string, missing error) string {
	if packages := python.PackagesFor(kind, name); len(packages) > 0 {
		return fmt.Sprintf("; install the Python package %s for %s", strings.Join(packages, " or "), s.python.name)
	}
	return hintOf(missing)
}

//go:embed try_imports.py
var tryImports string

// checkImports finds the users' Python files that will not load. It compiles each, and runs only its imports.
func checkImports(s *Subject, report reporter) {
	if len(s.code) == 0 {
		return
	}
	faults, err := s.python.tryImports(s.code, s.ownModules())
	if err != nil {
		report(Place{s.code[0], 1}, "the Python files cannot be checked with %s: %v", s.python.name, err)
	}
	for _, fault := range faults {
		report.fault(Place{s.code[0], 1}, fault)
	}
}

// ownModules returns the names by which the users' files may import each other: their own, and their folders'.
func (s *Subject) ownModules() (names []string) {
	for _, path := range s.code {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".py"), filepath.Base(filepath.Dir(path)))
	}
	return names
}

// tryImports has the script load as a custom module does, so that it sees the same package salt.
func (i *interpreter) tryImports(paths, own []string) ([]string, error) {
	dir := i.call.Host.ConfigDir
	request, err := value.ToJSON(value.DictOf("paths", value.From(paths), "own", value.From(own)), value.JSONOptions{})
	err = errors.Join(err, os.WriteFile(dir+"/request.json", request, 0o600),
		os.WriteFile(dir+"/try_imports.py", []byte(tryImports), 0o600))
	if err == nil {
		err = i.CheckImport(i.call, "modules", dir+"/try_imports.py")
	}
	if err != nil {
		return nil, err
	}
	faults, err := os.ReadFile(dir + "/faults")
	return strings.FieldsFunc(string(faults), func(r rune) bool { return r == '\n' }), err
}
