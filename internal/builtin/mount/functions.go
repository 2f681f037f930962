package mount

import (
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// utilArg is refused unless it is mount: Salt's other two belong to its modules for disk images.
type utilArg struct {
	Util onlyMount `arg:"util" help:"Only mount."`
}

type onlyMount struct{}

// UnmarshalValue implements decl.Unmarshaler.
func (*onlyMount) UnmarshalValue(v any) error {
	if value.Str(v) != "mount" {
		return errors.New("must be mount: guestfs and qemu_nbd are not supported")
	}
	return nil
}

type mountArgs struct {
	pointArg
	Device  string   `arg:"device" help:"What to mount. The default is what the fstab says."`
	MakeDir bool     `arg:"mkmnt" help:"Create the mount point."`
	Fstype  string   `arg:"fstype" help:"The type of file system."`
	Opts    []string `arg:"opts" help:"Mount options: a list, or text with commas."`
	userArg
	utilArg
}

func mounting(options ...string) func(*module.Call, mountArgs) (any, error) {
	return func(call *module.Call, a mountArgs) (any, error) {
		wanted := lineArgs{pointArg: a.pointArg, Device: a.Device, Fstype: a.Fstype, Opts: a.Opts}.entry()
		return true, wanted.mount(call.Context, a.User, a.MakeDir, options...)
	}
}

// unmount goes by the mount point even with a device, since a name such as tmpfs stands for many mounts.
func unmount(call *module.Call, args struct {
	pointArg
	Device string `arg:"device" help:"Fail if something else is mounted there."`
	userArg
	utilArg
	Lazy bool `arg:"lazy,keyword" help:"Detach it now, and finish when it is no longer busy."`
}) (any, error) {
	current, err := active(args.Name)
	if err != nil {
		return nil, err
	}
	if current != nil && !current.isFrom(call.Context, args.Device) {
		return nil, fmt.Errorf("%s is mounted at %s, not %s", current.device, args.Name, args.Device)
	}
	if args.Lazy {
		return true, run(call.Context, args.User, "umount", "--lazy", "--", args.Name)
	}
	return true, run(call.Context, args.User, "umount", "--", args.Name)
}

// Functions returns the mount functions.
func Functions() []*module.Function {
	const point, line = "{name: /data}", "{name: /data, device: /dev/sdb1, fstype: ext4}"
	return []*module.Function{
		module.Declare(decl.Doc{Name: "mount.active", Summary: "Describe what is mounted."}, describeActive),
		module.Declare(decl.Doc{Name: "mount.fstab", Summary: "Describe the fstab's lines."}, describeFstab),
		module.Declare(decl.Doc{Name: "mount.swaps", Summary: "Describe the active swap."},
			func(*module.Call, module.NoArgs) (any, error) { return swaps() }),
		module.Declare(decl.Doc{
			Name: "mount.is_mounted", Summary: "Tell whether a path is a mount point.", Example: point,
		}, func(_ *module.Call, a pointArg) (any, error) {
			current, err := active(a.Name)
			return current != nil, err
		}),
		module.Declare(decl.Doc{Name: "mount.mount", Summary: "Mount a file system.", Example: line}, mounting()),
		module.Declare(decl.Doc{Name: "mount.remount", Summary: "Change a mount's options.", Example: line},
			mounting("remount")),
		module.Declare(decl.Doc{Name: "mount.umount", Summary: "Unmount a file system.", Example: point}, unmount),
		module.Declare(decl.Doc{
			Name: "mount.swapon", Summary: "Start to use a device or file as swap.", Example: "{name: /swapfile}",
		}, swapOn),
		module.Declare(decl.Doc{
			Name: "mount.swapoff", Summary: "Stop using a device or file as swap, or return None if it is not in use.",
			Example: "{name: /swapfile}",
		}, swapOff),
		module.Declare(decl.Doc{
			Name: "mount.get_mount_from_path", Summary: "Return the mount point that a path lies under.",
			Example: "{path: /var/log}",
		}, func(_ *module.Call, a pathArg) (any, error) {
			holder, err := a.holder()
			return holder.name, err
		}),
		module.Declare(decl.Doc{
			Name: "mount.get_device_from_path", Summary: "Return the device that a path lies on.",
			Example: "{path: /var/log}",
		}, func(_ *module.Call, a pathArg) (any, error) {
			holder, err := a.holder()
			return value.OrNone(holder.device), err
		}),
		module.Declare(decl.Doc{
			Name: "mount.set_fstab", Summary: "Keep a line in the fstab, and say new, change or present.", Example: line,
		}, func(_ *module.Call, a struct {
			lineArgs
			matchArg
			Test bool     `arg:"test,keyword" help:"Only say what would be done."`
			Keep bool     `arg:"not_change,keyword" help:"Leave a line that exists as it is."`
			_    struct{} `unknown:"warn"`
		}) (any, error) {
			edit, err := setEntry(a.Config, a.entry(), a.MatchOn, a.Keep)
			if err != nil || a.Test {
				return edit.verdict, err
			}
			return edit.verdict, edit.save()
		}).Order("name,device,fstype,opts,dump,pass_num,config,test,match_on,not_change"),
		module.Declare(decl.Doc{Name: "mount.rm_fstab", Summary: "Remove a line from the fstab.", Example: point},
			func(_ *module.Call, a struct {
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

func describeFstab(_ *module.Call, args configArg) (any, error) {
	entries, err := readTable(args.Config)
	all := value.NewDict()
	for _, e := range entries {
		for all.Has(e.name) {
			e.name += "_"
		}
		all.Set(e.name, value.DictOf("device", e.device, "fstype", e.fstype, "opts", e.options(), "dump", e.dump,
			"pass", e.pass))
	}
	return all, err
}
