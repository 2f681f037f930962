package ssh

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

func hostKeys(_ *module.Call, args struct {
	Folder  string `arg:"keydir" default:"/etc/ssh" help:"Where the keys are."`
	Private bool   `arg:"private" default:"true" help:"Include the private keys."`
	Certs   bool   `arg:"certs" default:"true" help:"Include the certificates."`
}) (any, error) {
	files, err := os.ReadDir(args.Folder)
	keys := value.NewDict()
	for _, file := range files {
		rest, isHostKey := strings.CutPrefix(file.Name(), "ssh_host_")
		kind, suffix, isKey := strings.Cut(rest, "_key")
		if isHostKey && isKey && (suffix == ".pub" || suffix == "" && args.Private || suffix == "-cert.pub" && args.Certs) {
			// As in Salt, a key that only root may read is empty for others.
			content, _ := os.ReadFile(filepath.Join(args.Folder, file.Name()))
			keys.Set(kind+suffix, strings.TrimSpace(string(content)))
		}
	}
	return keys, err
}

// keyNames returns the files that an argument asks for: one, none for False, or else the usual ones.
func keyNames(given any, suffix string) []string {
	if name, _ := value.AsString(given); name != "" {
		return []string{name}
	} else if given == false {
		return nil
	}
	return []string{"id_rsa" + suffix, "id_dsa" + suffix, "id_ecdsa" + suffix, "id_ed25519" + suffix}
}

func userKeys(call *module.Call, args struct {
	usersArg
	Public  any `arg:"pubfile" help:"The public key's file, in .ssh unless it is absolute. False leaves public keys out."`
	Private any `arg:"prvfile" help:"The same for private keys."`
}) (any, error) {
	return args.each(call, func(user string) (*value.Dict, error) {
		keys := value.NewDict()
		account, err := shell.LookupUser(call.Context, user)
		if errors.Is(err, shell.ErrNoUser) {
			return keys, nil
		} else if err != nil {
			return nil, err
		}
		for _, name := range append(keyNames(args.Public, ".pub"), keyNames(args.Private, "")...) {
			path := name
			if filepath.IsAbs(name) {
				name = filepath.Base(name)
			} else {
				path = filepath.Join(account.Home, ".ssh", name)
			}
			if err := checkLinks(path); err != nil {
				return nil, err
			}
			if content, err := os.ReadFile(path); err == nil {
				keys.Set(name, strings.TrimSpace(string(content)))
			} else if !isMissing(err) && !errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
		}
		return keys, nil
	})
}

func isEncrypted(_ *module.Call, args struct {
	Path string `arg:"key,required" help:"The private key's file."`
}) (any, error) {
	content, err := os.ReadFile(args.Path)
	if err != nil {
		return nil, err
	}
	_, err = ssh.ParseRawPrivateKey(content)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return true, nil
	}
	return false, err
}
