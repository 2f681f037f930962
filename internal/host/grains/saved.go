package grains

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// savedGrains are the changes that functions have made. Salt writes them into the grains file; brine keeps them apart,
// and leaves that file to its author. A change lasts until the file says something new about its grain, so the later
// of the two wins, as it would in one file.
type savedGrains struct {
	Changes []change `json:"changes"`
}

type change struct {
	Key     value.Box `json:"key"`
	Value   value.Box `json:"value"`
	Deleted bool      `json:"deleted,omitempty"`
	// InFile and FileValue are what the grains file said when the change was made.
	InFile    bool      `json:"in_file,omitempty"`
	FileValue value.Box `json:"file_value"`
}

func (g *savedGrains) dropOutdated(file *value.Dict) (dropped bool) {
	before := len(g.Changes)
	g.Changes = slices.DeleteFunc(g.Changes, func(c change) bool {
		now, inFile := file.Lookup(c.Key.V)
		return inFile != c.InFile || value.Repr(now) != value.Repr(c.FileValue.V) && !value.Equal(now, c.FileValue.V)
	})
	return len(g.Changes) < before
}

func (g *savedGrains) over(file *value.Dict) *value.Dict {
	grains := file.Clone()
	for _, c := range g.Changes {
		if c.Deleted {
			grains.Delete(c.Key.V)
		} else {
			grains.Set(c.Key.V, c.Value.V)
		}
	}
	return grains
}

func (g *savedGrains) apply(edit module.GrainEdit, file *value.Dict) {
	record := func(key, item any, deleted bool) {
		g.Changes = slices.DeleteFunc(g.Changes, func(c change) bool { return value.Equal(c.Key.V, key) })
		if fileValue, inFile := file.Lookup(key); inFile || !deleted {
			g.Changes = append(g.Changes, change{plain(key), plain(item), deleted, inFile, plain(fileValue)})
		}
	}
	for key, item := range edit.Set.All() {
		record(key, item, false)
	}
	for _, key := range edit.Delete {
		record(key, nil, true)
	}
}

func plain(v any) value.Box {
	return value.Box{V: value.Copy(value.Unmark(v))}
}

func (s *Store) savedPath() string {
	return filepath.Join(s.options.DataDir, "grains.json")
}

func (s *Store) readSaved() (*savedGrains, error) {
	saved := &savedGrains{}
	data, err := os.ReadFile(s.savedPath())
	if errors.Is(err, fs.ErrNotExist) {
		return saved, nil
	}
	if err == nil {
		err = json.Unmarshal(data, saved)
	}
	if err != nil {
		return nil, fmt.Errorf("the saved grains in %s cannot be read: %w", s.savedPath(), err)
	}
	return saved, nil
}

// editSaved holds a lock across processes, since an agent and its salt-call share the file.
func (s *Store) editSaved(edit func(saved *savedGrains, file *value.Dict)) error {
	unlock, err := atomicfile.Lock(s.savedPath() + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	file, err := s.readFile()
	if err != nil {
		return err
	}
	saved, err := s.readSaved()
	if err != nil {
		return err
	}
	saved.dropOutdated(file)
	edit(saved, file)
	data, err := json.Marshal(saved)
	if err == nil {
		err = atomicfile.Write(s.savedPath(), data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("the grains cannot be saved: %w", err)
	}
	s.static, s.current = saved.over(file), nil
	return nil
}
