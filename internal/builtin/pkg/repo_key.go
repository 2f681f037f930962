package pkg

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

const trustedKeys = "/etc/apt/trusted.gpg.d"

type keyArgs struct {
	KeyURL        string   `arg:"key_url,keyword" help:"apt: the source of the signing key."`
	KeyText       string   `arg:"key_text,keyword" help:"apt: the signing key itself."`
	KeyIDs        []string `arg:"keyid,keyword" help:"apt: the ids of signing keys to get from keyserver. This needs gpg. It also needs dirmngr, and neither uses proxy_host."`
	KeyServer     string   `arg:"keyserver,keyword" help:"apt: the server that has them."`
	AllowInsecure bool     `arg:"allow_insecure_key,keyword" default:"true" help:"apt: allow a key_url that starts with http:."`
	Saltenv       string   `arg:"saltenv,keyword" help:"The environment of a salt:// key_url."`
}

func (k keyArgs) check() error {
	switch {
	case k.KeyURL != "" && k.KeyText != "" || k.KeyURL+k.KeyText != "" && len(k.KeyIDs) > 0:
		return errors.New("only one of key_url, key_text and keyid is allowed")
	case len(k.KeyIDs) > 0 && k.KeyServer == "":
		return errors.New("both keyserver and keyid are required")
	case strings.HasPrefix(k.KeyURL, "http:") && !k.AllowInsecure:
		return errors.New("a key_url that starts with http: needs allow_insecure_key")
	}
	return nil
}

// planKey adds to changes if the repository's key is not in place, and returns what puts it there. A key from the
// network is fetched only with another change, or if its file is missing, so that a settled run needs no network.
func planKey(sys *system, args repoArgs, changes *value.Dict) (func() error, error) {
	nothing := func() error { return nil }
	if _, isApt := sys.manager.(apt); !isApt || args.KeyURL+args.KeyText == "" && len(args.KeyIDs) == 0 {
		return nothing, nil
	}
	source, err := args.source()
	if err = cmp.Or(err, args.keyArgs.check()); err != nil {
		return nil, err
	}
	path, err := keyPath(source, args.KeyIDs)
	if err != nil {
		return nil, err
	}
	current, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	stale := len(current) == 0
	if remote := args.KeyText == "" && !strings.HasPrefix(args.KeyURL, "salt:"); !stale && !remote {
		key, err := args.key(sys, path)
		if err != nil {
			return nil, err
		}
		stale = !bytes.Equal(key, current)
	}
	if stale && changes.Len() == 0 {
		changes.Set("key", path)
	}
	return func() error {
		key, err := args.key(sys, path)
		if err != nil {
			return err
		}
		return writeKey(path, key)
	}, nil
}

func writeKey(path string, key []byte) error {
	if err := hostfs.MakeDirs(filepath.Dir(path), hostfs.Perms{Mode: hostfs.Mode{Bits: 0o755, Set: true}}); err != nil {
		return err
	}
	return atomicfile.Write(path, key, 0o644)
}

// keyPath is the line's own keyring, or else a file among those that apt trusts for every repository.
func keyPath(source aptSource, ids []string) (string, error) {
	if path := source.option("signed-by"); filepath.IsAbs(path) {
		return path, nil
	}
	if len(ids) > 0 {
		return pathOfIDs(ids)
	}
	sum, err := fetch.Hash(strings.NewReader(strings.TrimRight(source.uri, "/")), "sha256")
	return filepath.Join(trustedKeys, "brine-"+sum.Hex[:16]+".gpg"), err
}

func pathOfIDs(ids []string) (string, error) {
	name := strings.ToUpper(strings.Join(ids, "-"))
	if strings.Trim(name, "0123456789ABCDEFX-") != "" {
		return "", fmt.Errorf("keyid must be hexadecimal, not '%s'", strings.Join(ids, ", "))
	}
	return filepath.Join(trustedKeys, "brine-"+name+".gpg"), nil
}

// key returns the key in the form that apt expects of a file with this name.
func (k keyArgs) key(sys *system, path string) (_ []byte, err error) {
	text := k.KeyText
	if k.KeyURL != "" {
		text, err = readSource(sys.call, k.KeyURL, k.Saltenv)
	} else if len(k.KeyIDs) > 0 {
		text, err = k.receive(sys)
	}
	if err != nil {
		return nil, err
	}
	packets, err := dearmor(text)
	if err != nil || !strings.HasSuffix(path, ".asc") {
		return packets, err
	}
	if string(packets) == text {
		return nil, fmt.Errorf("the key is binary, so apt could not read it from '%s': end that name in .gpg", path)
	}
	return []byte(text), nil
}

func (k keyArgs) receive(sys *system) (text string, err error) {
	err = withGPG(sys.call.Context, func(gpg func(...string) (string, error)) error {
		if _, err = gpg(append([]string{"--keyserver=" + k.KeyServer, "--recv-keys", "--"}, k.KeyIDs...)...); err == nil {
			text, err = gpg("--armor", "--export")
		}
		return err
	})
	return text, err
}

// dearmor returns the packets of OpenPGP public keys, given as text or as they are.
func dearmor(text string) ([]byte, error) {
	packets := []byte(text)
	if blocks := strings.Split(text, "-----BEGIN PGP PUBLIC KEY BLOCK-----"); len(blocks) > 1 {
		packets = nil
		for _, block := range blocks[1:] {
			body, _, whole := strings.Cut(block, "-----END")
			var encoded strings.Builder
			for line := range strings.Lines(body) {
				if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != 5 || line[0] != '=') {
					encoded.WriteString(line)
				}
			}
			decoded, err := base64.StdEncoding.DecodeString(encoded.String())
			if err != nil || !whole {
				return nil, errors.New("the key is cut short or damaged")
			}
			packets = append(packets, decoded...)
		}
	}
	// The first byte is the tag of a public key packet, in the old format or the new.
	if len(packets) == 0 || packets[0]&0xfc != 0x98 && packets[0] != 0xc6 {
		return nil, errors.New("the key is not an OpenPGP public key")
	}
	return packets, nil
}

func removeKeys(sys *system, ids []string, changes *value.Dict) error {
	if _, isApt := sys.manager.(apt); !isApt || len(ids) == 0 {
		return nil
	}
	err := distrust(sys.call.Context, ids)
	if err == nil {
		changes.Set("keyid", strings.Join(ids, ","))
	}
	return err
}
