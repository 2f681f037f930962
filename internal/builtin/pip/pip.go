// Package pip manages Python packages and virtual environments, through pip and virtualenv or venv.
package pip

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type placeArgs struct {
	BinEnv  string            `arg:"bin_env" alias:"pip_bin" help:"A virtual environment, or a pip or python program. The default is the interpreter that the setting python names. For Salt's bundled one that is salt-pip. The python3 of Debian 12, Ubuntu 24.04 and later refuses pip, so name another there."`
	User    string            `arg:"user" help:"The user to run pip as."`
	Cwd     string            `arg:"cwd" help:"The directory to run pip in."`
	EnvVars map[string]string `arg:"env_vars" help:"Environment variables for pip."`
	_       struct{}          `ignored:"use_vt"`
}

func (a placeArgs) program(call *module.Call) ([]string, error) {
	if a.BinEnv == "" {
		return ownPip(cmp.Or(call.Host.Opts.GetString("python"), "python3"))
	}
	path := a.BinEnv
	if hostfs.IsDir(path) {
		path = filepath.Join(path, "bin", "python")
	}
	if strings.Contains(path, "/") && !hostfs.Exists(path) {
		return nil, state.NotYet(fmt.Errorf("%s does not exist", path))
	}
	if strings.HasPrefix(filepath.Base(path), "python") {
		return []string{path, "-m", "pip"}, nil
	}
	return []string{path}, nil
}

// ownPip returns the pip of the interpreter that runs custom code. Salt's bundled one has a wrapper, which installs
// where an upgrade of Salt leaves things alone.
func ownPip(python string) ([]string, error) {
	if wrapper := filepath.Join(python, "../../salt-pip"); filepath.IsAbs(python) && hostfs.Exists(wrapper) {
		return []string{wrapper}, nil
	}
	if strings.Contains(python, "/") && !hostfs.Exists(python) {
		return nil, state.NotYet(fmt.Errorf("%s does not exist", python))
	}
	return []string{python, "-m", "pip"}, nil
}

func (a placeArgs) run(call *module.Call, env map[string]string, args ...string) (string, error) {
	program, err := a.program(call)
	if err != nil {
		return "", err
	}
	all := map[string]string{"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_NO_INPUT": "1"}
	for _, more := range []map[string]string{a.EnvVars, env} {
		for name, content := range more {
			if content != "" {
				all[name] = content
			}
		}
	}
	out, err := shell.Checked(shell.JobContext(call), shell.Command{
		Argv: slices.Concat(program, args), RunAs: a.User, Cwd: cmp.Or(a.Cwd, "/"), Env: all, KeepLocale: true,
	})
	switch complaint := fmt.Sprint(shell.RedactExit(err)); {
	case strings.Contains(complaint, "No module named pip"):
		err = state.NotYet(err)
	case strings.Contains(complaint, "externally-managed-environment"):
		err = fmt.Errorf("%s is the system's own Python, which pip may not change (PEP 668): give bin_env, or set "+
			"python to Salt's interpreter or to a virtual environment's", program[0])
	}
	return secret.HideLogins(out), err
}

type release struct {
	Name, Version string
	// Latest and Kind describe a newer version, in a list of what is out of date.
	Latest string `json:"latest_version"`
	Kind   string `json:"latest_filetype"`
}

func (r release) String() string { return r.Name + "==" + r.Version }

// inventory holds packages by their canonical names.
type inventory map[string]release

func canonical(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return strings.ContainsRune("-_.", r)
	}), "-")
}

func (a placeArgs) list(call *module.Call, options ...string) (inventory, error) {
	out, err := a.run(call, nil, append([]string{"list", "--format=json"}, options...)...)
	if err != nil {
		return nil, err
	}
	return parseList(out)
}

func parseList(out string) (inventory, error) {
	var releases []release
	if err := json.NewDecoder(strings.NewReader(out)).Decode(&releases); err != nil {
		return nil, fmt.Errorf("cannot read pip's list: %w", err)
	}
	found := inventory{}
	for _, each := range releases {
		found[canonical(each.Name)] = each
	}
	return found, nil
}

// since lists what is here and was not in an earlier inventory, as name==version.
func (i inventory) since(earlier inventory) (added []string) {
	for name, each := range i {
		if earlier[name].Version != each.Version {
			added = append(added, each.String())
		}
	}
	slices.Sort(added)
	return added
}

func (i inventory) versions(prefix string) *value.Dict {
	found := map[string]string{}
	for name, each := range i {
		if strings.HasPrefix(name, canonical(prefix)) {
			found[each.Name] = each.Version
		}
	}
	return value.From(found).(*value.Dict)
}
