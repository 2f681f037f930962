package jinja

import (
	"encoding/hex"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
)

// fileSteps is what one look at the disk counts as.
const fileSteps = 64

// addFileFilters adds Salt's filters that look at the machine that renders.
func addFileFilters(t table) {
	t.deriving("which()", func(c *call) any {
		if !value.Truth(usable(c.self)) {
			return nil
		}
		folders := append(filepath.SplitList(os.Getenv("PATH")), "/sbin", "/bin", "/usr/sbin", "/usr/bin",
			"/usr/local/sbin", "/usr/local/bin")
		for _, folder := range slices.Insert(folders, 0, "") {
			if found, err := exec.LookPath(filepath.Join(folder, c.path())); err == nil {
				return found
			}
		}
		return nil
	})
	t.deriving("is_empty()", func(c *call) any {
		info, err := os.Stat(c.path())
		return err == nil && info.Size() == 0
	})
	t.deriving("is_text_file(blocksize=)", func(c *call) any {
		head, ok := readHead(c.path(), min(c.intArg(0, 512), c.limits.Bytes))
		return ok && charset.IsTextSample(head)
	})
	t.deriving("is_bin_file()", func(c *call) any {
		head, _ := readHead(c.path(), 2048)
		return !utf8.ValidString(head) || !charset.IsTextSample(head) || !charset.IsMostlyASCII(head)
	})
	t.deriving("file_hashsum(form=, chunk_size=)", hashFile)
	t.deriving("list_files()", func(c *call) any {
		found := value.NewList(c.path())
		c.listFiles(found, c.path(), nil)
		return found
	})
	t.deriving("get_uid()", func(c *call) any {
		if c.self == nil {
			return os.Geteuid()
		}
		account, err := user.Lookup(c.path())
		if err != nil {
			return nil
		}
		return must(strconv.Atoi(account.Uid))
	})
}

func (c *call) path() string {
	c.spend(fileSteps)
	return c.text().S
}

// openRegular refuses pipes and devices, which could block a rendering beyond its limits.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New(path + " is not a regular file")
	}
	return os.Open(path)
}

func readHead(path string, size int) (string, bool) {
	file, err := openRegular(path)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	head, err := io.ReadAll(io.LimitReader(file, int64(size)))
	return string(head), err == nil
}

func hashFile(c *call) any {
	sum, file := newHash(c.textArg(0, "sha256").S), must(openRegular(c.path()))
	defer func() { _ = file.Close() }()
	for must(io.Copy(sum, io.LimitReader(file, 1<<20))) > 0 {
		c.spend(fileSteps)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// listFiles follows links, but never back into a folder that it is in.
func (c *call) listFiles(found *value.List, folder string, within []os.FileInfo) {
	c.spend(fileSteps)
	info, err := os.Stat(folder)
	if err != nil || !info.IsDir() ||
		slices.ContainsFunc(within, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }) {
		return
	}
	// A folder that cannot be read has no entries, as in Salt.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		c.extendList(found, c.made(path))
		c.listFiles(found, path, append(within, info))
	}
}
