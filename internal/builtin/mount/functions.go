package mount

import (
	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/hostfs"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/value"
)

type mountArgs struct {
	pointArg
	Device  string   `arg:"device,required" help:"What to mount."`
	MakeDir bool     `arg:"mkmnt" help:"Create the mount point."`
	Fstype  string   `arg:"fstype" help:"The type of file system."`
	Opts    []string `arg:"opts" help:"Mount options: a list, or text with commas."`
	userArg
}

func mounting(options ...string) func(*module.Call, mountArgs) (any, error) {
	return func(call *module.Call, a mountArgs) (any, error) {
		wanted := lineArgs{pointArg: a.pointArg, Device: a.Device, Fstype: a.Fstype, Opts: a.Opts}.entry()
		return true, wanted.mount(call.Context, a.User, a.MakeDir, options...)
	}
}

// Functions returns the mount functions.
func Functions() []*module.Function {
	const point, line = "{name: /data}", "{name: /data, device: /dev/sdb1, fstype: ext4}"
	return []*module.Function{
		module.Declare(decl.Doc{Name: "mount.active", Summary: "Describe what is mounted."}, describeActive),
		module.Declare(decl.Doc{Name: "mount.fstab", Summary: "Describe the fstab's lines."}, describeFstab),
		module.Declare(decl.Doc{Name: "mount.swaps", Summary: "Describe the active swap."}, func(*module.Call, module.NoArgs) (any, error) { return swaps() }),
		module.Declare(decl.Doc{Name: "mount.is_mounted", Summary: "Tell whether a path is a mount point.", Example: point}, func(_ *module.Call, a pointArg) (any, error) {
			current, err := active(a.Name)
			return current != nil, err
		}),
		module.Declare(decl.Doc{Name: "mount.mount", Summary: "Mount a file system.", Example: line}, mounting()),
		module.Declare(decl.Doc{Name: "mount.remount", Summary: "Change a mount's options.", Example: line}, mounting("remount")),
		module.Declare(decl.Doc{Name: "mount.umount", Summary: "Unmount a file system.", Example: point}, func(call *module.Call, a pointArg) (any, error) {
			return true, run(call.Context, "", "umount", "--", a.Name)
		}),
		module.Declare(decl.Doc{Name: "mount.set_fstab", Summary: "Keep a line in the fstab, and say new, change or present.", Example: line}, func(_ *module.Call, a struct {
			lineArgs
			matchArg
		}) (any, error) {
			edit, err := setEntry(a.Config, a.entry(), a.MatchOn, false)
			if err != nil {
				return nil, err
			}
			return edit.verdict, edit.save()
		}),
		module.Declare(decl.Doc{Name: "mount.rm_fstab", Summary: "Remove a line from the fstab.", Example: point}, func(_ *module.Call, a struct {
			pointArg
			Device string `arg:"device" help:"Only the line of this device."`
			configArg
		}) (any, error) {
			edit, err := dropEntry(a.Config, a.Name, a.Device)
			if err != nil {
				return nil, err
			}
			return true, edit.save()
		}),
	}
}

func describeActive(*module.Call, module.NoArgs) (any, error) {
	entries, err := readTable(kernelTable)
	all := value.NewDict()
	for _, e := range entries {
		alternative := e.device
		if hostfs.Exists(e.device) {
			alternative = hostfs.Realpath(e.device)
		}
		all.Set(e.name, value.DictOf("device", e.device, "alt_device", alternative, "fstype", e.fstype, "opts", e.options()))
	}
	return all, err
}

func describeFstab(_ *module.Call, args configArg) (any, error) {
	entries, err := readTable(args.Config)
	all := value.NewDict()
	for _, e := range entries {
		for all.Has(e.name) {
			e.name += "_"
		}
		all.Set(e.name, value.DictOf("device", e.device, "fstype", e.fstype, "opts", e.options(), "dump", e.dump, "pass", e.pass))
	}
	return all, err
}
