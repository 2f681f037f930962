package file

import (
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

// content is what a file should hold: data, or else what the file at path does.
type content struct {
	data string
	path string
	// sum is the hash of the file at path, where that is known already.
	sum fetch.Sum
}

// isIn tells whether a regular file holds the content.
func (c *content) isIn(path string, info fs.FileInfo) (bool, error) {
	if c.path == "" {
		if info.Size() != int64(len(c.data)) && info.Size() > hostfs.MaxDiffSize {
			return false, nil
		}
		present, err := os.ReadFile(path)
		return string(present) == c.data, err
	}
	wanted := c.sum
	if wanted.IsZero() {
		var err error
		if wanted, err = fetch.HashFile(c.path, ""); err != nil {
			return false, err
		}
	}
	present, err := fetch.HashFile(path, wanted.Type)
	return present == wanted, err
}

func (c *content) writeTo(path string, perms hostfs.Perms) error {
	if c.path != "" {
		return hostfs.CopyFile(c.path, path, perms)
	}
	return hostfs.Replace(path, strings.NewReader(c.data), perms)
}

// diffFrom describes the change from a file that does not hold the content.
func (c *content) diffFrom(path string) (string, error) {
	old, updated, err := c.textsFrom(path)
	if old == updated {
		return hostfs.LargeDiff, err
	}
	return hostfs.Diff(old, updated), err
}

// textsFrom returns what a file holds and what it is to hold, as far as a diff needs them.
func (c *content) textsFrom(path string) (old, updated string, err error) {
	old, err = readForDiff(path)
	updated = c.data
	if err == nil && c.path != "" {
		updated, err = readForDiff(c.path)
	}
	return old, updated, err
}

// checkSignature checks the content itself, so a template's signature is on what it renders to.
func (c *content) checkSignature(step *state.Step, options fetch.Options) error {
	if c.path != "" || !value.Truth(options.Signing.Signature) {
		return options.CheckSignature(step.Call, step.Env, c.path)
	}
	path, err := saveRendered(step.Call, c.data)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(path) }()
	return options.CheckSignature(step.Call, step.Env, path)
}

// readForDiff reads a file only as far as shows that it is too large for a diff.
func readForDiff(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, hostfs.MaxDiffSize+1))
	return string(data), err
}
