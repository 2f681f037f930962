package git

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type initArgs struct {
	Template       string `arg:"template" help:"A template directory."`
	SeparateGitDir string `arg:"separate_git_dir" help:"Where to keep the repository, apart from its working tree."`
	Shared         any    `arg:"shared" help:"Who may push: a value of git's --shared."`
	runnerArgs
}

func (a initArgs) create(r repo, bare bool, options ...string) (string, error) {
	argv := append([]string{"init"}, options...)
	if bare {
		argv = append(argv, "--bare")
	}
	if a.Template != "" {
		argv = append(argv, "--template="+a.Template)
	}
	if a.SeparateGitDir != "" {
		argv = append(argv, "--separate-git-dir="+a.SeparateGitDir)
	}
	if mode, isNumber := a.Shared.(int); isNumber {
		argv = append(argv, fmt.Sprintf("--shared=0%d", mode))
	} else if a.Shared != nil {
		argv = append(argv, "--shared="+strings.ToLower(value.Str(a.Shared)))
	}
	return r.outside().run(append(argv, "--", r.dir)...)
}

type presentArgs struct {
	Name  string `arg:"name,required" help:"The repository's directory."`
	Force bool   `arg:"force" help:"Delete the contents of a directory that is not a repository."`
	Bare  bool   `arg:"bare" default:"true" help:"Make a repository without a working tree."`
	initArgs
}

func planPresent(step *state.Step, args presentArgs) (state.Plan, error) {
	if isRepository(args.Name, args.Bare) {
		return state.Plan{Comment: "Repository " + args.Name + " is already present"}, nil
	}
	inTheWay, err := occupied(args.Name)
	if err = cmp.Or(checkTarget(args.Name), err); err != nil {
		return state.Plan{}, err
	}
	changes := value.DictOf("new", args.Name)
	if inTheWay {
		if !args.Force {
			return state.Plan{}, fmt.Errorf(
				"target '%s' exists, is non-empty, and is not a git repository. "+
					"Set 'force' to True to delete its contents", args.Name)
		}
		changes.Set("forced init", true)
	}
	r := args.at(step.Call, args.Name)
	return state.Will("New repository would be created", "Initialized repository in "+args.Name, changes, func() error {
		// Nothing is deleted unless git runs, and as that user.
		err := r.outside().do("version")
		if err == nil && inTheWay {
			err = empty(args.Name, "")
		}
		if err == nil {
			_, err = args.create(r, args.Bare)
		}
		return err
	}), nil
}
