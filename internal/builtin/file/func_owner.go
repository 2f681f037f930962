package file

import (
	"io/fs"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

type describeArgs struct {
	pathArg
	followArg
}

type userArg struct {
	User any `arg:"user" help:"The user, by name or number."`
}

type groupArg struct {
	Group any `arg:"group" help:"The group, by name or number."`
}

type uidArg struct {
	UID int `arg:"uid,required" help:"The user's number."`
}

type gidArg struct {
	GID int `arg:"gid,required" help:"The group's number."`
}

type chownArgs struct {
	pathArg
	userArg
	groupArg
}

type chgrpArgs struct {
	pathArg
	groupArg
}

type setModeArgs struct {
	pathArg
	Mode hostfs.Mode `arg:"mode,required" help:"The mode, in octal."`
}

func describing(name, summary string, describe func(info fs.FileInfo) any) *module.Function {
	return onHost(name, summary, pathExample, func(args describeArgs) (any, error) {
		info, err := args.stat(args.path())
		if err != nil {
			return nil, err
		}
		return describe(info), nil
	})
}

func ownerFunctions() []*module.Function {
	const chownExample = "{path: /etc/app.conf, user: app, group: app}"
	return []*module.Function{
		describing("get_mode", "Return a path's mode, in octal.", func(info fs.FileInfo) any {
			return hostfs.ModeOf(info).String()
		}),
		describing("get_uid", "Return the number of a path's owner.", func(info fs.FileInfo) any {
			return hostfs.Raw(info).Uid
		}),
		describing("get_gid", "Return the number of a path's group.", func(info fs.FileInfo) any {
			return hostfs.Raw(info).Gid
		}),
		describing("get_user", "Return the name of a path's owner.", func(info fs.FileInfo) any {
			return hostfs.UserName(int(hostfs.Raw(info).Uid))
		}),
		describing("get_group", "Return the name of a path's group.", func(info fs.FileInfo) any {
			return hostfs.GroupName(int(hostfs.Raw(info).Gid))
		}),
		onHost("uid_to_user", "Return a user's name, or the number if it has none.", "{uid: 0}",
			func(args uidArg) (any, error) { return hostfs.UserName(args.UID), nil }),
		onHost("gid_to_group", "Return a group's name, or the number if it has none.", "{gid: 0}",
			func(args gidArg) (any, error) { return hostfs.GroupName(args.GID), nil }),
		onHost("user_to_uid", "Return a user's number, or empty text if there is no such user.", "{user: root}",
			func(args userArg) (any, error) { return idOrEmpty(hostfs.UID(args.User)), nil }),
		onHost("group_to_gid", "Return a group's number, or empty text if there is no such group.", "{group: root}",
			func(args groupArg) (any, error) { return idOrEmpty(hostfs.GID(args.Group)), nil }),
		onHost("chown", "Set a path's owner and group.", chownExample, func(args chownArgs) (any, error) {
			return nil, hostfs.Perms{User: args.User, Group: args.Group}.Apply(args.path(), true)
		}),
		onHost("lchown", "Set a path's owner and group, without following a link.", chownExample,
			func(args chownArgs) (any, error) {
				return nil, hostfs.Perms{User: args.User, Group: args.Group}.Apply(args.path(), false)
			}),
		onHost("chgrp", "Set a path's group.", "{path: /etc/app.conf, group: app}", func(args chgrpArgs) (any, error) {
			return nil, hostfs.Perms{Group: args.Group}.Apply(args.path(), true)
		}),
		onHost("set_mode", "Set a path's mode, and return it.", "{path: /etc/app.conf, mode: '0640'}",
			func(args setModeArgs) (any, error) {
				return args.Mode.String(), hostfs.Perms{Mode: args.Mode}.Apply(args.path(), true)
			}),
	}
}

func idOrEmpty(id int, err error) any {
	if err != nil || id < 0 {
		return ""
	}
	return id
}
