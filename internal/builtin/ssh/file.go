// Package ssh covers OpenSSH's authorized keys and known hosts.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

// A keyFile is a file of keys, one to a line, that is edited in memory.
type keyFile struct {
	path  string
	lines []string
	// owner is nil for a file of the system's.
	owner *shell.Account
	// unusable is why it cannot be saved. A user who is missing may yet be made by an earlier state.
	unusable error
}

// openKeyFile reads a file whose path may be relative to a user's home, and may hold sshd's tokens.
func openKeyFile(ctx context.Context, user, path string) (*keyFile, error) {
	f := &keyFile{path: path}
	if user != "" {
		account, err := shell.LookupUser(ctx, user)
		if err != nil {
			return &keyFile{unusable: err}, nil
		}
		f.owner = &account
		f.path = strings.NewReplacer("%%", "%", "%h", account.Home, "%u", user,
			"%U", strconv.Itoa(account.UID)).Replace(path)
		if !filepath.IsAbs(f.path) {
			f.path = filepath.Join(account.Home, f.path)
		}
	} else if !filepath.IsAbs(path) {
		return nil, errors.New(`if not specifying a "user", specify an absolute "config"`)
	}
	if err := checkLinks(f.path); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(f.path)
	if isMissing(err) {
		return f, nil
	}
	for line := range strings.Lines(string(content)) {
		f.lines = append(f.lines, strings.TrimSuffix(line, "\n"))
	}
	return f, err
}

// isMissing counts a path below a home that is no directory, such as /dev/null.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// checkLinks refuses a link by which a user would have root write to a file that is not that user's.
func checkLinks(path string) error {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		link, err := os.Lstat(path)
		if err != nil || !hostfs.IsLink(link) || hostfs.Raw(link).Uid == 0 {
			continue
		}
		if target, err := os.Stat(path); err != nil || hostfs.Raw(target).Uid != hostfs.Raw(link).Uid {
			return fmt.Errorf("%s is a user's link to something that is not that user's", path)
		}
	}
	return nil
}

func (f *keyFile) save() error {
	if f.unusable != nil {
		return f.unusable
	}
	var text strings.Builder
	for _, line := range f.lines {
		text.WriteString(line + "\n")
	}
	if hostfs.Exists(f.path) {
		return hostfs.Rewrite(f.path, text.String())
	}
	file := hostfs.Perms{Mode: hostfs.Mode{Bits: 0o644, Set: true}}
	folder := file.WithMode(file.Mode.ForDirs())
	if f.owner != nil {
		file = hostfs.Perms{User: f.owner.UID, Group: f.owner.GID, Mode: hostfs.Mode{Bits: 0o600, Set: true}}
		// A folder outside the home is shared by other users' files, and stays root's.
		if hostfs.Within(f.owner.Home, f.path) {
			folder = file.WithMode(file.Mode.ForDirs())
			if !hostfs.IsDir(f.owner.Home) {
				return fmt.Errorf("the home directory %s does not exist", f.owner.Home)
			}
		}
	}
	if err := hostfs.MakeDirs(filepath.Dir(f.path), folder); err != nil {
		return err
	}
	return hostfs.Replace(f.path, strings.NewReader(text.String()), file)
}
