package gitfs

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// remote is one entry of gitfs_remotes or of the git pillar. Each option's default is the setting of that name after
// gitfs_ or git_pillar_.
type remote struct {
	access
	_ struct{} `under:"REMOTE" also:"gitfs_,git_pillar_"`

	Root       string        `arg:"root" help:"The folder of the repository that is served."`
	Mountpoint string        `arg:"mountpoint" help:"The folder of the tree in which it appears."`
	Base       string        `arg:"base" default:"master" help:"The branch that is the environment 'base'."`
	Fallback   string        `arg:"fallback" help:"The ref to serve for an environment that has no branch or tag."`
	AllEnvs    string        `arg:"all_saltenvs" help:"One ref to serve for every environment."`
	Interval   time.Duration `arg:"update_interval" default:"60" help:"Seconds between fetches. While a remote is down, its last good copy is served."`

	RefTypes  []string `arg:"ref_types" default:"[\"branch\", \"tag\", \"sha\"]" also:"gitfs_" help:"For states: the kinds of ref that are environments."`
	NoMapping bool     `arg:"disable_saltenv_mapping" also:"gitfs_" help:"For states: serve only 'base' and the environments under 'saltenv'."`
	Whitelist []string `arg:"saltenv_whitelist" alias:"env_whitelist" also:"gitfs_" help:"For states: the only environments to serve, by name, glob or regular expression."`
	Blacklist []string `arg:"saltenv_blacklist" alias:"env_blacklist" also:"gitfs_" help:"For states: the environments not to serve."`
	PerEnv    any      `arg:"saltenv" also:"gitfs_" help:"For states: options for single environments, by name."`

	Branch string `arg:"branch" default:"master" also:"git_pillar_" help:"For pillar: the branch, unless one stands before the URL. __env__ is the branch of the environment that is asked for."`
	Env    string `arg:"env" also:"git_pillar_" unset:"the branch's name, or base" help:"For pillar: the environment that the branch serves."`

	_ struct{} `ignored:"name,pubkey,refspecs,provider,global_lock,verify_config,includes,remotes"`
}

// access is what it takes to fetch.
type access struct {
	URL string
	_   struct{} `under:"REMOTE" also:"gitfs_,git_pillar_"`

	User         string `arg:"user" help:"The user, for HTTPS."`
	Password     string `arg:"password" help:"The password or token, for HTTPS. It may be an sdb:// address of the env or vault driver."`
	InsecureAuth bool   `arg:"insecure_auth" help:"Allow the password to go over plain HTTP."`
	PrivateKey   string `arg:"privkey" help:"A file with a private key for SSH, which others must not be able to read. The host must be in the known_hosts of brine's user."`
	Passphrase   string `arg:"passphrase" help:"That key's passphrase."`
	VerifyTLS    bool   `arg:"ssl_verify" default:"true" help:"Check the remote's certificate."`
}

// placement says which part of a ref an environment shows, and where.
type placement struct {
	_ struct{} `under:"REMOTE" prefix:"saltenv:NAME:"`

	Ref        string `arg:"ref" help:"The branch, tag or commit of that environment."`
	Root       string `arg:"root" help:"Its own root."`
	Mountpoint string `arg:"mountpoint" help:"Its own mountpoint."`
}

// entry is a remote as its settings resolve.
type entry struct {
	remote
	perEnv map[string]placement
	mirror *mirror
}

// flatten reads options that are written as a mapping, or as a list of mappings.
func flatten(options any) (*value.Dict, error) {
	all := value.NewDict()
	for _, item := range value.Listify(options) {
		part, ok := item.(*value.Dict)
		if !ok {
			return nil, errors.New("each option must have the form `- name: value`")
		}
		all.Update(part)
	}
	return all, nil
}

// readEntries never quotes what it cannot read, which may hold a credential.
func readEntries(opts *value.Dict, prefix string, listed any) (entries []*entry, err error) {
	for i, item := range value.Listify(listed) {
		e, err := readEntry(opts, prefix, item)
		if err != nil {
			return nil, fmt.Errorf("remote %d: %w", i+1, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readEntry(opts *value.Dict, prefix string, item any) (*entry, error) {
	var own any
	if withOptions, ok := item.(*value.Dict); ok && withOptions.Len() == 1 {
		item, own = withOptions.Keys()[0], withOptions.Values()[0]
	}
	address, _ := value.AsString(item)
	if address = strings.TrimSpace(address); address == "" {
		return nil, errors.New("it must be a URL, perhaps with a list of options under it")
	}
	options, err := flatten(own)
	if err != nil {
		return nil, err
	}
	if _, _, err := decl.Bind[remote](nil, options); err != nil {
		return nil, err
	}
	if !config.IsDefaultRefspecs(options.Get("refspecs")) {
		return nil, errors.New("all branches and tags are fetched, and nothing else: remove refspecs, and choose " +
			"states' environments with saltenv_whitelist")
	}
	settings := value.NewDict()
	for key, setting := range opts.All() {
		if name, ok := strings.CutPrefix(value.Str(key), prefix); ok {
			settings.Set(name, setting)
		}
	}
	sharedPerEnv := settings.Get("saltenv")
	settings.Update(options)
	e := &entry{perEnv: map[string]placement{}}
	if e.remote, err = decl.Pick[remote](settings); err != nil {
		return nil, err
	}
	if branch, rest, ok := strings.Cut(address, " "); ok && prefix == pillarPrefix {
		e.Branch, address = branch, strings.TrimSpace(rest)
	}
	if e.Interval <= 0 {
		return nil, errors.New("update_interval must be more than 0")
	}
	return e, errors.Join(e.setURL(address), e.readPerEnv(sharedPerEnv), e.readPerEnv(options.Get("saltenv")))
}

func (e *entry) readPerEnv(setting any) error {
	envs, err := flatten(setting)
	for env, listed := range envs.All() {
		options, err := flatten(listed)
		if err != nil {
			return fmt.Errorf("saltenv %v: %w", env, err)
		}
		given, _, err := decl.Bind[placement](nil, options)
		if err != nil {
			return fmt.Errorf("saltenv %v: %w", env, err)
		}
		earlier := e.perEnv[value.Str(env)]
		e.perEnv[value.Str(env)] = placement{
			Ref: cmp.Or(given.Ref, earlier.Ref), Root: cmp.Or(given.Root, earlier.Root),
			Mountpoint: cmp.Or(given.Mountpoint, earlier.Mountpoint),
		}
	}
	return err
}

// setURL takes any credentials out of the URL, which is then safe to show and to pass to git.
func (a *access) setURL(address string) error {
	a.URL = address
	if scheme, _, _ := strings.Cut(strings.ToLower(address), "://"); !slices.Contains([]string{"http", "https"}, scheme) {
		return nil
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return errors.New("its URL cannot be read; a credential in it must be percent-encoded")
	}
	if inline := parsed.User; inline != nil {
		password, _ := inline.Password()
		a.User, a.Password, parsed.User = inline.Username(), cmp.Or(password, a.Password), nil
	} else if parsed.Scheme == "http" && a.Password != "" && !a.InsecureAuth {
		return fmt.Errorf("%s would get its password unencrypted; use https, or set insecure_auth", parsed)
	}
	a.URL = parsed.String()
	return nil
}

// inside returns a folder as a prefix of paths: empty, or ending in a slash.
func inside(folder string) string {
	return strings.TrimPrefix(path.Clean("/" + strings.TrimPrefix(folder, "salt://"))[1:]+"/", "/")
}
