package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type repoArgs struct {
	Name        string   `arg:"name,required" alias:"repo" help:"apt: a line of sources.list, or ppa:owner/name. dnf: the repository's id."`
	Enabled     *bool    `arg:"enabled,keyword" help:"Whether it is used. It is by default."`
	Disabled    *bool    `arg:"disabled,keyword" help:"The opposite of enabled."`
	HumanName   string   `arg:"humanname,keyword" help:"dnf: the name that people see."`
	Comments    []string `arg:"comments,keyword" help:"Comments to keep with it."`
	File        string   `arg:"file,keyword" help:"The file that a new repository goes in. On apt its name ends in .list or .sources."`
	CleanFile   bool     `arg:"clean_file,keyword" help:"apt: keep nothing else in that file."`
	Dist        string   `arg:"dist,keyword" help:"apt: the release, in place of the line's."`
	Comps       []string `arg:"comps,keyword" help:"apt: the components, in place of the line's. Without this, an entry may have further ones."`
	Archs       []string `arg:"architectures,keyword" help:"apt: the architectures, in place of the line's."`
	SignedBy    string   `arg:"signedby,keyword" help:"apt: the keyring, in place of the line's signed-by."`
	Refresh     bool     `arg:"refresh,keyword" alias:"refresh_db" default:"true" help:"apt: refresh the lists after a change."`
	Consolidate bool     `arg:"consolidate,keyword" help:"apt: move the lines of every .list file to sources.list, and join their components."`
	Copr        string   `arg:"copr,keyword" help:"dnf: a Copr project, as owner/name, in place of name."`
	BaseDirs    []string `arg:"basedir,keyword" help:"dnf: the folders of the .repo files, in place of /etc/yum.repos.d."`
	keyArgs
	ppaArgs
	Settings *value.Dict `arg:"settings,extra" help:"dnf: the repository's settings, such as baseurl, gpgcheck and gpgkey."`
	_        struct{}    `unsupported:"root" ignored:"aptkey,keydir,strict_config"`

	// archive and project are set by resolved.
	archive *ppa
	project string
}

func (a repoArgs) enabled() bool {
	return (a.Enabled == nil || *a.Enabled) && (a.Disabled == nil || !*a.Disabled)
}

func (a repoArgs) check() error {
	if a.Enabled != nil && a.Disabled != nil {
		return errors.New("only one of enabled/disabled is allowed")
	}
	if a.File != "" && !filepath.IsAbs(a.File) {
		return fmt.Errorf("the file '%s' must be an absolute path", a.File)
	}
	return nil
}

// A repoStore is the files in which a manager's repositories are written. Its edits stay in memory until saved.
type repoStore interface {
	list() *value.Dict
	// get describes a repository, or returns an empty mapping.
	get(args repoArgs) (*value.Dict, error)
	put(args repoArgs) error
	drop(args repoArgs) error
	edits() *files
}

// files are text files as they were read, and as they are to be.
type files struct{ old, lines map[string][]string }

func readFiles(patterns ...string) (*files, error) {
	f := &files{map[string][]string{}, map[string][]string{}}
	for _, pattern := range patterns {
		for _, path := range hostfs.Glob(pattern) {
			if f.old[path] != nil {
				continue
			}
			content, err := os.ReadFile(path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			for line := range strings.Lines(string(content)) {
				line = strings.TrimRight(line, "\r\n")
				f.old[path], f.lines[path] = append(f.old[path], line), append(f.lines[path], line)
			}
		}
	}
	return f, nil
}

func (f *files) edits() *files { return f }

func (f *files) revert() {
	clear(f.lines)
	for path, lines := range f.old {
		f.lines[path] = slices.Clone(lines)
	}
}

func (f *files) changed() (paths []string) {
	for _, path := range sortedKeys(f.lines) {
		if strings.Join(f.lines[path], "\n") != strings.Join(f.old[path], "\n") {
			paths = append(paths, path)
		}
	}
	return paths
}

func (f *files) save() error {
	for _, path := range f.changed() {
		text := strings.Join(f.lines[path], "\n")
		var err error
		if strings.TrimSpace(text) == "" && path != sourcesList {
			err = os.Remove(path)
		} else if slices.ContainsFunc(f.lines[path], holdsPassword) {
			err = hostfs.WriteSecretLines(path, f.lines[path])
		} else {
			err = hostfs.WriteLines(path, f.lines[path])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsPassword tells whether a line has a login in a URL, or one of dnf's password settings.
func holdsPassword(line string) bool {
	key, setting, _ := strings.Cut(line, "=")
	isSet := strings.HasSuffix(strings.TrimSpace(key), "password") && strings.TrimSpace(setting) != ""
	return !strings.HasPrefix(line, "#") && isSet || secret.HideLogins(line) != line
}

func (s *system) repos(args repoArgs) (repoStore, error) {
	if _, isApt := s.manager.(apt); isApt {
		read, err := readFiles(sourcesList, sourcesList+".d/*.list", sourcesList+".d/*.sources", args.File)
		if args.archive != nil {
			return ppaRepos{aptRepos{read}, args.archive}, err
		}
		return aptRepos{read}, err
	}
	if family := s.call.Grains().GetString("os_family"); family != "RedHat" {
		return nil, fmt.Errorf("brine cannot manage repositories on the os_family '%s'", family)
	}
	patterns := []string{args.File}
	for _, folder := range args.repoFolders() {
		patterns = append(patterns, filepath.Join(folder, "*.repo"))
	}
	read, err := readFiles(patterns...)
	return dnfRepos{read}, err
}

func repoStates() []*state.Function {
	return []*state.Function{
		state.Declare(doc("pkgrepo.managed", "Configure a package repository, and on apt its signing key. The key "+
			"goes to the line's signed-by file, or else to /etc/apt/trusted.gpg.d, without apt-key. It is fetched "+
			"when that file is missing or the repository changes. A line is also found in .sources files. A stanza "+
			"that covers more than the line is divided, and keeps its other fields. Since apt refuses two keys for "+
			"one release, a release's stanzas stay in one file and share a Signed-By. A file with a login in it is "+
			"closed to other users.",
			"{name: 'deb [signed-by=/etc/apt/keyrings/app.gpg] https://example.com/apt stable main', "+
				"file: /etc/apt/sources.list.d/app.list, key_url: 'salt://app/key.asc'}"),
			planner(managedRepo)),
		state.Declare(doc("pkgrepo.absent", "Remove a package repository, and the key that keyid names.",
			"{name: 'deb https://example.com/apt stable main'}"), planner(absentRepo)),
	}
}

func repoFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(doc("pkg.list_repos", "Describe the configured repositories.", ""),
			function(func(sys *system, args struct {
				BaseDirs []string `arg:"basedir" help:"dnf: the folders of the .repo files, in place of /etc/yum.repos.d."`
				_        struct{} `unknown:"warn" unsupported:"root" ignored:"strict_config"`
			}) (any, error) {
				store, err := sys.repos(repoArgs{BaseDirs: args.BaseDirs})
				if err != nil {
					return nil, err
				}
				return store.list(), nil
			})),
		module.Declare(doc("pkg.get_repo", "Describe a repository, or return an empty mapping.", "{repo: epel}"),
			function(getRepo)).
			Order("repo,basedir"),
		module.Declare(
			doc("pkg.expand_repo_def",
				"Describe an apt repository as pkg.mod_repo would leave it, and change nothing.",
				"{repo: 'deb https://example.com/apt stable main'}"), function(expandRepo)),
		module.Declare(doc("pkg.mod_repo", "Add or change a repository, and describe it.",
			"{repo: app, baseurl: 'https://example.com/rpm'}"), function(func(sys *system, args repoArgs) (any, error) {
			if plan, err := managedRepo(sys, args); err != nil {
				return nil, err
			} else if plan.Apply != nil {
				if _, err := plan.Apply(); err != nil {
					return nil, err
				}
			}
			repo, err := getRepo(sys, args)
			return value.DictOf(args.Name, repo), err
		})).Order("repo,saltenv,aptkey").OrderOnRedHat("repo,basedir"),
		module.Declare(doc("pkg.del_repo", "Remove a repository.", "{repo: epel}"),
			function(func(sys *system, args repoArgs) (any, error) {
				plan, err := absentRepo(sys, args)
				if err != nil || plan.Apply == nil {
					return plan.Comment, err
				}
				outcome, err := plan.Apply()
				return outcome.Comment, err
			})).Order("repo,basedir"),
	}
}

func getRepo(sys *system, args repoArgs) (any, error) {
	args, err := args.resolved(sys)
	if err != nil {
		return nil, err
	}
	store, err := sys.repos(args)
	if err != nil {
		return nil, err
	}
	return store.get(args)
}

func expandRepo(sys *system, args repoArgs) (any, error) {
	_, familyErr := only[apt](sys, "pkg.expand_repo_def")
	args, err := args.resolved(sys)
	if err = cmp.Or(familyErr, err, args.check()); err != nil {
		return nil, err
	}
	store, err := sys.repos(args)
	if err == nil {
		err = store.put(args)
	}
	if err != nil {
		return nil, err
	}
	return store.get(args)
}

// editRepos returns the edited store, and what Salt would report of the edit.
func editRepos(sys *system, args repoArgs, edit func(repoStore, repoArgs) error) (*files, *value.Dict, error) {
	store, err := sys.repos(args)
	if err = errors.Join(err, args.check()); err != nil {
		return nil, nil, err
	}
	before, err := store.get(args)
	if err == nil {
		err = edit(store, args)
	}
	changes := value.NewDict()
	if err != nil || len(store.edits().changed()) == 0 {
		return store.edits(), changes, err
	}
	after, err := store.get(args)
	for key, updated := range after.All() {
		if old := before.Get(key); before.Len() > 0 && !value.Equal(old, updated) {
			changes.Set(key, change(hidden(key, old), hidden(key, updated)))
		}
	}
	if changes.Len() == 0 {
		changes.Set("repo", hidden("repo", args.Name))
	}
	return store.edits(), changes, err
}

// hidden takes passwords out of a setting, those in URLs too.
func hidden(key, setting any) any {
	text, isText := value.AsString(setting)
	if !isText {
		return setting
	}
	if strings.Contains(value.Str(key), "password") {
		return "XXX-REDACTED-XXX"
	}
	return secret.HideLogins(text)
}

func managedRepo(sys *system, args repoArgs) (state.Plan, error) {
	name := hidden("name", args.Name)
	args, err := args.resolved(sys)
	if err != nil {
		return state.Plan{}, err
	}
	if args.project != "" {
		store, err := sys.repos(args)
		if err != nil {
			return state.Plan{}, err
		}
		if described, _ := store.get(args); described.Len() == 0 {
			return planCopr(sys, args, name)
		}
	}
	edits, changes, err := editRepos(sys, args, repoStore.put)
	if err != nil {
		return state.Plan{}, err
	}
	keyPlanner := planKey
	if args.archive != nil {
		keyPlanner = planPPAKey
	}
	addKey, err := keyPlanner(sys, args, changes)
	if err != nil || changes.Len() == 0 {
		return state.Plan{Comment: fmt.Sprintf("Package repo '%s' already configured", name)}, err
	}
	return state.Plan{Comment: fmt.Sprintf("Package repo '%s' would be configured.", name), Changes: changes,
		Apply: func() (state.Outcome, error) {
			if err := addKey(); err != nil {
				return state.Outcome{}, err
			}
			if err := edits.save(); err != nil {
				return state.Outcome{}, err
			}
			sys.setRefreshed(false)
			_, isApt := sys.manager.(apt)
			outcome := state.Outcome{Comment: fmt.Sprintf("Configured package repo '%s'", name), Changes: changes}
			return outcome, sys.freshen(new(isApt && args.Refresh), options{})
		}}, nil
}

func absentRepo(sys *system, args repoArgs) (state.Plan, error) {
	args, err := args.resolved(sys)
	if err != nil {
		return state.Plan{}, err
	}
	edits, changes, err := editRepos(sys, args, repoStore.drop)
	name := hidden("name", args.Name)
	if err != nil || changes.Len() == 0 {
		return state.Plan{Comment: fmt.Sprintf("Package repo %s is absent", name)}, err
	}
	return state.Plan{Comment: fmt.Sprintf("Package repo '%s' will be removed.", name), Changes: changes,
		Apply: func() (state.Outcome, error) {
			// Launchpad is asked first: once the PPA is gone, no later run would come back for its key.
			if args.KeyIDPPA && args.archive != nil {
				fingerprint, err := args.archive.fingerprint(sys.call)
				if err != nil {
					return state.Outcome{}, err
				}
				args.KeyIDs = []string{fingerprint}
			}
			if err := edits.save(); err != nil {
				return state.Outcome{}, err
			}
			sys.setRefreshed(false)
			return state.Outcome{
				Comment: fmt.Sprintf("Removed repo %s", name), Changes: changes,
			}, removeKeys(sys, args.KeyIDs, changes)
		}}, nil
}
