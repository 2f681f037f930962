package git

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type optsArgs struct {
	Opts    any        `arg:"opts" help:"More options for the command: text, or a list."`
	GitOpts value.Text `arg:"git_opts" help:"Options for git itself."`
}

// prepare returns the repo with git's own options, and the command with its options and then the names.
func (a optsArgs) prepare(r repo, command []string, names ...string) (repo, []string, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	err := checkTarget(r.dir, names...)
	if err == nil {
		r.options, err = shell.SplitOptions(r.call, "git", a.GitOpts)
	}
	_, isList := value.AsSlice(a.Opts)
	for _, item := range value.Listify(a.Opts) {
		words, splitErr := shell.SplitOptions(r.call, "git", value.StrText(item))
		if isList && !value.HasMarks(item) {
			words, splitErr = []string{value.Str(item)}, nil
		}
		command, err = append(command, words...), cmp.Or(err, splitErr)
	}
	return r, append(command, names...), err
}

func (a optsArgs) run(r repo, command []string, names ...string) (any, error) {
	r, argv, err := a.prepare(r, command, names...)
	if err != nil {
		return nil, err
	}
	return r.run(argv...)
}

// exchange is run for a command that reaches the repository's own remote.
func (a optsArgs) exchange(r repo, login keyArgs, command []string, names ...string) (any, error) {
	r, argv, err := a.prepare(r, command, names...)
	if err != nil {
		return nil, err
	}
	return remote{keys: login.Identity, env: login.Saltenv}.run(r, argv...)
}

// runOn is run with paths, which may begin with a dash.
func (a optsArgs) runOn(r repo, command, names, paths []string) (string, error) {
	r, argv, err := a.prepare(r, command, names...)
	if err != nil {
		return "", err
	}
	if len(paths) > 0 {
		argv = slices.Concat(argv, []string{"--"}, paths)
	}
	return r.run(argv...)
}

type plainArgs struct {
	cwdArgs
	optsArgs
}

type onRevArgs struct {
	cwdArgs
	Rev string `arg:"rev" help:"The revision."`
	optsArgs
}

func commandFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "git.init", Summary: "Make an empty repository.", Example: inRepo}, initialise).
			Order("cwd,bare,template,separate_git_dir,shared,opts,git_opts,user,password,ignore_retcode",
				"output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.clone", Summary: "Clone a repository.",
			Example: "{cwd: /srv/app, url: 'https://git.example.com/app.git'}",
		}, clone).
			Order("cwd,url,name,opts,git_opts,user,password,identity,https_user,https_pass,ignore_retcode,saltenv",
				"output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.checkout", Summary: "Run git checkout.", Example: "{cwd: /srv/app, rev: main}",
		}, checkout).
			Order("cwd,rev,force,opts,git_opts,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.pull", Summary: "Run git pull.", Example: inRepo}, pull).
			Order("cwd,opts,git_opts,user,password,identity,ignore_retcode,saltenv,output_encoding"),
		module.Declare(decl.Doc{Name: "git.push", Summary: "Run git push.", Example: inRepo}, push).
			Order("cwd,remote,ref,opts,git_opts,user,password,identity,ignore_retcode,saltenv,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.fetch", Summary: "Run git fetch, and return the branches and tags that changed.", Example: inRepo,
		}, fetchRemote).
			Order("cwd,remote,force,refspecs,opts,git_opts,user,password,identity,ignore_retcode,saltenv",
				"output_encoding"),
		module.Declare(decl.Doc{Name: "git.reset", Summary: "Run git reset.", Example: "{cwd: /srv/app, opts: '--hard'}"},
			func(call *module.Call, a struct {
				plainArgs
				keyArgs
			}) (any, error) {
				return a.exchange(a.open(call), a.keyArgs, []string{"reset"})
			}).Order("cwd,opts,git_opts,user,password,identity,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.merge", Summary: "Run git merge.", Example: "{cwd: /srv/app, rev: origin/main}"},
			func(call *module.Call, a struct {
				onRevArgs
				keyArgs
			}) (any, error) {
				return a.exchange(a.open(call), a.keyArgs, []string{"merge"}, a.Rev)
			}).Order("cwd,rev,opts,git_opts,user,password,identity,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.rev_parse", Summary: "Run git rev-parse.", Example: "{cwd: /srv/app, rev: HEAD}",
		},
			func(call *module.Call, a onRevArgs) (any, error) {
				return a.run(a.open(call), []string{"rev-parse"}, a.Rev)
			}).Order("cwd,rev,opts,git_opts,user,password,ignore_retcode,output_encoding"),
	}
}

func initialise(call *module.Call, args struct {
	Cwd  string `arg:"cwd,required" help:"The repository's directory."`
	Bare bool   `arg:"bare" help:"Make a repository without a working tree."`
	initArgs
	optsArgs
}) (any, error) {
	r, options, err := args.prepare(args.at(call, args.Cwd), nil)
	if err != nil {
		return nil, err
	}
	return args.create(r, args.Bare, options...)
}

func clone(call *module.Call, args struct {
	cwdArgs
	URL  string `arg:"url,required" help:"The repository's URL."`
	Name string `arg:"name" help:"A directory under cwd to clone into, instead of cwd itself."`
	optsArgs
	loginArgs
}) (any, error) {
	from, badURL := args.remote(args.URL)
	r, argv, err := args.prepare(args.open(call), []string{"clone"})
	if err = cmp.Or(badURL, err); err != nil {
		return nil, err
	}
	target := filepath.Join(args.Cwd, args.Name)
	if filepath.IsAbs(args.Name) {
		target = args.Name
	}
	// Git makes the directories. A relative URL is read from cwd, if that exists.
	if args.Name == "" || !hostfs.IsDir(args.Cwd) {
		r = r.outside()
	}
	_, err = from.run(r, append(argv, "--", from.url, target)...)
	return true, err
}

func checkout(call *module.Call, args struct {
	cwdArgs
	Rev   string `arg:"rev" help:"The revision."`
	Force bool   `arg:"force" help:"Discard uncommitted changes."`
	optsArgs
}) (any, error) {
	return args.run(args.open(call).withStderr(), switches([]string{"checkout"}, "--force", args.Force), args.Rev)
}

func pull(call *module.Call, args struct {
	plainArgs
	keyArgs
}) (any, error) {
	return args.exchange(args.open(call), args.keyArgs, []string{"pull"})
}

func push(call *module.Call, args struct {
	cwdArgs
	Remote string `arg:"remote" help:"The remote's name."`
	Ref    string `arg:"ref" help:"What to push."`
	optsArgs
	keyArgs
}) (any, error) {
	return args.exchange(args.open(call), args.keyArgs, []string{"push"}, args.Remote, args.Ref)
}

func fetchRemote(call *module.Call, args struct {
	cwdArgs
	Remote   string         `arg:"remote" help:"The remote's name."`
	Force    bool           `arg:"force" help:"Accept rewritten history."`
	Refspecs decl.CommaList `arg:"refspecs" help:"What to fetch: a list, or text with commas."`
	optsArgs
	keyArgs
}) (any, error) {
	r := args.open(call)
	before, err := r.refs()
	if err != nil {
		return nil, err
	}
	command := switches([]string{"fetch"}, "--force", args.Force)
	if _, err := args.exchange(r, args.keyArgs, command, append([]string{args.Remote}, args.Refspecs...)...); err != nil {
		return nil, err
	}
	after, err := r.refs()
	changes := refChanges("branches", before.under("refs/remotes/"), after.under("refs/remotes/"))
	changes.Update(refChanges("tags", before.under(tagsPrefix), after.under(tagsPrefix)))
	return changes, err
}

func refChanges(kind string, before, after map[string]string) *value.Dict {
	added, updated := value.NewList(), value.NewDict()
	for _, ref := range differing(after, before) {
		name := ref
		if kind == "branches" {
			_, name, _ = strings.Cut(ref, "/")
		}
		if before[ref] == "" {
			added.Append(name)
		} else if name != "HEAD" {
			updated.Set(name, value.DictOf("old", short(before[ref]), "new", short(after[ref])))
		}
	}
	changes := value.NewDict()
	if added.Len() > 0 {
		changes.Set("new "+kind, added)
	}
	if updated.Len() > 0 {
		changes.Set("updated "+kind, updated)
	}
	return changes
}
