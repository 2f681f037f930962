package control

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

// Table is named as its key in pillar and in the configuration.
type Table string

// The tables.
const (
	Beacons  Table = "beacons"
	Schedule Table = "schedule"
)

const formatVersion = 1

type stored struct {
	Version int `json:"version"`
	// Changes apply in order. A name has at most a saved one, and after it an unsaved one.
	Changes []change `json:"changes"`
}

type change struct {
	Name string `json:"name"`
	// Entry is None if it was deleted. Base is what the configuration had under the name.
	Entry value.Box `json:"entry"`
	Base  value.Box `json:"base"`
	// Saved changes outlast the agent's process.
	Saved bool `json:"saved"`
}

// View is a table as it stands. Its dicts are the caller's own.
type View struct {
	Pillar *value.Dict
	// Local is the configuration's entries with the changes applied.
	Local *value.Dict
	// Unsaved names the entries whose change will not outlast the agent's process.
	Unsaved []string
}

// All returns every entry. A local one hides the pillar's.
func (v View) All() *value.Dict {
	all := v.Pillar.Clone()
	all.Update(v.Local)
	return all
}

// Read returns the table.
func (t Table) Read(call *module.Call) (View, error) {
	pillar, err := call.Host.Pillar.Current(call.Context)
	if err != nil {
		return View{}, err
	}
	return t.ReadWith(call.Host, pillar)
}

// ReadWith returns the table under a given pillar, which may be nil.
func (t Table) ReadWith(host *module.Host, pillar *value.Dict) (View, error) {
	changes, err := t.load(host)
	if err != nil {
		return View{}, err
	}
	configured := host.Opts.GetDict(string(t))
	view := View{Pillar: pillar.GetDict(string(t)).DeepCopy(), Local: configured.DeepCopy()}
	for _, made := range changes {
		if !value.Equal(made.Base.V, configured.Get(made.Name)) {
			continue
		}
		if made.Entry.V == nil {
			view.Local.Delete(made.Name)
		} else {
			view.Local.Set(made.Name, made.Entry.V)
		}
		if !made.Saved {
			view.Unsaved = append(view.Unsaved, made.Name)
		}
	}
	return view, nil
}

// Set records an entry, or with nil its deletion.
func (t Table) Set(host *module.Host, name string, entry any, saved bool) error {
	return t.edit(host, func(changes []change) []change {
		base := host.Opts.GetDict(string(t)).Get(name)
		return add(changes, change{Name: name, Entry: value.Box{V: entry}, Base: value.Box{V: base}, Saved: saved})
	})
}

// Save makes every change last.
func (t Table) Save(host *module.Host) error {
	return t.edit(host, func(changes []change) (saved []change) {
		for _, made := range changes {
			made.Saved = true
			saved = add(saved, made)
		}
		return saved
	})
}

// DropUnsaved forgets the changes that were not saved.
func (t Table) DropUnsaved(host *module.Host) error {
	return t.edit(host, func(changes []change) []change {
		return slices.DeleteFunc(changes, func(made change) bool { return !made.Saved })
	})
}

// Path is the file of changes.
func (t Table) Path(host *module.Host) string {
	return filepath.Join(host.DataDir, "changes", string(t)+".json")
}

func add(changes []change, made change) []change {
	changes = slices.DeleteFunc(changes, func(old change) bool {
		return old.Name == made.Name && (made.Saved || !old.Saved)
	})
	if made.Saved && made.Entry.V == nil && made.Base.V == nil {
		return changes
	}
	return append(changes, made)
}

func (t Table) load(host *module.Host) ([]change, error) {
	text, err := os.ReadFile(t.Path(host))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var found stored
	if err == nil {
		err = json.Unmarshal(text, &found)
	}
	if err == nil && found.Version != formatVersion {
		err = fmt.Errorf("it has version %d, and this brine reads %d", found.Version, formatVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", t.Path(host), err)
	}
	return found.Changes, nil
}

// edit holds a lock, since the agent's jobs and salt-call may all edit at once.
func (t Table) edit(host *module.Host, apply func([]change) []change) error {
	unlock, err := atomicfile.Lock(t.Path(host) + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	before, err := t.load(host)
	if err != nil {
		return err
	}
	after := apply(before)
	if len(before)+len(after) == 0 {
		return nil
	}
	text, err := json.Marshal(stored{Version: formatVersion, Changes: after})
	if err != nil {
		return err
	}
	return atomicfile.Write(t.Path(host), text, 0o600)
}
