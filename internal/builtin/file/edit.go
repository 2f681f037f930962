package file

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

// edit is a change within a text file, which has not been saved yet.
type edit struct {
	// path has its links resolved.
	path string
	// bom is the file's byte order mark, if any. It stays first, and is no part of old or updated.
	bom          string
	old, updated string
	inPlace      bool
	encoding     encodingArgs
	// size is that of the file as it was read.
	size int
}

var errNoFile = errors.New("file not found")

// openText reads a file for editing. If it is missing the error is errNoFile, and the edit is that of an empty file.
func openText(name string) (edit, error) { return encodingArgs{}.openText(name) }

func (a encodingArgs) openText(name string) (edit, error) {
	opened := edit{path: hostfs.Realpath(hostfs.ExpandUser(name)), encoding: a}
	info, err := hostfs.Stat(opened.path, true)
	switch {
	case err != nil:
		return opened, err
	case info == nil:
		return opened, fmt.Errorf("%s: %w", name, errNoFile)
	case !info.Mode().IsRegular():
		return opened, fmt.Errorf("%s is not a regular file", name)
	}
	data, err := os.ReadFile(opened.path)
	if err == nil {
		opened.old, opened.encoding, err = a.decode(name, string(data))
	}
	opened.bom, opened.old = charset.CutBOM(opened.old)
	opened.updated, opened.size = opened.old, len(data)
	if err == nil && !charset.IsText(opened.old) {
		err = fmt.Errorf("cannot edit the text of a binary file: %s", name)
	}
	return opened, err
}

// openManagedText is openText for a state, whose path must be absolute.
func openManagedText(name string) (edit, error) { return encodingArgs{}.openManagedText(name) }

func (a encodingArgs) openManagedText(name string) (edit, error) {
	if _, err := hostfs.Absolute(name); err != nil {
		return edit{}, err
	}
	return a.openText(name)
}

func (e *edit) apply(change func(string) (string, error)) (err error) {
	e.updated, err = change(e.old)
	return err
}

// editText opens a file with one of the functions above, and works out a change to it.
func editText(open func(string) (edit, error), name string, change func(string) (string, error)) (edit, error) {
	opened, err := open(name)
	if err == nil {
		err = opened.apply(change)
	}
	return opened, err
}

func (e *edit) changed() bool { return e.old != e.updated }

// content is what the file is to hold.
func (e *edit) content() (string, error) { return e.encoding.encode(e.bom + e.updated) }

// rewrite saves the whole text, whether it changed or not.
func (e *edit) rewrite() error {
	content, err := e.content()
	if err != nil {
		return err
	}
	return hostfs.Rewrite(e.path, content)
}

func (e *edit) diff() string { return hostfs.Diff(e.old, e.updated) }

// report is the diff, or with show_changes off only whether there is one.
func (e *edit) report(showChanges bool) any {
	if !showChanges {
		return e.changed()
	}
	return e.diff()
}

// save writes the change, after copying the file to its name plus the backup suffix if that is not False or empty.
func (e *edit) save(backup any) error {
	if !e.changed() {
		return nil
	}
	content, err := e.content()
	if err != nil {
		return err
	}
	if value.Truth(backup) {
		if err := hostfs.CopyTree(e.path, e.path+value.Str(backup), hostfs.PermsOf); err != nil {
			return err
		}
	}
	if e.inPlace {
		return e.overwrite(content)
	}
	return hostfs.Replace(e.path, strings.NewReader(content), hostfs.Perms{})
}

// overwrite first adds what the file grows by, so that a full disk is met while the old text is whole.
func (e *edit) overwrite(content string) error {
	if len(content) > e.size {
		if err := appendText(e.path, content[e.size:], 0); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(e.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(content); err == nil {
		err = file.Truncate(int64(len(content)))
	}
	return errors.Join(err, syncAndClose(file))
}

const noChanges = "No changes needed to be made"

func (e *edit) plan(backup any, showChanges bool) (state.Plan, error) {
	if !e.changed() {
		return nothingToDo(noChanges)
	}
	outcome := done("Changes were made", "diff", e.report(showChanges))
	return pending("Changes would be made", outcome.Changes, outcome, func() error { return e.save(backup) })
}

// appendText adds to a file in place, so that a program that has it open keeps the same file. If the text does not
// fit, the part that did is taken back.
func appendText(path, text string, flags int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o666)
	if err != nil {
		return err
	}
	written, err := file.WriteString(text)
	if info, statErr := file.Stat(); err != nil && statErr == nil && written > 0 {
		_ = file.Truncate(info.Size() - int64(written))
	}
	return errors.Join(err, syncAndClose(file))
}

// syncAndClose tolerates the files that have no disk behind them, such as those in /proc.
func syncAndClose(file *os.File) error {
	err := file.Sync()
	if errors.Is(err, syscall.EINVAL) {
		err = nil
	}
	return errors.Join(err, file.Close())
}
