package control

import (
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Edit is a change to one entry that has been worked out and not yet made. Functions and states share it.
type Edit struct {
	Table Table
	Name  string
	// Entry is nil to delete it.
	Entry any
	Saved bool
}

// Plan returns the edit, unless the entry is the pillar's, which only the pillar can change.
func (t Table) Plan(view View, name string, entry any, saved bool) (Edit, error) {
	if view.Pillar.Has(name) && !view.Local.Has(name) {
		return Edit{}, fmt.Errorf("%s is in the pillar's %s, and must be changed there", name, t)
	}
	return Edit{Table: t, Name: name, Entry: value.Copy(entry), Saved: saved}, nil
}

// Apply makes the change, and has the agent take it up if one is running.
func (e Edit) Apply(call *module.Call) error {
	if err := e.Table.Set(call.Host, e.Name, e.Entry, e.Saved); err != nil {
		return err
	}
	err := ReloadTables(call)
	switch {
	case !errors.Is(err, ErrNoAgent):
		return err
	case e.Saved:
		return nil
	}
	return errors.Join(fmt.Errorf("%w, so a change that is not saved would have no effect", err),
		e.Table.DropUnsaved(call.Host))
}

// ReloadTables has the agent read both tables again.
func ReloadTables(call *module.Call) error {
	_, err := Ask(call, Request{Op: Reload})
	return err
}
