package git

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func remoteFunctions() []*module.Function {
	const address = "url: 'https://git.example.com/app.git'"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "git.remotes", Summary: "Return the URLs of a repository's remotes.", Example: inRepo,
		},
			func(call *module.Call, a remotesArgs) (any, error) { return a.remotes(call) }).
			Order("cwd,user,password,redact_auth,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{Name: "git.remote_get", Summary: "Return the URLs of one remote.", Example: inRepo},
			func(call *module.Call, a struct {
				remotesArgs
				remoteNameArg
			}) (any, error) {
				return a.one(call, a.Remote)
			}).Order("cwd,remote,user,password,redact_auth,ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.remote_set", Summary: "Set a remote's URLs. A login is stored with them, and closes the " +
				"file to other users. The remote's branches are kept.",
			Example: "{cwd: /srv/app, " + address + "}",
		}, remoteSet).
			Order("cwd,url,remote,user,password,https_user,https_pass,push_url,push_https_user,push_https_pass",
				"ignore_retcode,output_encoding"),
		module.Declare(decl.Doc{
			Name: "git.remote_refs", Summary: "Return a remote repository's refs.", Example: "{" + address + "}",
		}, remoteRefs).
			Order("url,heads,tags,user,password,identity,https_user,https_pass,ignore_retcode,output_encoding",
				"saltenv"),
		module.Declare(decl.Doc{
			Name: "git.ls_remote", Summary: "Run git ls-remote, and return the refs.", Example: inRepo,
		}, lsRemote).
			Order("cwd,remote,ref,opts,git_opts,user,password,identity,https_user,https_pass,ignore_retcode",
				"output_encoding,saltenv"),
		module.Declare(decl.Doc{
			Name: "git.submodule", Summary: "Run git submodule.",
			Example: "{cwd: /srv/app, command: update, opts: '--init'}",
		}, submodule).
			Order("cwd,command,opts,git_opts,user,password,identity,ignore_retcode,saltenv,output_encoding"),
	}
}

type remoteNameArg struct {
	Remote string `arg:"remote" default:"origin" help:"The remote's name."`
}

type remotesArgs struct {
	cwdArgs
	Redact bool `arg:"redact_auth,keyword" default:"true" help:"Hide logins."`
}

func (a remotesArgs) remotes(call *module.Call) (*value.Dict, error) {
	out, err := a.query(call, []string{"remote", "--verbose"})
	if a.Redact {
		out = secret.HideLogins(out)
	}
	found := value.NewDict()
	for _, line := range lines(out) {
		name, rest, _ := strings.Cut(line, "\t")
		if !found.Has(name) {
			found.Set(name, value.NewDict())
		}
		for _, direction := range []string{"fetch", "push"} {
			if address, _, ok := strings.Cut(rest, " ("+direction+")"); ok {
				found.GetDict(name).Set(direction, address)
			}
		}
	}
	return found, err
}

func (a remotesArgs) one(call *module.Call, name string) (any, error) {
	all, err := a.remotes(call)
	if err == nil && !all.Has(name) {
		err = fmt.Errorf("the repository at %s has no remote '%s'", a.Cwd, name)
	}
	return all.Get(name), err
}

// withLogin returns the URL as it must be stored, for git to log in by itself.
func (m remote) withLogin() string {
	if m.user+m.password == "" {
		return m.url
	}
	login := url.User(m.user)
	if m.password != "" {
		login = url.UserPassword(m.user, m.password)
	}
	return strings.Replace(m.url, "://", "://"+login.String()+"@", 1)
}

func remoteSet(call *module.Call, args struct {
	cwdArgs
	URL string `arg:"url,required" help:"Its URL."`
	remoteNameArg
	HTTPSUser string `arg:"https_user,keyword" help:"The user name for an HTTPS remote."`
	HTTPSPass string `arg:"https_pass,keyword" help:"The password for an HTTPS remote."`
	PushURL   string `arg:"push_url,keyword" help:"Another URL to push to."`
	PushUser  string `arg:"push_https_user,keyword" help:"The user name for that."`
	PushPass  string `arg:"push_https_pass,keyword" help:"The password for that."`
}) (any, error) {
	from, badURL := loginArgs{HTTPSUser: args.HTTPSUser, HTTPSPass: args.HTTPSPass}.remote(args.URL)
	to, badPushURL := loginArgs{HTTPSUser: args.PushUser, HTTPSPass: args.PushPass}.remote(args.PushURL)
	if err := cmp.Or(badURL, badPushURL, checkTarget(args.Cwd, args.Remote)); err != nil {
		return nil, err
	}
	c, pushKey := configuration{args.open(call), "--local"}, "remote."+args.Remote+".pushurl"
	stored, err := c.remoteURL(args.Remote)
	// The URL is masked on the command line, and then set in full.
	masked := remote{url: call.Host.Secrets.Text(from.url)}
	if err == nil {
		err = masked.point(c.repo, args.Remote, stored)
	}
	if err == nil && from.withLogin() != masked.url {
		err = c.set("remote."+args.Remote+".url", []string{from.withLogin()})
	}
	if err != nil {
		return nil, err
	}
	old, err := c.read("--get-all", pushKey)
	if args.PushURL != "" {
		err = c.set(pushKey, []string{to.withLogin()})
	} else if len(old) > 0 {
		err = c.unset(pushKey, "", true)
	}
	if err != nil {
		return nil, err
	}
	return remotesArgs{args.cwdArgs, true}.one(call, args.Remote)
}

func remoteRefs(call *module.Call, args struct {
	URL    string `arg:"url,required" help:"The repository's URL."`
	Heads  bool   `arg:"heads" help:"Only branches."`
	Tags   bool   `arg:"tags" help:"Only tags."`
	Filter string `arg:"filter,keyword" help:"Only the refs that match this glob."`
	runnerArgs
	loginArgs
}) (any, error) {
	return args.listRefs(args.at(call, ""),
		switches([]string{"ls-remote"}, "--heads", args.Heads, "--tags", args.Tags), args.URL, args.Filter)
}

// switches adds to a command each option that is followed by true.
func switches(command []string, optionsAndWhether ...any) []string {
	for option, wanted := range value.DictOf(optionsAndWhether...).All() {
		if wanted == true {
			command = append(command, value.Str(option))
		}
	}
	return command
}

func (a loginArgs) listRefs(r repo, command []string, address, pattern string) (any, error) {
	from, err := a.remote(address)
	if err != nil {
		return nil, err
	}
	out, err := from.run(r, append(append(command, "--"), withPattern(from.url, pattern)...)...)
	return parseRefs(out).objects, err
}

func lsRemote(call *module.Call, args struct {
	Cwd    string `arg:"cwd" help:"The repository, unless remote is a URL."`
	Remote string `arg:"remote" default:"origin" help:"A remote's name, or a URL."`
	Ref    string `arg:"ref" help:"Only the refs that match this glob."`
	optsArgs
	runnerArgs
	loginArgs
}) (any, error) {
	r, command, err := args.prepare(args.at(call, cmp.Or(args.Cwd, "/")), []string{"ls-remote"})
	if err != nil {
		return nil, err
	}
	return args.listRefs(r, command, args.Remote, args.Ref)
}

func submodule(call *module.Call, args struct {
	cwdArgs
	Command string `arg:"command,required" help:"What to do, such as update."`
	optsArgs
	keyArgs
}) (any, error) {
	if err := checkNames(args.Command); err != nil {
		return nil, err
	}
	return args.exchange(args.open(call), args.keyArgs, []string{"submodule", args.Command})
}
