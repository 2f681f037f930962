package file

import (
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type mknodArgs struct {
	Name  string      `arg:"name,required" help:"The node's absolute path."`
	Type  string      `arg:"ntype,required" help:"c for a character device, b for a block device, p for a pipe."`
	Major int         `arg:"major" help:"The device's major number."`
	Minor int         `arg:"minor" help:"The device's minor number."`
	User  any         `arg:"user" help:"The owner, by name or number."`
	Group any         `arg:"group" help:"The group, by name or number."`
	Mode  hostfs.Mode `arg:"mode" default:"600" help:"The node's mode."`
}

func mknodState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.mknod", Summary: "Keep a device node or a named pipe present.",
		Example: "{name: /run/app/control, ntype: p, mode: '0660'}",
	}, func(_ *state.Step, args mknodArgs) (state.Plan, error) { return args.plan() })
}

func (a mknodArgs) kind() (string, uint32, error) {
	switch a.Type {
	case "c":
		return "Character device", unix.S_IFCHR, nil
	case "b":
		return "Block device", unix.S_IFBLK, nil
	case "p":
		return "Fifo pipe", unix.S_IFIFO, nil
	}
	return "", 0, fmt.Errorf("ntype must be c, b or p, not '%s'", a.Type)
}

func (a mknodArgs) plan() (state.Plan, error) {
	kind, format, err := a.kind()
	if err != nil {
		return state.Plan{}, err
	}
	path, device := hostfs.ExpandUser(a.Name), unix.Mkdev(uint32(a.Major), uint32(a.Minor))
	perms := hostfs.Perms{User: a.User, Group: a.Group, Mode: a.Mode}.Resolve()
	info, err := hostfs.Stat(path, true)
	switch {
	case err != nil:
		return state.Plan{}, err
	case info == nil:
		return pending(kind+" "+path+" is set to be created", nil,
			done("", "new", kind+" "+path+" created."), func() error {
				if err := hostfs.EnsureParent(path, true, perms.WithMode(hostfs.Mode{})); err != nil {
					return err
				}
				if err := unix.Mknod(path, format|0o600, int(device)); err != nil {
					return &fs.PathError{Op: "mknod", Path: path, Err: err}
				}
				return perms.Apply(path, false)
			})
	case hostfs.Raw(info).Mode&unix.S_IFMT != format, format != unix.S_IFIFO && hostfs.Raw(info).Rdev != device:
		return state.Plan{}, fmt.Errorf("%s exists, and has another type or other device numbers", path)
	}
	changes := perms.Differences(info)
	if changes.Len() == 0 {
		return nothingToDo("%s %s is in the correct state", kind, path)
	}
	return pending(kind+" "+path+" is set to be changed", changes,
		state.Outcome{Comment: kind + " " + path + " updated", Changes: changes},
		func() error { return perms.Apply(path, true) })
}

type nodeCall struct {
	nameArg
	Major int `arg:"major" help:"The device's major number."`
	Minor int `arg:"minor" help:"The device's minor number."`
	userArg
	groupArg
	Mode hostfs.Mode `arg:"mode" default:"660" help:"The node's mode."`
}

type fifoCall struct {
	nameArg
	userArg
	groupArg
	Mode hostfs.Mode `arg:"mode" default:"660" help:"The pipe's mode."`
}

func nodeFunctions() []*module.Function {
	device := func(name, summary, kind string) *module.Function {
		return module.Declare(decl.Doc{
			Name: name, Summary: summary, Example: "{name: /dev/app, major: 240, minor: 0}",
		}, func(call *module.Call, a nodeCall) (any, error) {
			return makeNode(call, mknodArgs{a.Name, kind, a.Major, a.Minor, a.User, a.Group, a.Mode})
		})
	}
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "file.mknod", Summary: "Create a device node or a named pipe, and return a state's result.",
			Example: "{name: /run/app/control, ntype: p}",
		}, makeNode),
		device("file.mknod_chrdev", "Create a character device, and return a state's result.", "c"),
		device("file.mknod_blkdev", "Create a block device, and return a state's result.", "b"),
		module.Declare(decl.Doc{
			Name: "file.mknod_fifo", Summary: "Create a named pipe, and return a state's result.",
			Example: "{name: /run/app/control}",
		}, func(call *module.Call, a fifoCall) (any, error) {
			return makeNode(call, mknodArgs{Name: a.Name, Type: "p", User: a.User, Group: a.Group, Mode: a.Mode})
		}),
		onHost("get_devmm", "Return a device's major and minor numbers, or two zeros.", "{name: /dev/sda}",
			func(args nameArg) (any, error) {
				var device uint64
				info, err := hostfs.Stat(hostfs.ExpandUser(args.Name), true)
				if info != nil {
					device = hostfs.Raw(info).Rdev
				}
				return value.Tuple{int(unix.Major(device)), int(unix.Minor(device))}, err
			}),
	}
}

func makeNode(call *module.Call, args mknodArgs) (any, error) {
	plan, err := args.plan()
	result := carryOut(&state.Step{Call: call}, plan, err)
	returned := returnArg{}.with(args.Name, result)
	returned.Set("comment", result.Comment)
	return returned, nil
}
