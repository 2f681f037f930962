package pip

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type createArgs struct {
	VenvBin    string   `arg:"venv_bin" help:"The virtualenv program, or venv. The default is the setting of this name, virtualenv if it is installed, or else venv."`
	SystemSite bool     `arg:"system_site_packages" help:"Let it see the system's packages."`
	Clear      bool     `arg:"clear" help:"Empty it and start again."`
	Python     string   `arg:"python" help:"The interpreter to use."`
	Prompt     string   `arg:"prompt" help:"Its name in a shell's prompt."`
	SearchDirs words    `arg:"extra_search_dir,keyword" help:"virtualenv: directories that hold the wheels of pip and setuptools."`
	NoFetch    bool     `arg:"never_download,keyword" help:"virtualenv: do not download newer ones."`
	Symlinks   bool     `arg:"symlinks,keyword" help:"Link to the interpreter, and do not copy it."`
	_          struct{} `ignored:"distribute,pip"`

	upgrade bool
}

// maker returns the start of the command, with the options that only one of the two programs has.
func (a createArgs) maker(call *module.Call) ([]string, error) {
	program := cmp.Or(a.VenvBin, call.Opts().GetString("venv_bin"), shell.Which("virtualenv"))
	if program == "" || program == "venv" || program == "pyvenv" {
		if len(a.SearchDirs) > 0 {
			return nil, errors.New("extra_search_dir needs the virtualenv program: venv has no such option")
		}
		argv := []string{cmp.Or(a.Python, "python3"), "-m", "venv"}
		if a.upgrade {
			argv = append(argv, "--upgrade")
		}
		return argv, nil
	} else if a.upgrade {
		// virtualenv would read --upgrade as --upgrade-embed-wheels, and succeed without a look at the environment.
		return nil, errors.New("upgrade needs venv: give venv_bin=venv")
	}
	argv := []string{program}
	if a.Python != "" {
		argv = append(argv, "--python="+a.Python)
	}
	for _, dir := range a.SearchDirs {
		argv = append(argv, "--extra-search-dir="+dir)
	}
	if a.NoFetch {
		argv = append(argv, "--never-download")
	}
	return argv, nil
}

func (a createArgs) create(call *module.Call, path, user string) (string, error) {
	if !filepath.IsAbs(path) || a.Clear && hostfs.Exists(path) && !hostfs.Exists(filepath.Join(path, "bin", "activate")) {
		return "", fmt.Errorf("%s must be an absolute path, and to be cleared, a virtual environment", path)
	}
	argv, err := a.maker(call)
	if err != nil {
		return "", err
	}
	if a.Symlinks {
		argv = append(argv, "--symlinks")
	}
	if a.SystemSite {
		argv = append(argv, "--system-site-packages")
	}
	if a.Clear {
		argv = append(argv, "--clear")
	}
	if a.Prompt != "" {
		argv = append(argv, "--prompt="+a.Prompt)
	}
	return shell.Checked(shell.JobContext(call), shell.Command{
		Argv: append(argv, path), RunAs: user, Cwd: "/", KeepLocale: true,
	})
}

type virtualenvArgs struct {
	Name string   `arg:"name,required" help:"The environment's directory."`
	Pkgs []string `arg:"pip_pkgs" help:"Packages to install in it."`
	createArgs
	sourceArgs
	User    string            `arg:"user" help:"The user who makes and owns it."`
	Cwd     string            `arg:"cwd" help:"The directory to run pip in."`
	EnvVars map[string]string `arg:"env_vars" help:"Environment variables for pip."`
}

func planVirtualenv(step *state.Step, args virtualenvArgs) (state.Plan, error) {
	args.Saltenv = step.Env
	pip := installArgs{
		Pkgs: args.Pkgs, sourceArgs: args.sourceArgs, placeArgs: placeArgs{
			BinEnv: args.Name, User: args.User, Cwd: args.Cwd, EnvVars: args.EnvVars,
		},
	}
	// The script comes last, so a creation that failed half-way is tried again.
	exists := hostfs.Exists(filepath.Join(args.Name, "bin", "activate")) &&
		hostfs.Exists(filepath.Join(args.Name, "bin", "python"))
	if !exists || args.Clear {
		return state.Plan{
			Comment: "Virtualenv " + args.Name + " is set to be created", Apply: func() (state.Outcome, error) {
				return args.build(step.Call, pip)
			},
		}, nil
	}
	fill, err := planContents(step.Call, pip)
	if fill == nil {
		return state.Plan{Comment: "virtualenv exists"}, err
	}
	comment := "Packages are set to be installed in " + args.Name
	return state.Plan{Comment: comment, Blind: pip.isOnlyForced(step.Call), Apply: func() (state.Outcome, error) {
		outcome := state.Outcome{Comment: "virtualenv exists", Changes: value.NewDict()}
		return outcome, fill(outcome.Changes)
	}}, nil
}

func (a virtualenvArgs) pythonVersion(call *module.Call) (string, error) {
	version, err := shell.Checked(call.Context, shell.Command{
		Argv: []string{filepath.Join(a.Name, "bin", "python"), "-V"}, RunAs: a.User, Cwd: "/", MergeStderr: true,
	})
	return strings.TrimSpace(version), err
}

func (a virtualenvArgs) build(call *module.Call, pip installArgs) (state.Outcome, error) {
	outcome := state.Outcome{Comment: "Created new virtualenv", Changes: value.NewDict()}
	if old, err := a.pythonVersion(call); err == nil && a.Clear {
		// An environment whose pip is broken is one to clear all the same.
		had, _ := pip.list(call)
		outcome = state.Outcome{
			Comment: "Cleared existing virtualenv", Changes: value.DictOf("cleared_packages", had.since(nil), "old", old),
		}
	}
	if _, err := a.create(call, a.Name, a.User); err != nil {
		return state.Outcome{}, err
	}
	version, versionErr := a.pythonVersion(call)
	outcome.Changes.Set("new", version)
	fill, err := planContents(call, pip)
	if fill != nil {
		err = fill(outcome.Changes)
	}
	return outcome, cmp.Or(versionErr, err)
}

// planContents returns what installs the packages and notes the changes, or nil if there is nothing to do.
func planContents(call *module.Call, pip installArgs) (func(changes *value.Dict) error, error) {
	if len(pip.Pkgs)+len(pip.Requirements) == 0 {
		return nil, nil
	}
	before, err := pip.installed(call)
	if err != nil {
		return nil, err
	}
	packages, needed, err := pip.pending(call, before)
	if !needed {
		return nil, err
	}
	return func(changes *value.Dict) error {
		_, installErr := pip.install(call, packages)
		after, err := pip.installed(call)
		if added, gone := after.since(before), before.since(after); err == nil && len(added)+len(gone) > 0 {
			changes.Set("packages", value.DictOf("new", listOrBlank(added), "old", listOrBlank(gone)))
		}
		return cmp.Or(installErr, err)
	}, nil
}

func listOrBlank(items []string) any {
	if len(items) == 0 {
		return ""
	}
	return items
}
