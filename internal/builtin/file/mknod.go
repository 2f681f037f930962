package file

import (
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/hostfs"
	"github.com/brine-sh/brine/internal/state"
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
		Name: "file.mknod", Summary: "Keep a device node or a named pipe present.", Example: "{name: /run/app/control, ntype: p, mode: '0660'}",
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
		return pending(kind+" "+path+" is set to be created", nil, done("", "new", kind+" "+path+" created."), func() error {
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
		return settled("%s %s is in the correct state", kind, path)
	}
	return pending(kind+" "+path+" is set to be changed", changes, state.Outcome{Comment: kind + " " + path + " updated", Changes: changes},
		func() error { return perms.Apply(path, true) })
}
