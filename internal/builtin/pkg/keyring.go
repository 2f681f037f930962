package pkg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

// withGPG lends gpg an empty home, so that root's own keys are neither read nor changed.
func withGPG(ctx context.Context, work func(gpg func(arguments ...string) (string, error)) error) error {
	home, err := os.MkdirTemp("", "brine-gpg")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	return work(func(arguments ...string) (string, error) {
		return shell.Output(ctx, append([]string{"gpg", "--batch", "--homedir", home}, arguments...)...)
	})
}

// trustedKeyrings are those that apt trusts for every repository.
func trustedKeyrings() []string {
	return slices.Concat(hostfs.Glob("/etc/apt/trusted.gpg"), hostfs.Glob(trustedKeys+"/*.gpg"),
		hostfs.Glob(trustedKeys+"/*.asc"))
}

func keyringsIn(folder string) (files []string, _ error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); hostfs.IsFile(path) && !strings.HasSuffix(path, "~") {
			files = append(files, path)
		}
	}
	return files, err
}

// readKeyrings describes each file's keys by their ids. It passes over a file that apt could not use either.
func readKeyrings(ctx context.Context, files []string) (map[string]*value.Dict, error) {
	found := map[string]*value.Dict{}
	return found, withGPG(ctx, func(gpg func(...string) (string, error)) error {
		for _, path := range files {
			content, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			if _, notKey := dearmor(string(content)); notKey != nil {
				continue
			}
			listing, err := gpg("--with-colons", "--with-fingerprint", "--with-fingerprint", "--import-options",
				"show-only", "--import", "--", path)
			if err != nil {
				return fmt.Errorf("cannot read %s: %w", path, err)
			}
			found[path] = parseKeys(listing)
		}
		return nil
	})
}

// parseKeys reads the listing that doc/DETAILS of GnuPG describes. As in Salt, a key shows its last name and subkey.
func parseKeys(listing string) *value.Dict {
	keys := value.NewDict()
	var key, part *value.Dict
	for line := range strings.Lines(listing) {
		fields := append(strings.Split(strings.TrimSpace(line), ":"), make([]string, 12)...)
		number := func(at int) any {
			if parsed, err := strconv.Atoi(fields[at]); err == nil {
				return parsed
			}
			return nil
		}
		described := value.DictOf("algorithm", number(3), "bits", number(2), "capability", value.OrNone(fields[11]),
			"date_creation", number(5), "date_expiration", number(6), "keyid", fields[4],
			"validity", value.OrNone(fields[1]))
		switch {
		case fields[0] == "pub":
			key, part = described, described
			keys.Set(fields[4], key)
		case key == nil:
		case fields[0] == "sub":
			part = described
			key.Set("subkey", part)
		case fields[0] == "fpr":
			part.Set("fingerprint", fields[9])
		case fields[0] == "uid":
			key.Update(value.DictOf("uid", fields[9], "uid_hash", fields[7]))
		}
	}
	return keys
}

// removeKeyring deletes the files that hold a key, and tells whether there were any. It spares one with other keys.
func removeKeyring(ctx context.Context, files []string, id string) (removed bool, _ error) {
	const shortest = 8
	ending := strings.TrimPrefix(strings.ToUpper(id), "0X")
	if len(ending) < shortest {
		return false, fmt.Errorf("the keyid '%s' is shorter than %d digits", id, shortest)
	}
	byFile, err := readKeyrings(ctx, files)
	if err != nil {
		return false, err
	}
	for _, path := range sortedKeys(byFile) {
		keys := byFile[path]
		switch {
		case !slices.ContainsFunc(keys.Keys(), func(key any) bool {
			return strings.HasSuffix(keys.GetDict(key).GetString("fingerprint"), ending)
		}):
		case keys.Len() > 1:
			err = errors.Join(err, fmt.Errorf("%s holds other keys besides %s, and is left as it is", path, id))
		default:
			removed, err = true, errors.Join(err, os.Remove(path))
		}
	}
	return removed, err
}

// distrust removes keys from those that apt trusts for every repository.
func distrust(ctx context.Context, ids []string) error {
	path, err := pathOfIDs(ids)
	switch {
	case err != nil:
		return err
	case hostfs.Exists(path):
		return os.Remove(path)
	case shell.Which("apt-key") != "":
		// It can also take one key out of a file of several.
		_, err = shell.Output(ctx, append([]string{"apt-key", "del"}, ids...)...)
		return err
	}
	for _, id := range ids {
		_, failure := removeKeyring(ctx, trustedKeyrings(), id)
		err = errors.Join(err, failure)
	}
	return err
}
