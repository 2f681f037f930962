package git

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type fileArgs struct {
	cwdArgs
	File string `arg:"filename,required" help:"The file or directory."`
	optsArgs
}

func historyFunctions() []*module.Function {
	const file = "{cwd: /srv/app, filename: notes.txt}"
	return []*module.Function{
		module.Declare(decl.Doc{Name: "git.add", Summary: "Run git add.", Example: file},
			func(call *module.Call, a fileArgs) (any, error) {
				return a.runOn(a.open(call), []string{"add", "--verbose"}, nil, []string{a.File})
			}).Order("cwd,filename,opts,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.rm", Summary: "Run git rm.", Example: file},
			func(call *module.Call, a fileArgs) (any, error) {
				return a.runOn(a.open(call), []string{"rm"}, nil, []string{a.File})
			}).Order("cwd,filename,opts,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.commit", Summary: "Run git commit.", Example: "{cwd: /srv/app, message: Add notes}",
		}, commit).
			Order("cwd,message,opts,git_opts,user,password,filename,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.discard_local_changes", Summary: "Discard the changes that are not staged.", Example: inRepo,
		}, discard).
			Order("cwd,path,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.branch", Summary: "Run git branch.", Example: "{cwd: /srv/app, name: release}",
		}, makeBranch).
			Order("cwd,name,opts,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.tag", Summary: "Run git tag.", Example: "{cwd: /srv/app, name: v1.2}"}, tag).
			Order("cwd,name,ref,message,opts,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.stash", Summary: "Run git stash.", Example: inRepo}, stash).
			Order("cwd,action,opts,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.rebase", Summary: "Run git rebase.", Example: "{cwd: /srv/app, rev: origin/main}",
		}, rebase).
			Order("cwd,rev,opts,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.diff", Summary: "Run git diff.", Example: inRepo}, diff).
			Order("cwd,item1,item2,opts,git_opts,user,password,no_index,cached,paths,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.archive", Summary: "Write a revision's files to an archive.",
			Example: "{cwd: /srv/app, output: /tmp/app.tar}",
		}, archive).
			Order("cwd,output,rev,prefix,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.merge_base", Summary: "Return the common ancestor of some revisions.",
			Example: "{cwd: /srv/app, refs: 'main,release'}",
		}, mergeBase).
			Order("cwd,refs,octopus,is_ancestor,independent,fork_point,opts,git_opts,user,password,ignore_retcode",
				"output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.merge_tree", Summary: "Show what merging two revisions would give.",
			Example: "{cwd: /srv/app, ref1: main, ref2: release}",
		}, mergeTree).
			Order("cwd,ref1,ref2,base,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.symbolic_ref", Summary: "Read or set a symbolic ref.", Example: "{cwd: /srv/app, ref: HEAD}",
		}, symbolicRef).
			Order("cwd,ref,value,opts,git_opts,user,password,ignore_retcode,output_encoding"),
	}
}

func commit(call *module.Call, args struct {
	cwdArgs
	Message string `arg:"message,required" help:"The commit's message."`
	optsArgs
	Files []string `arg:"filename,keyword" help:"Commit only this file."`
}) (any, error) {
	return args.runOn(args.open(call), []string{"commit", "-m", args.Message}, nil, args.Files)
}

func discard(call *module.Call, args struct {
	cwdArgs
	Path string `arg:"path" default:"." help:"Only in this file or directory."`
}) (any, error) {
	return optsArgs{}.runOn(args.open(call).withStderr(), []string{"checkout"}, nil, []string{args.Path})
}

func makeBranch(call *module.Call, args struct {
	cwdArgs
	Name string `arg:"name" help:"The branch."`
	optsArgs
}) (any, error) {
	_, err := args.run(args.open(call), []string{"branch"}, args.Name)
	return true, err
}

func tag(call *module.Call, args struct {
	cwdArgs
	Name    string `arg:"name,required" help:"The tag."`
	Ref     string `arg:"ref" default:"HEAD" help:"What to tag."`
	Message string `arg:"message" help:"A message, which makes it an annotated tag."`
	optsArgs
}) (any, error) {
	r, argv, err := args.prepare(args.open(call).withStderr(), []string{"tag"}, args.Name)
	if err = cmp.Or(err, checkNames(args.Ref)); err != nil {
		return nil, err
	}
	if args.Message != "" {
		argv = slices.Insert(argv, 1, "-m", args.Message)
	} else { // Without a message, git would open an editor.
		argv = slices.DeleteFunc(argv, func(word string) bool { return word == "-a" || word == "--annotate" })
	}
	if !slices.Contains(argv, "-d") && !slices.Contains(argv, "--delete") {
		argv = append(argv, args.Ref)
	}
	return r.run(argv...)
}

func stash(call *module.Call, args struct {
	cwdArgs
	Action string `arg:"action" default:"save" help:"What to do, such as pop."`
	optsArgs
}) (any, error) {
	if err := checkNames(args.Action); err != nil {
		return nil, err
	}
	return args.run(args.open(call), []string{"stash", args.Action})
}

func rebase(call *module.Call, args struct {
	cwdArgs
	Rev string `arg:"rev" default:"master" help:"The upstream, and after it any branch to rebase."`
	optsArgs
}) (any, error) {
	r, argv, err := args.prepare(args.open(call), []string{"rebase"}, strings.Fields(args.Rev)...)
	if err != nil {
		return nil, err
	}
	if slices.Contains(argv, "-i") || slices.Contains(argv, "--interactive") {
		return nil, errors.New("an interactive rebase is not supported")
	}
	return r.run(argv...)
}

func diff(call *module.Call, args struct {
	cwdArgs
	First  string `arg:"item1" help:"A revision, or with no_index a path."`
	Second string `arg:"item2" help:"What to compare it with."`
	optsArgs
	NoIndex bool           `arg:"no_index,keyword" help:"Compare two paths outside the repository."`
	Cached  bool           `arg:"cached,keyword" help:"Compare what is staged."`
	Paths   decl.CommaList `arg:"paths,keyword" help:"Only these files."`
}) (any, error) {
	if args.NoIndex && args.Cached {
		return nil, errors.New("'no_index' and 'cached' cannot be used together")
	}
	if args.Cached {
		args.Second = ""
	}
	command := switches([]string{"diff"}, "--no-index", args.NoIndex, "--cached", args.Cached)
	out, err := args.runOn(args.open(call), command, []string{args.First, args.Second}, args.Paths)
	if args.NoIndex && shell.Exited(err, 1) && out != "" { // That status says that they differ.
		return out, nil
	}
	return out, err
}

func archive(call *module.Call, args struct {
	cwdArgs
	Output string  `arg:"output,required" help:"The archive's path."`
	Rev    string  `arg:"rev" default:"HEAD" help:"The revision."`
	Prefix *string `arg:"prefix" help:"What to put before each name. The default is the repository's directory."`
	optsArgs
	Format string `arg:"format,keyword" help:"tar, tar.gz or zip. By default it goes by the archive's name."`
}) (any, error) {
	command := []string{
		"archive", "--output=" + args.Output, "--prefix=" + *cmp.Or(args.Prefix, new(filepath.Base(args.Cwd)+"/")),
	}
	_, err := args.run(args.open(call), switches(command, "--format="+args.Format, args.Format != ""), args.Rev)
	return true, err
}

func mergeBase(call *module.Call, args struct {
	cwdArgs
	Refs        decl.CommaList `arg:"refs" help:"The revisions."`
	Octopus     bool           `arg:"octopus" help:"Find the ancestor of them all, for a merge of many."`
	IsAncestor  bool           `arg:"is_ancestor" help:"Tell whether the first is an ancestor of the second."`
	Independent bool           `arg:"independent" help:"Find one that the others do not lead to."`
	ForkPoint   string         `arg:"fork_point" help:"Find where a revision forked from this ref."`
	optsArgs
	All bool `arg:"all,keyword" help:"Return a list of every answer."`
}) (any, error) {
	command := switches([]string{"merge-base"}, "--all", args.All, "--octopus", args.Octopus, "--is-ancestor",
		args.IsAncestor, "--independent", args.Independent, "--fork-point", args.ForkPoint != "")
	out, err := args.runOn(args.open(call), command, append([]string{args.ForkPoint}, args.Refs...), nil)
	switch {
	case args.IsAncestor && (err == nil || shell.Exited(err, 1)):
		return err == nil, nil
	case args.All:
		return lines(out), err
	}
	first, _, _ := strings.Cut(out, "\n")
	return first, err
}

func mergeTree(call *module.Call, args struct {
	cwdArgs
	First  string `arg:"ref1,required" help:"One revision."`
	Second string `arg:"ref2,required" help:"The other."`
	Base   string `arg:"base" help:"Their common ancestor. By default git finds it."`
}) (_ any, err error) {
	if args.Base == "" {
		if args.Base, err = args.query(call, []string{"merge-base"}, args.First, args.Second); err != nil {
			return nil, err
		}
	}
	return args.query(call, []string{"merge-tree"}, args.Base, args.First, args.Second)
}

func symbolicRef(call *module.Call, args struct {
	cwdArgs
	Ref    string `arg:"ref,required" help:"The symbolic ref."`
	Target string `arg:"value" help:"The ref for it to stand for."`
	optsArgs
}) (any, error) {
	return args.run(args.open(call), []string{"symbolic-ref"}, args.Ref, args.Target)
}
