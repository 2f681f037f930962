package mount

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the mount states.
func States() []*state.Function {
	return []*state.Function{
		state.DeclareWatching(decl.Doc{
			Name: "mount.mounted", Summary: "Mount a file system, now and at boot. What the kernel refuses is not " +
				"written to the fstab. Taking an option out of opts remounts, and fails for as long as the kernel " +
				"keeps it. A bind mount's line holds only its own opts, whatever " +
				"bind_mount_copy_active_opts says. A CIFS password= stays off the command line, and closes the fstab " +
				"to other users; credentials= leaves it open.",
			Example: "{name: /data, device: /dev/sdb1, fstype: ext4, mkmnt: true}",
		}, planMounted, planRemount),
		state.Declare(decl.Doc{
			Name: "mount.unmounted", Summary: "Unmount a file system.", Example: "{name: /data, persist: true}",
		}, planUnmounted),
		state.Declare(decl.Doc{
			Name: "mount.swap", Summary: "Use a device or file as swap. The change is reported as swap: True.",
			Example: "{name: /swapfile}",
		}, planSwap),
		state.Declare(decl.Doc{
			Name: "mount.fstab_present", Summary: "Keep a line in the fstab.",
			Example: "{name: /dev/sdb1, fs_file: /data, fs_vfstype: ext4}",
		}, state.Patient(planFstabPresent)),
		state.Declare(decl.Doc{
			Name: "mount.fstab_absent", Summary: "Remove a line from the fstab.",
			Example: "{name: /dev/sdb1, fs_file: /data}",
		}, planFstabAbsent),
	}
}

type configArg struct {
	Config string `arg:"config" default:"/etc/fstab" help:"The fstab's path."`
}

type pointArg struct {
	Name string `arg:"name,required" help:"The mount point."`
}

type userArg struct {
	User string `arg:"user" help:"The user to run mount and umount as."`
}

type matchArg struct {
	MatchOn []string `arg:"match_on" help:"The fields by which an fstab line is the same one: name, device, fstype, opts, dump or pass_num. The default is name. Salt mostly goes by the device."`
}

type lineArgs struct {
	pointArg
	Device string   `arg:"device,required" help:"What to mount: a path, a tag such as UUID=, or a share."`
	Fstype string   `arg:"fstype,required" help:"The type of file system."`
	Opts   []string `arg:"opts" help:"Mount options: a list, or text with commas."`
	Dump   int      `arg:"dump" help:"The fstab's fifth field."`
	Pass   int      `arg:"pass_num" help:"Its place in the order of checks at boot."`
	configArg
}

func (a lineArgs) entry() entry {
	return entry{
		unescape(a.Device), cleanName(a.Name), a.Fstype, cmp.Or(unescape(strings.Join(a.Opts, ",")), "defaults"),
		strconv.Itoa(a.Dump), strconv.Itoa(a.Pass),
	}
}

type mountedArgs struct {
	lineArgs
	userArg
	matchArg
	MakeDir      bool                `arg:"mkmnt" help:"Create the mount point."`
	Persist      bool                `arg:"persist" default:"true" help:"Keep it in the fstab."`
	Mount        bool                `arg:"mount" default:"true" help:"Mount it now."`
	DeviceRegex  []string            `arg:"device_name_regex" help:"Patterns for other names that the mounted device may have."`
	Hidden       []string            `arg:"hidden_opts" help:"Options that the kernel does not show, and whose absence is no reason to remount."`
	HiddenMore   []string            `arg:"extra_mount_invisible_options" help:"More such options."`
	HiddenKeys   []string            `arg:"extra_mount_invisible_keys" help:"The keys of such options."`
	HiddenByType map[string][]string `arg:"extra_mount_ignore_fs_keys" help:"Such keys, by type of file system."`
	Translations map[string]string   `arg:"extra_mount_translate_options" help:"Options, with the form in which the kernel shows them."`
	_            struct{}            `unknown:"warn" ignored:"bind_mount_copy_active_opts"`
}

// work is a series of steps, each with the change that it reports.
type work struct {
	keys  []string
	notes []any
	steps []func() error
	// last, if set, follows the steps, and reports no change of its own.
	last func() error
}

func (w *work) add(key string, note any, step func() error) {
	w.keys, w.notes, w.steps = append(w.keys, key), append(w.notes, note), append(w.steps, step)
}

func (w *work) persist(edit fstabEdit, notes map[string]string) {
	if edit.due() {
		w.add("persist", cmp.Or(notes[edit.verdict], edit.verdict), edit.save)
	}
}

func (w *work) changes(count int) *value.Dict {
	changes := value.NewDict()
	for i := range count {
		changes.Set(w.keys[i], w.notes[i])
	}
	return changes
}

// plan words its comments from a subject and what it should be, such as "mounted".
func (w *work) plan(subject, condition string) state.Plan {
	if len(w.steps) == 0 {
		return state.Plan{Comment: subject + " is already " + condition}
	}
	return state.Plan{Comment: subject + " would be " + condition, Changes: w.changes(len(w.steps)),
		Apply: func() (state.Outcome, error) {
			for i, step := range w.steps {
				if err := step(); err != nil {
					return state.Outcome{Changes: w.changes(i)}, err
				}
			}
			if w.last != nil {
				if err := w.last(); err != nil {
					return state.Outcome{Changes: w.changes(len(w.steps))}, err
				}
			}
			return state.Outcome{Comment: subject + " is now " + condition, Changes: w.changes(len(w.steps))}, nil
		}}
}

func planMounted(step *state.Step, args mountedArgs) (state.Plan, error) {
	wanted, w := args.entry(), &work{}
	if !filepath.IsAbs(wanted.name) {
		return state.Plan{}, fmt.Errorf("the mount point %s is not an absolute path", args.Name)
	}
	condition := "set up"
	if args.Mount {
		condition = "mounted"
		memo := step.Memo("mount", wanted.name)
		dropped, err := args.planMount(step, w, memo)
		if err != nil {
			return state.Plan{}, err
		}
		if len(w.steps) == 0 {
			memo.Keep(args.remembered())
		} else {
			w.last = func() error { return args.confirm(memo, dropped) }
		}
	}
	// The fstab comes last: a line that does not mount can stop the next boot.
	if args.Persist {
		edit, err := setEntry(args.Config, wanted, args.MatchOn, false)
		if err != nil {
			return state.Plan{}, err
		}
		w.persist(edit, map[string]string{"change": "update"})
	}
	return w.plan(args.Name, condition), nil
}

// planMount returns the options that a remount has to lift.
func (a mountedArgs) planMount(step *state.Step, w *work, memo state.Memo) ([]string, error) {
	wanted := a.entry()
	mount := func() error { return wanted.mount(step.Context, a.User, a.MakeDir) }
	unmount := func() error { return run(step.Context, a.User, "umount", wanted.name) }
	current, err := active(wanted.name)
	if current == nil {
		w.add("mount", true, mount)
		return nil, err
	}
	if !wanted.isSourceOf(step.Context, *current) && !a.allows(current.device) {
		w.add("umount", fmt.Sprintf("Forced unmount because devices don't match. Wanted: %s, current: %s", a.Device,
			current.device), unmount)
		w.add("mount", true, mount)
		return nil, nil
	}
	changed, dropped := wanted.missingOptions(*current, a.hidden(), a.Translations), a.droppedOptions(memo, *current)
	for _, option := range dropped {
		if !slices.ContainsFunc(changed, func(other string) bool { return keyOf(other) == keyOf(option) }) {
			changed = append(changed, option)
		}
	}
	if len(changed) == 0 {
		return nil, nil
	}
	reason := " because options (" + strings.Join(changed, ",") + ") changed"
	// These cannot change their options while mounted.
	if strings.HasPrefix(a.Fstype, "nfs") || strings.HasPrefix(a.Fstype, "fuse") || a.Fstype == "cvfs" {
		w.add("umount", "Forced unmount and mount"+reason, unmount)
		w.add("mount", true, mount)
		return nil, nil
	}
	w.add("umount", "Forced remount"+reason, func() error {
		return wanted.mount(step.Context, a.User, false, append(current.undoing(dropped), "remount")...)
	})
	return dropped, nil
}

func (a mountedArgs) allows(device string) bool {
	return slices.ContainsFunc(a.DeviceRegex, func(pattern string) bool {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false
		}
		match, _ := compiled.Match(device)
		return match != nil
	})
}

func planRemount(step *state.Step, args mountedArgs) (state.Plan, error) {
	return state.Will(args.Name+" would be remounted", args.Name+" remounted", nil,
		func() error { return args.entry().mount(step.Context, args.User, false, "remount") }), nil
}

func planUnmounted(step *state.Step, args struct {
	pointArg
	Device string `arg:"device" help:"Act only on this device."`
	configArg
	Persist bool `arg:"persist" help:"Remove it from the fstab too."`
	userArg
	_ struct{} `unknown:"warn"`
}) (state.Plan, error) {
	w := &work{}
	current, err := active(args.Name)
	if current != nil && current.isFrom(step.Context, args.Device) {
		w.add("umount", true, func() error { return run(step.Context, args.User, "umount", current.name) })
	}
	if args.Persist && err == nil {
		var edit fstabEdit
		edit, err = dropEntry(args.Config, args.Name, args.Device)
		w.persist(edit, map[string]string{"removed": "purged"})
	}
	return w.plan(args.Name, "unmounted"), err
}

func planSwap(step *state.Step, args struct {
	swapArg
	Persist bool `arg:"persist" default:"true" help:"Keep it in the fstab."`
	configArg
}) (state.Plan, error) {
	w := &work{}
	stats, err := args.inUse(step.Call)
	if stats == nil {
		w.add("swap", true, func() error { return run(step.Context, "", "swapon", "--", args.Name) })
	}
	if args.Persist && err == nil {
		var edit fstabEdit
		edit, err = setEntry(args.Config, entry{args.Name, "none", "swap", "defaults", "0", "0"}, nil, true)
		w.persist(edit, nil)
	}
	return w.plan("Swap "+args.Name, "active"), err
}

type fstabArgs struct {
	Device string `arg:"name,required" help:"The device."`
	Point  string `arg:"fs_file,required" help:"The mount point."`
	configArg
	By string   `arg:"mount_by,keyword" help:"How the line names the device, whichever way name does: device, label, uuid, partlabel or partuuid."`
	_  struct{} `ignored:"fs_mount"`
}

func planFstabPresent(step *state.Step, args struct {
	fstabArgs
	Fstype string   `arg:"fs_vfstype,required" help:"The type of file system."`
	Opts   []string `arg:"fs_mntops" help:"Mount options: a list, or text with commas."`
	Dump   int      `arg:"fs_freq" help:"The fstab's fifth field."`
	Pass   int      `arg:"fs_passno" help:"Its place in the order of checks at boot."`
	Mount  bool     `arg:"mount" default:"true" help:"Mount it when the line is written, unless something is mounted there."`
	Keep   bool     `arg:"not_change" help:"Leave a line that exists as it is."`
	matchArg
}) (state.Plan, error) {
	device, err := nameBy(step.Context, args.Device, args.By)
	if err != nil {
		return state.Plan{}, err
	}
	wanted, w := lineArgs{
		pointArg{args.Point}, device, args.Fstype, args.Opts, args.Dump, args.Pass, args.configArg,
	}.entry(), &work{}
	edit, badLine := setEntry(args.Config, wanted, args.MatchOn, args.Keep)
	current, err := active(wanted.name)
	if edit.due() && args.Mount && current == nil && wanted.fstype != "swap" {
		w.add("mount", true, func() error { return wanted.mount(step.Context, "", false) })
	}
	w.persist(edit, nil)
	return w.plan(args.Point, "in "+args.Config), cmp.Or(badLine, err)
}

func planFstabAbsent(step *state.Step, args fstabArgs) (state.Plan, error) {
	w := &work{}
	edit, err := dropEntry(args.Config, args.Point, "")
	// Without a line there is nothing to look up, and the device may be gone for good.
	if edit.due() || !filepath.IsAbs(args.Point) {
		device, badDevice := nameBy(step.Context, args.Device, args.By)
		if badDevice != nil {
			return state.Plan{}, badDevice
		}
		edit, err = dropEntry(args.Config, args.Point, device)
	}
	w.persist(edit, nil)
	return w.plan(args.Point, "absent from "+args.Config), err
}
