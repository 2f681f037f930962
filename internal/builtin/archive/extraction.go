package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

// extraction is one archive.extracted state with its archive at hand.
type extraction struct {
	extractedArgs
	step    *state.Step
	source  fetch.Source
	record  record
	options toolOptions
	archive archive
	members []member
}

func (e *extraction) plan() (state.Plan, error) {
	missing, misfits, err := e.compare()
	if err != nil {
		return state.Plan{}, err
	}
	if len(misfits) > 0 && !e.Force && !e.Clean && !e.CleanParent {
		return state.Plan{}, fmt.Errorf(
			"these paths in %s have another type than in the archive; set 'force' to remove them:\n- %s", e.Name,
			strings.Join(misfits, "\n- "))
	}
	var reason string
	switch {
	case missing || len(misfits) > 0:
		reason = ", due to absence of one or more files/dirs"
	case e.HashUpdate && e.record.isOutdated():
		reason = ", due to source_hash update"
	case !e.Overwrite:
		return e.planOwnership()
	}
	return state.Plan{Comment: fmt.Sprintf("Archive %s would be extracted to %s/%s", e.source, e.Name, reason),
		Apply: func() (state.Outcome, error) {
			outcome := state.Outcome{
				Comment: fmt.Sprintf("%s extracted to %s/%s", e.source, e.Name, reason), Changes: value.NewDict(),
			}
			return outcome, e.extract(misfits, outcome.Changes)
		}}, nil
}

// compare tells whether any member is missing from the target, and which are there with another type.
func (e *extraction) compare() (missing bool, misfits []string, err error) {
	root, err := os.OpenRoot(e.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil, nil
	} else if err != nil {
		return false, nil, err
	}
	defer func() { _ = root.Close() }()
	const kinds = fs.ModeDir | fs.ModeSymlink
	wrong, last := map[string]bool{}, map[string]fs.FileMode{}
	for _, m := range e.members {
		last[m.path()] = m.mode
	}
	for _, name := range slices.Sorted(maps.Keys(last)) {
		if ancestorIn(wrong, name) != "" {
			continue
		}
		info, err := root.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			missing = true
		} else if err != nil {
			return false, nil, fmt.Errorf("cannot extract into %s: %w", e.Name, err)
		} else if info.Mode()&kinds != last[name]&kinds {
			wrong[name], misfits = true, append(misfits, name)
		}
	}
	return missing, misfits, nil
}

func (e *extraction) extract(misfits []string, changes *value.Dict) error {
	if _, err := e.perms().Access(); err != nil {
		return err
	}
	if err := e.verifyZip(); err != nil {
		return err
	}
	if err := e.clear(misfits, changes); err != nil {
		return err
	}
	if !hostfs.IsDir(e.Name) {
		if err := hostfs.MakeDirs(e.Name, hostfs.Perms{User: e.User}); err != nil {
			return err
		}
		changes.Set("directories_created", value.NewList(strings.TrimSuffix(e.Name, "/")+"/"))
	}
	if err := e.unpack(); err != nil {
		return err
	}
	changes.Set("extracted_files", value.From(e.Trim.apply(e.extractedNames())))
	misowned, err := e.misowned()
	if err == nil {
		err = e.own(misowned, changes)
	}
	if err != nil {
		return err
	}
	return e.record.save(e.Name, e.members)
}

// verifyZip finds a wrong password or damage before anything is removed or written. Listing has done that for a tar.
func (e *extraction) verifyZip() error {
	if e.archive.format != "zip" || e.options.needsTool {
		return nil
	}
	return e.archive.each(e.step.Context, func(m member) error {
		content, err := m.open()
		if err == nil {
			_, err = io.Copy(io.Discard, content)
			_ = content.Close()
		}
		if err != nil {
			return fmt.Errorf("cannot read '%s' in %s: %w", m.raw, e.source, err)
		}
		return nil
	})
}

// clear removes what clean_parent, clean and force say must go first.
func (e *extraction) clear(doomed []string, changes *value.Dict) error {
	if e.CleanParent {
		doomed = []string{"."}
	} else if e.Clean {
		doomed = slices.DeleteFunc(tops(e.members), func(name string) bool { return name == "." })
	}
	removed := value.NewList()
	for _, name := range doomed {
		path := filepath.Join(e.Name, name)
		if info, _ := hostfs.Stat(path, false); info == nil {
			continue
		} else if !hostfs.IsLink(info) && hostfs.Within(hostfs.Realpath(path), e.archive.path) {
			return fmt.Errorf("refusing to remove %s, which holds the archive", path)
		} else if err := hostfs.Remove(path); err != nil {
			return err
		}
		removed.Append(path)
		changes.Set("removed", removed)
		if e.CleanParent {
			changes.Set("removed", "Directory "+e.Name+"/ was removed prior to the extraction")
		}
	}
	return nil
}

func (e *extraction) unpack() error {
	if !e.options.needsTool {
		return e.archive.unpack(e.step.Context, e.Name, e.options.unpacking)
	}
	_, err := shell.Checked(e.step.Context, e.options.command(e.archive, e.Name))
	return err
}

// extractedNames spells directories as Salt does: with a slash, unless they come from a tar that had no options.
func (e *extraction) extractedNames() []string {
	names := make([]string, len(e.members))
	for i, m := range e.members {
		names[i] = m.raw
		if e.archive.format == "tar" && e.Options.S == "" {
			names[i] = strings.TrimSuffix(m.raw, "/")
		}
	}
	return names
}

func (e *extraction) perms() hostfs.Perms {
	return hostfs.Perms{User: e.User, Group: e.Group}.Resolve()
}

func (e *extraction) planOwnership() (state.Plan, error) {
	const present = "All files in archive are already present"
	misowned, err := e.misowned()
	if err == nil && !e.record.isOutdated() {
		// Files that were there before the first run count as this archive's, so that the next one can be told apart.
		err = e.record.save(e.Name, e.members)
	}
	if err != nil || len(misowned) == 0 {
		return state.Plan{Comment: present}, err
	}
	return state.Plan{
		Comment: present + ". Ownership would be updated on one or more files/directories.",
		Changes: value.DictOf("updated ownership", true),
		Apply: func() (state.Outcome, error) {
			outcome := state.Outcome{Comment: present, Changes: value.NewDict()}
			return outcome, e.own(misowned, outcome.Changes)
		},
	}, nil
}

func (e *extraction) misowned() (paths []string, err error) {
	if e.User == nil && e.Group == nil {
		return nil, nil
	}
	roots := []string{e.OwnershipOn}
	if e.OwnershipOn == "" {
		roots = tops(e.members)
		for i, name := range roots {
			roots[i] = filepath.Join(e.Name, name)
		}
	}
	perms := e.perms()
	for _, root := range roots {
		err = errors.Join(err, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err == nil && perms.Differences(info).Len() > 0 {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths, err
}

func (e *extraction) own(paths []string, changes *value.Dict) error {
	perms := e.perms()
	for _, path := range paths {
		if err := perms.Apply(path, false); err != nil {
			return err
		}
		changes.Set("updated ownership", true)
	}
	return nil
}
