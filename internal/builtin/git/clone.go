package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// cloning is a first clone into a repo's directory.
type cloning struct {
	repo
	from    remote
	force   bool
	options []string
	// finish, if set, brings the new clone to the wanted revision, and adds to the changes.
	finish func(changes *value.Dict) error
}

func (c cloning) plan() (state.Plan, error) {
	inTheWay, err := occupied(c.dir)
	if err != nil {
		return state.Plan{}, err
	}
	if inTheWay && !c.force {
		return state.Plan{}, fmt.Errorf(
			"target '%s' exists, is non-empty and is not a git repository. "+
				"Set 'force_clone' to True to replace its contents", c.dir)
	}
	changes := value.DictOf("new", c.from.url+" => "+c.dir)
	if inTheWay {
		changes.Set("forced clone", true)
	}
	comment := fmt.Sprintf("Repository %s would be cloned to %s", c.from.url, c.dir)
	return state.Plan{Comment: comment, Changes: changes, Apply: func() (state.Outcome, error) {
		clone := c.into
		if inTheWay {
			clone = c.over
		}
		if err := clone(c.dir); err != nil {
			return state.Outcome{}, fmt.Errorf("clone failed: %w", err)
		}
		outcome := state.Outcome{Comment: c.from.url + " cloned to " + c.dir, Changes: changes}
		if c.finish == nil {
			return outcome, nil
		}
		return outcome, c.finish(changes)
	}}, nil
}

func (c cloning) into(dir string) error {
	_, err := c.from.run(c.outside(),
		slices.Concat([]string{"clone", "--quiet"}, c.options, []string{"--", c.from.url, dir})...)
	return err
}

// over replaces a directory's contents, but only once the clone is whole.
func (c cloning) over(dir string) error {
	staging := atomicfile.TemporaryName(filepath.Join(dir, "clone"))
	defer os.RemoveAll(staging)
	if err := c.into(staging); err != nil {
		return err
	}
	if err := empty(dir, filepath.Base(staging)); err != nil {
		return err
	}
	entries, err := os.ReadDir(staging)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(staging, entry.Name()), filepath.Join(dir, entry.Name())))
	}
	return err
}

// obtain returns a revision's full commit id. What the usual refs did not bring, it asks the remote for by name.
func (r repo) obtain(from remote, wanted revision) (string, error) {
	commit, err := r.commit(wanted.commit)
	if commit != "" || err != nil {
		return commit, err
	}
	name := wanted.ref
	if name == "" {
		name = wanted.commit
	}
	fetchErr := from.fetch(r, name)
	if commit, err = r.commit(wanted.commit); commit == "" && err == nil {
		err = errors.Join(noRevision(wanted.commit), fetchErr)
	}
	return commit, err
}
