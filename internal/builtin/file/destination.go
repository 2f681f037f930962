package file

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

const (
	hiddenDiff     = "<show_changes=False>"
	obfuscatedDiff = "<Obfuscated Template>"
)

// destination is a file whose whole content a state manages.
type destination struct {
	name        string
	perms       hostfs.Perms
	attrs       *string
	label       label
	makeDirs    bool
	dirMode     hostfs.Mode
	backup      any
	showChanges bool
	hasSource   bool
	vetting
	comparison
	// signing names the signature that content must have before it is written.
	signing fetch.Options

	// path is what gets written, and info describes what is there now. Both are set by inspect.
	path string
	info fs.FileInfo
}

func (d *destination) inspect(followLink bool) (err error) {
	d.path = d.name
	d.info, err = hostfs.Stat(d.path, false)
	if followLink && hostfs.IsLink(d.info) {
		d.path = hostfs.Realpath(d.name)
		d.info, err = hostfs.Stat(d.path, true)
	}
	if d.info != nil && d.info.IsDir() || strings.HasSuffix(d.name, "/") {
		return fmt.Errorf("specified target %s is a directory", d.name)
	}
	return err
}

func (d *destination) isRegular() bool { return d.info != nil && d.info.Mode().IsRegular() }

// plan brings the file in line. With no content, a file that exists keeps its own.
func (d *destination) plan(step *state.Step, wanted *content) (state.Plan, error) {
	plan, err := d.planUnlabelled(step, wanted)
	if err != nil || d.label.isZero() {
		return plan, err
	}
	return d.planLabel(step, plan)
}

func (d *destination) planUnlabelled(step *state.Step, wanted *content) (state.Plan, error) {
	if d.info == nil {
		return d.planCreation(step, wanted)
	}
	diff, err := d.diff(step, wanted)
	if err != nil {
		return state.Plan{}, err
	}
	changes := value.NewDict()
	if diff != "" {
		changes.Set("diff", diff)
	}
	changes.Update(d.perms.Differences(d.info))
	if err := d.compareAttrs(changes); err != nil {
		return state.Plan{}, err
	}
	if changes.Len() == 0 {
		return nothingToDo("File %s is in the correct state", d.name)
	}
	outcome := state.Outcome{Comment: "File " + d.name + " updated", Changes: changes}
	plan, err := pending("The file "+d.name+" is set to be changed", changes, outcome, func() error {
		return d.withAttrsLifted(func() error {
			if diff == "" {
				return d.perms.Apply(d.path, false)
			}
			return d.write(step, wanted)
		})
	})
	if d.ignoresAny() && diff != "" && changes.Len() == 1 && d.isRegular() {
		old, updated, readErr := wanted.textsFrom(d.path)
		plan.Slight = readErr == nil && d.isSlight(old, updated)
	}
	return plan, err
}

// diff is empty if the content is as wanted.
func (d *destination) diff(step *state.Step, wanted *content) (string, error) {
	switch {
	case wanted == nil:
		return "", nil
	case hostfs.IsLink(d.info):
		return "Replace symbolic link with regular file", nil
	case !d.isRegular():
		return "", fmt.Errorf("%s exists and is not a regular file", d.path)
	}
	same, err := wanted.isIn(d.path, d.info)
	if same || err != nil {
		return "", err
	}
	return d.shownDiff(step, wanted, d.path)
}

func (d *destination) shownDiff(step *state.Step, wanted *content, from string) (string, error) {
	switch {
	case value.Truth(step.Opts().Get("obfuscate_templates")):
		return obfuscatedDiff, nil
	case !d.showChanges:
		return hiddenDiff, nil
	}
	return wanted.diffFrom(from)
}

func (d *destination) planCreation(step *state.Step, wanted *content) (state.Plan, error) {
	diff, predicted := "New file", value.DictOf("newfile", d.name)
	if d.NewFileDiff && wanted != nil {
		_, text, err := wanted.textsFrom(os.DevNull)
		if err == nil && text != "" {
			diff, err = d.shownDiff(step, wanted, os.DevNull)
		}
		if err != nil {
			return state.Plan{}, err
		}
		predicted.Set("diff", diff)
	}
	apply := func() (state.Outcome, error) {
		outcome := done("File "+d.name+" updated", "diff", diff)
		if wanted == nil {
			wanted, outcome = &content{}, done("Empty file", "new", "file "+d.name+" created")
		}
		if err := d.withAttrsLifted(func() error { return d.write(step, wanted) }); err != nil {
			return state.Outcome{}, err
		}
		d.reportNewPerms(outcome.Changes)
		return outcome, nil
	}
	return state.Plan{Comment: "The file " + d.name + " is set to be changed", Changes: predicted, Apply: apply}, nil
}

// reportNewPerms lists those perms of a new file that Salt does.
func (d *destination) reportNewPerms(changes *value.Dict) {
	access, _ := d.perms.Access()
	if access.UID >= 0 && access.UID != os.Geteuid() {
		changes.Set("user", d.perms.User)
	}
	if access.GID >= 0 && access.GID != os.Getegid() {
		changes.Set("group", d.perms.Group)
	}
	// Salt's new file begins as a private one, so that mode is no change.
	mode := d.perms.Mode.Or(hostfs.Mode{Bits: 0o666 &^ hostfs.Umask(), Set: d.hasSource})
	if mode.Set && mode.Bits != 0o600 {
		changes.Set("mode", mode.String())
	}
}

func (d *destination) write(step *state.Step, wanted *content) error {
	if _, err := d.perms.Access(); err != nil {
		return err
	}
	if err := wanted.checkSignature(step, d.signing); err != nil {
		return err
	}
	if err := d.vet(step, wanted, d.perms); err != nil {
		return err
	}
	if err := hostfs.EnsureParent(d.path, d.makeDirs, d.perms.WithMode(d.dirMode.Or(d.perms.Mode.ForDirs()))); err != nil {
		return err
	}
	if d.isRegular() && wantsBackup(step.Call, d.backup) {
		if err := keepBackup(step.Call, d.path); err != nil {
			return err
		}
	}
	return wanted.writeTo(d.path, d.perms)
}
