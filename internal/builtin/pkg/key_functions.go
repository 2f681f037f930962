package pkg

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
)

func keyFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(doc("pkg.add_repo_key", "Give apt or rpm a signing key.", "{path: 'salt://app/key.asc'}"),
			function(addRepoKey)).
			OrderOnRedHat("path,text,root,saltenv"),
		module.Declare(
			doc("pkg.del_repo_key", "Remove a signing key. On apt return its id, or False if keydir does not have "+
				"it. A file that holds other keys too is not deleted. On dnf it removes nothing but a key.",
				"{keyid: 0123ABCD}"), function(deleteRepoKey)).
			OrderOnRedHat("keyid,root"),
		module.Declare(doc("pkg.get_repo_keys", "Describe apt's signing keys by their ids, or list rpm's. On apt it "+
			"needs gpg 2.1.23 or later.", ""),
			function(listRepoKeys)).
			OrderOnRedHat("info,root"),
	}
}

type keyPlace struct {
	Trusted *bool  `arg:"aptkey" help:"apt: False means the keys in keydir, for signed-by, and not those that are trusted for every repository."`
	KeyDir  string `arg:"keydir" default:"/etc/apt/keyrings" help:"apt: the folder of those keys."`
	rootArg
}

func (p keyPlace) trusted() bool { return p.Trusted == nil || *p.Trusted }

func listRepoKeys(sys *system, args struct {
	keyPlace
	Info bool     `arg:"info,keyword" help:"dnf: describe each key."`
	_    struct{} `unknown:"warn"`
}) (any, error) {
	sys, err := args.in(sys)
	if err != nil {
		return nil, err
	}
	if m, isDnf := sys.manager.(dnf); isDnf && args.Info {
		return m.describeKeys(sys.call.Context)
	} else if isDnf {
		return m.keys(sys.call.Context)
	}
	files := trustedKeyrings()
	if !args.trusted() {
		if files, err = keyringsIn(args.KeyDir); err != nil {
			return nil, err
		}
	}
	byFile, err := readKeyrings(sys.call.Context, files)
	keys := value.NewDict()
	for _, path := range sortedKeys(byFile) {
		keys.Update(byFile[path])
	}
	return keys, err
}

type deleteKeyArgs struct {
	Name string `arg:"name" help:"apt: the PPA, as ppa:owner/name, for keyid_ppa."`
	keyPlace
	KeyID string   `arg:"keyid,keyword" help:"The key's id, or on dnf its name."`
	OfPPA bool     `arg:"keyid_ppa,keyword" help:"Remove the key that Launchpad names for the PPA."`
	_     struct{} `unknown:"warn"`
}

// identify returns the id to look for, and the one to report: Salt shortens a PPA's.
func (a deleteKeyArgs) identify(sys *system) (id, shown string, _ error) {
	if !a.OfPPA && a.KeyID != "" {
		return a.KeyID, a.KeyID, nil
	} else if !a.OfPPA || !strings.HasPrefix(a.Name, "ppa:") {
		return "", "", errors.New("give keyid, or keyid_ppa and a name such as ppa:owner/name")
	}
	repo, err := repoArgs{Name: a.Name}.resolved(sys)
	if err == nil {
		id, err = repo.archive.fingerprint(sys.call)
	}
	return id, id[max(0, len(id)-8):], err
}

func deleteRepoKey(sys *system, args deleteKeyArgs) (any, error) {
	sys, err := args.in(sys)
	if err != nil {
		return nil, err
	}
	ctx := sys.call.Context
	if m, isDnf := sys.manager.(dnf); isDnf {
		return true, m.removeKey(ctx, args.KeyID)
	}
	id, shown, err := args.identify(sys)
	if err != nil {
		return nil, err
	} else if args.trusted() {
		return shown, distrust(ctx, []string{id})
	}
	files, err := keyringsIn(args.KeyDir)
	if err != nil {
		return nil, err
	}
	if removed, err := removeKeyring(ctx, files, id); !removed || err != nil {
		return false, err
	}
	return shown, nil
}

type addKeyArgs struct {
	Path      string   `arg:"path" help:"The source of the key."`
	Text      string   `arg:"text" help:"The key itself."`
	KeyServer string   `arg:"keyserver" help:"The server that has the key. This needs gpg."`
	KeyIDs    []string `arg:"keyid" help:"Its id there."`
	Saltenv   string   `arg:"saltenv" help:"The environment of a salt:// source."`
	Trusted   bool     `arg:"aptkey" default:"true" help:"Trust it for every repository. Otherwise write it to keydir, for signed-by."`
	KeyDir    string   `arg:"keydir" default:"/etc/apt/keyrings" help:"The folder for a key that is not trusted everywhere."`
	KeyFile   string   `arg:"keyfile" help:"Its name there. The default is the source's."`
	rootArg
}

// destination is empty for a key that is named after its own hash.
func (a addKeyArgs) destination() (string, error) {
	switch name := cmp.Or(a.KeyFile, path.Base(a.Path)); {
	case a.Trusted && len(a.KeyIDs) > 0:
		return pathOfIDs(a.KeyIDs)
	case a.Trusted:
		return "", nil
	case name == "." || name != filepath.Base(name) || !filepath.IsAbs(a.KeyDir):
		return "", errors.New("without aptkey, keydir must be an absolute path and keyfile a name in it")
	default:
		return filepath.Join(a.KeyDir, name), nil
	}
}

func (a addKeyArgs) addTo(sys *system, m dnf) (err error) {
	if (a.Path == "") == (a.Text == "") || a.KeyServer != "" {
		return errors.New("rpm takes a key from one of path and text")
	} else if a.Path != "" {
		if a.Text, err = readSource(sys.call, a.Path, a.Saltenv); err != nil {
			return err
		}
	}
	return m.importKey(sys.call.Context, a.Text)
}

func addRepoKey(sys *system, args addKeyArgs) (any, error) {
	sys, err := args.in(sys)
	if err != nil {
		return nil, err
	} else if m, isDnf := sys.manager.(dnf); isDnf {
		return true, args.addTo(sys, m)
	}
	source := keyArgs{
		KeyURL: args.Path, KeyText: args.Text, KeyServer: args.KeyServer, AllowInsecure: true, Saltenv: args.Saltenv,
	}
	if args.Path+args.Text == "" {
		source.KeyIDs = args.KeyIDs
		if len(args.KeyIDs) == 0 {
			return nil, errors.New("one of path, text and keyid is required")
		}
	}
	file, err := args.destination()
	if err = cmp.Or(source.check(), err); err != nil {
		return nil, err
	}
	key, err := source.key(sys, file)
	if err != nil {
		return nil, err
	}
	if file == "" {
		sum, err := fetch.Hash(bytes.NewReader(key), "sha256")
		if err != nil {
			return nil, err
		}
		file = filepath.Join(trustedKeys, fmt.Sprintf("brine-%.16s.gpg", sum.Hex))
	}
	return true, writeKey(file, key)
}
