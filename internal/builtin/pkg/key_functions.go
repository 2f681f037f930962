package pkg

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/brine-sh/brine/internal/fetch"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/value"
)

func keyFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(doc("pkg.add_repo_key", "Give apt a signing key.", "{path: 'salt://app/key.asc'}"), function(addRepoKey)),
		module.Declare(doc("pkg.del_repo_key", "Remove a key that apt trusts for every repository, and return its id.", "{keyid: 0123ABCD}"), function(func(sys *system, args struct {
			Name  string   `arg:"name" help:"Unused."`
			KeyID string   `arg:"keyid,keyword,required" help:"The key's id."`
			_     struct{} `unsupported:"aptkey,keydir,keyid_ppa"`
		}) (any, error) {
			if _, err := only[apt](sys, "pkg.del_repo_key"); err != nil {
				return nil, err
			}
			return args.KeyID, removeKeys(sys, []string{args.KeyID}, value.NewDict())
		})),
	}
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

func addRepoKey(sys *system, args addKeyArgs) (any, error) {
	source := keyArgs{KeyURL: args.Path, KeyText: args.Text, KeyServer: args.KeyServer, AllowInsecure: true, Saltenv: args.Saltenv}
	if args.Path+args.Text == "" {
		if source.KeyIDs = args.KeyIDs; len(args.KeyIDs) == 0 {
			return nil, errors.New("one of path, text and keyid is required")
		}
	}
	_, familyErr := only[apt](sys, "pkg.add_repo_key")
	file, err := args.destination()
	if err = cmp.Or(familyErr, source.check(), err); err != nil {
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
