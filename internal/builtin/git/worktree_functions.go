package git

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

func worktreeFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "git.is_worktree",
			Summary: "Tell whether a directory is in a working tree that was added to a repository. It is false for " +
				"a submodule, so git.worktree_rm never deletes one.", Example: inRepo,
		},
			func(call *module.Call, a cwdArgs) (any, error) { return a.addedWorktree(call) != "", nil }).
			Order("cwd,user,password,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.list_worktrees", Summary: "Describe a repository's working trees.", Example: inRepo,
		}, listWorktrees).
			Order("cwd,stale,user,password,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.worktree_add", Summary: "Add a working tree.",
			Example: "{cwd: /srv/app, worktree_path: /srv/hotfix}",
		}, addWorktree).
			Order("cwd,worktree_path,ref,reset_branch,force,detach,opts,git_opts,user,password,ignore_retcode",
				"output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.worktree_prune", Summary: "Forget the working trees that have been deleted.", Example: inRepo,
		}, pruneWorktrees).
			Order("cwd,dry_run,verbose,expire,opts,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.worktree_rm", Summary: "Delete an added working tree, with its changes.",
			Example: "{cwd: /srv/hotfix}",
		}, removeWorktree).
			Order("cwd,user,output_encoding"),
	}
}

// addedWorktree returns the top of the added working tree that holds cwd, or "". Only those have a commondir.
func (a cwdArgs) addedWorktree(call *module.Call) string {
	out, err := a.query(call, []string{"rev-parse", "--show-toplevel", "--absolute-git-dir"})
	if top, own, _ := strings.Cut(out, "\n"); err == nil && hostfs.IsFile(filepath.Join(own, "commondir")) {
		return top
	}
	return ""
}

func listWorktrees(call *module.Call, args struct {
	cwdArgs
	Stale bool `arg:"stale" help:"Those whose directories have gone, instead."`
	All   bool `arg:"all,keyword" help:"Both kinds."`
}) (any, error) {
	out, err := args.query(call, []string{"worktree", "list", "--porcelain"})
	found := value.NewDict()
	for block := range strings.SplitSeq(out, "\n\n") {
		fields := map[string]string{}
		for _, line := range lines(block) {
			key, content, _ := strings.Cut(line, " ")
			fields[key] = content
		}
		stale, branch := !hostfs.IsDir(fields["worktree"]), strings.TrimPrefix(fields["branch"], headsPrefix)
		if fields["HEAD"] == "" || !args.All && stale != args.Stale {
			continue
		}
		details := value.DictOf("stale", stale, "HEAD", fields["HEAD"], "detached", branch == "",
			"branch", value.OrNone(branch))
		found.Set(fields["worktree"], details)
		if branch != "" {
			continue
		}
		tags, tagsErr := args.query(call, []string{"tag", "--points-at"}, fields["HEAD"])
		err = cmp.Or(err, tagsErr)
		if tags != "" {
			details.Set("tags", value.From(lines(tags)))
		}
	}
	return found, err
}

func addWorktree(call *module.Call, args struct {
	cwdArgs
	Path   string `arg:"worktree_path,required" help:"Its directory."`
	Ref    string `arg:"ref" help:"What to check out there."`
	Reset  bool   `arg:"reset_branch" help:"Move the branch if it exists."`
	Force  bool   `arg:"force" help:"Allow a branch that is checked out elsewhere."`
	Detach bool   `arg:"detach" help:"Use no branch."`
	optsArgs
	Branch string `arg:"branch,keyword" help:"Its new branch. The default is the directory's name."`
}) (any, error) {
	if args.Detach && args.Branch != "" {
		return nil, errors.New("only one of 'branch' and 'detach' is allowed")
	}
	command, branch := switches([]string{"worktree", "add"}, "--force", args.Force, "--detach",
		args.Detach), cmp.Or(args.Branch, filepath.Base(args.Path))
	if err := checkNames(branch); err != nil {
		return nil, err
	}
	if !args.Detach {
		command = append(switches(command, "-B", args.Reset, "-b", !args.Reset), branch)
	}
	return args.run(args.open(call).withStderr(), command, args.Path, args.Ref)
}

func pruneWorktrees(call *module.Call, args struct {
	cwdArgs
	DryRun  bool   `arg:"dry_run" help:"Only say which."`
	Verbose bool   `arg:"verbose" default:"true" help:"Say which."`
	Expire  string `arg:"expire" help:"Only those older than this."`
	optsArgs
}) (any, error) {
	return args.run(args.open(call).withStderr(),
		switches([]string{"worktree", "prune"}, "--dry-run", args.DryRun, "--verbose", args.Verbose,
			"--expire="+args.Expire, args.Expire != ""))
}

func removeWorktree(call *module.Call, args cwdArgs) (any, error) {
	if top := args.addedWorktree(call); top == "" || top != hostfs.Realpath(args.Cwd) {
		return nil, fmt.Errorf("%s is not an added working tree", args.Cwd)
	}
	return true, hostfs.Remove(args.Cwd)
}
