package runas

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/brine-sh/brine/internal/host/shell"
)

// handOver gives an account a private folder, which it makes if need be, and all that is in it. The account may have
// written there before, so no link that it made is followed.
func handOver(rootDir, folder string, account shell.Account) error {
	// Root only takes back what an earlier start gave away.
	if info, err := os.Stat(folder); account.UID == 0 && (err != nil || statOf(info).Uid == 0) {
		return nil
	}
	if err := prepareParents(rootDir, folder); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != "." {
			err = give(root, path, account)
		}
		// A running agent's files come and go.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	// Last, so that a start which is cut short leaves the work to the next.
	return give(root, ".", account)
}

func give(root *os.Root, path string, account shell.Account) error {
	info, err := root.Lstat(path)
	if err != nil {
		return err
	}
	// A file with a second name, such as an object of a local git remote, is also someone else's.
	if stat := statOf(info); int(stat.Uid) == account.UID || !info.IsDir() && stat.Nlink > 1 {
		return nil
	}
	return root.Lchown(path, account.UID, account.GID)
}

// prepareParents makes the folders above path, and lets all users pass through the shared ones.
func prepareParents(rootDir, path string) error {
	parent := filepath.Dir(path)
	if parent == path {
		return nil
	}
	if err := prepareParents(rootDir, parent); err != nil {
		return err
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 && statOf(info).Uid != 0 {
		return fmt.Errorf("%s is a link that root does not own", path)
	}
	info, err := os.Stat(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.Join(os.Mkdir(parent, 0o755), os.Chmod(parent, 0o755))
	} else if err != nil {
		return err
	}
	if info.Mode()&0o011 != 0o011 && isShared(rootDir, parent) {
		return os.Chmod(parent, info.Mode()|0o011)
	}
	return nil
}

// isShared tells whether a folder only leads to brine's own. Root may have made it private along with those.
func isShared(rootDir, folder string) bool {
	inside, _ := filepath.Rel(rootDir, folder)
	if inside == "." {
		entries, _ := os.ReadDir(folder)
		return len(entries) == 1 && entries[0].Name() == "var"
	}
	return slices.Contains([]string{"var", "var/lib", "var/lib/brine", "var/cache", "var/cache/brine", "var/run"}, inside)
}

func statOf(info fs.FileInfo) *syscall.Stat_t {
	return info.Sys().(*syscall.Stat_t)
}
