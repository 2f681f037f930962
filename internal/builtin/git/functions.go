package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type cwdArgs struct {
	Cwd string `arg:"cwd,required" help:"The repository's directory."`
	runnerArgs
}

// runnerArgs say how a function runs git.
type runnerArgs struct {
	userArg
	Encoding charset.Encoding `arg:"output_encoding,keyword" help:"The encoding of git's output, if it is not UTF-8."`
	_        struct{}         `ignored:"password,ignore_retcode"`
}

func (a runnerArgs) at(call *module.Call, dir string) repo {
	r := a.userArg.at(call, dir)
	r.encoding = a.Encoding
	return r
}

func (a cwdArgs) open(call *module.Call) repo { return a.at(call, a.Cwd) }

// query runs git on names that a caller gave.
func (a cwdArgs) query(call *module.Call, command []string, names ...string) (string, error) {
	if err := checkTarget(a.Cwd, names...); err != nil {
		return "", err
	}
	return a.open(call).run(slices.Concat(command, names)...)
}

type revArgs struct {
	cwdArgs
	Rev string `arg:"rev" default:"HEAD" help:"The revision."`
}

const inRepo = "{cwd: /srv/app}"

// Functions returns the git functions.
func Functions() []*module.Function {
	return slices.Concat(queryFunctions(), commandFunctions(), configFunctions(), remoteFunctions(),
		historyFunctions(), worktreeFunctions())
}

func queryFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "git.version", Summary: "Return git's version."}, version),
		module.Declare(decl.Doc{
			Name: "git.current_branch", Summary: "Return the branch that is checked out, or HEAD.", Example: inRepo,
		},
			func(call *module.Call, a cwdArgs) (any, error) {
				return a.query(call, []string{"rev-parse", "--abbrev-ref"}, "HEAD")
			}).Order("cwd,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.revision", Summary: "Return a revision's id.", Example: inRepo}, revisionID).
			Order("cwd,rev,short,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.describe", Summary: "Name a revision by its nearest tag.", Example: inRepo},
			func(call *module.Call, a revArgs) (any, error) {
				return a.query(call, []string{"describe", "--always"}, a.Rev)
			}).Order("cwd,rev,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.list_tags", Summary: "List a repository's tags.", Example: inRepo},
			func(call *module.Call, a cwdArgs) (any, error) { return a.listRefs(call, tagsPrefix) }).
			Order("cwd,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.list_branches", Summary: "List a repository's branches.", Example: inRepo,
		}, listBranches).
			Order("cwd,remote,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.status", Summary: "List the modified, new, deleted and untracked files.", Example: inRepo,
		}, status).
			Order("cwd,user,password,ignore_retcode,output_encoding"),
	}
}

func version(call *module.Call, args struct {
	Info bool `arg:"versioninfo" help:"Return a list of numbers."`
}) (any, error) {
	out, err := repo{call: call}.run("version")
	number, _, _ := strings.Cut(strings.TrimPrefix(out, "git version "), " ")
	if !args.Info {
		return number, err
	}
	parts := value.NewList()
	for part := range strings.SplitSeq(number, ".") {
		parsed, _ := value.FromJSON([]byte(part))
		parts.Append(cmp.Or(parsed, any(part)))
	}
	return parts, err
}

func revisionID(call *module.Call, args struct {
	revArgs
	Short bool `arg:"short" help:"Abbreviate it."`
}) (any, error) {
	if args.Short {
		return args.query(call, []string{"rev-parse", "--short"}, args.Rev)
	}
	return args.query(call, []string{"rev-parse", "--verify"}, args.Rev)
}

func (a cwdArgs) listRefs(call *module.Call, prefix string) (any, error) {
	out, err := a.query(call, []string{"for-each-ref", "--format=%(refname:strip=2)"}, prefix)
	return lines(out), err
}

func listBranches(call *module.Call, args struct {
	cwdArgs
	Remote bool `arg:"remote" help:"List the remotes' branches instead."`
}) (any, error) {
	if args.Remote {
		return args.listRefs(call, "refs/remotes/")
	}
	return args.listRefs(call, headsPrefix)
}

func status(call *module.Call, args cwdArgs) (any, error) {
	out, err := args.query(call, []string{"status", "--porcelain", "-z", "--no-renames"})
	kinds := map[string]string{"M": "modified", "A": "new", "D": "deleted", "??": "untracked"}
	files := map[string][]string{}
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) > 3 {
			code := strings.TrimSpace(entry[:2])
			kind := cmp.Or(kinds[code], code)
			files[kind] = append(files[kind], entry[3:])
		}
	}
	return files, err
}

type configKeyArgs struct {
	Key string `arg:"key,required" help:"The key."`
}

type configPlaceArgs struct {
	Cwd string `arg:"cwd" help:"The repository, unless global is set."`
	scopeArgs
}

func configFunctions() []*module.Function {
	const example = "{key: user.name, cwd: /srv/app"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "git.config_get", Summary: "Return a key of git's configuration, or None.", Example: example + "}",
		}, configGet).
			Order("key,cwd,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.config_get_regexp", Summary: "Return the values of the keys that match a regular expression.",
			Example: example + "}",
		},
			configMatching).Alias("git.config_get_regex").
			Order("key,value_regex,cwd,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.config_set", Summary: "Set a key of git's configuration, and return its values.",
			Example: example + ", value: Deploy}",
		}, configSet).
			Order("key,value,multivar,cwd,user,password,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.config_unset", Summary: "Remove a key from git's configuration.", Example: example + "}",
		}, configUnset).
			Order("key,value_regex,cwd,user,password,ignore_retcode,output_encoding"),
	}
}

func configGet(call *module.Call, args struct {
	configKeyArgs
	configPlaceArgs
	All bool `arg:"all,keyword" help:"Return a list of every value."`
}) (any, error) {
	c, err := args.open(call, args.Cwd)
	if err != nil {
		return nil, err
	}
	values, err := c.read("--get-all", args.Key)
	switch {
	case len(values) == 0:
		return nil, err
	case args.All:
		return values, nil
	}
	return values[len(values)-1], nil
}

func configMatching(call *module.Call, args struct {
	configKeyArgs
	ValueRegex string `arg:"value_regex" help:"Only the values that match this."`
	configPlaceArgs
}) (any, error) {
	c, err := args.open(call, args.Cwd)
	if err != nil {
		return nil, err
	}
	return c.matching(args.Key, args.ValueRegex)
}

func configSet(call *module.Call, args struct {
	configKeyArgs
	valueArgs
	configPlaceArgs
	Add bool `arg:"add,keyword" help:"Add value to the key's others."`
}) (any, error) {
	values, badValues := args.values()
	c, err := args.open(call, args.Cwd)
	if err = cmp.Or(badValues, err); err != nil {
		return nil, err
	}
	if !args.Add || args.Value == nil {
		return shown(values), c.set(args.Key, values)
	}
	if err := c.add(args.Key, *args.Value); err != nil {
		return nil, err
	}
	values, err = c.values(args.Key)
	return shown(values), err
}

func configUnset(call *module.Call, args struct {
	configKeyArgs
	ValueRegex string `arg:"value_regex" help:"Remove only the values that match this."`
	configPlaceArgs
	All bool `arg:"all,keyword" help:"Allow the removal of several values."`
}) (any, error) {
	c, err := args.open(call, args.Cwd)
	if err != nil {
		return nil, err
	}
	return true, c.unset(args.Key, args.ValueRegex, args.All)
}
