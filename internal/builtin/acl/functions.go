// Package acl manages POSIX access control lists. It reads them from the kernel, and changes them with setfacl.
package acl

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type pathArgs struct {
	Paths     []any    `arg:"args,rest" help:"The files and directories."`
	Recursive bool     `arg:"recursive,keyword" help:"Include all that lies under them."`
	_         struct{} `ignored:"raise_err"`
}

type holderArgs struct {
	Type entryType `arg:"acl_type,required" help:"user, group, mask or other, with default: before it for what new files inherit."`
	Name string    `arg:"acl_name" help:"The user or group, by name or number. With none, the file's own."`
}

func (a holderArgs) holder() holder { return holder{a.Type, a.Name} }

var errNoPaths = errors.New("name at least one file or directory")

func (a pathArgs) change(call *module.Call, option string) (any, error) {
	if len(a.Paths) == 0 {
		return nil, errNoPaths
	}
	return true, setfacl(call.Context, a.Recursive, value.Strings(value.Tuple(a.Paths)), option)
}

func doc(name, summary, example string) decl.Doc {
	return decl.Doc{Name: "acl." + name, Summary: summary, Example: example}
}

// Functions returns the acl functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(doc("version", "Return the version of the ACL tools.", ""),
			func(call *module.Call, _ module.NoArgs) (any, error) {
				printed, err := shell.Output(call.Context, "setfacl", "--version")
				return strings.TrimSpace(strings.TrimPrefix(printed, "setfacl")), err
			}),
		module.Declare(doc("getfacl", "Return the entries of files, each with the rights that the mask leaves it.",
			"{recursive: true}"), getfacl),
		module.Declare(doc("wipefacls", "Remove all but the entries that the mode stands for.", "{recursive: true}"),
			func(call *module.Call, args pathArgs) (any, error) { return args.change(call, wiping) }),
		module.Declare(doc("modfacl", "Add or change an entry.", "{acl_type: user, acl_name: fred, perms: rw}"),
			func(call *module.Call, args struct {
				holderArgs
				Permissions permissions `arg:"perms" help:"Letters of rwxX, or a digit."`
				pathArgs
			}) (any, error) {
				if err := args.holder().check(); err != nil {
					return nil, err
				}
				return args.change(call, modifying([]holder{args.holder()}, args.Permissions))
			}),
		module.Declare(doc("delfacl", "Remove an entry.", "{acl_type: user, acl_name: fred}"),
			func(call *module.Call, args struct {
				holderArgs
				pathArgs
			}) (any, error) {
				if err := args.holder().check(); err != nil {
					return nil, err
				}
				return args.change(call, removing(args.holder()))
			}),
	}
}

func getfacl(_ *module.Call, args pathArgs) (any, error) {
	if len(args.Paths) == 0 {
		return nil, errNoPaths
	}
	described := value.NewDict()
	for _, path := range args.Paths {
		files, err := readTree(value.Str(path), args.Recursive)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			described.Set(f.path, f.describe())
		}
	}
	return described, nil
}

func (f file) describe() *value.Dict {
	raw := hostfs.Raw(f.info)
	owner, group := value.Str(hostfs.UserName(int(raw.Uid))), value.Str(hostfs.GroupName(int(raw.Gid)))
	comment := value.DictOf("file", f.path, "owner", owner, "group", group)
	described := value.DictOf("comment", comment)
	described.Update(f.access.describe(owner, group))
	flags := []byte("---")
	for i, bit := range []fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky} {
		if f.info.Mode()&bit != 0 {
			flags[i] = "sst"[i]
			described.Set([]string{"suid", "sgid", "sticky"}[i], true)
			comment.Set("flags", string(flags))
		}
	}
	if f.defaults != nil {
		described.Set("defaults", f.defaults.describe(owner, group))
	}
	return described
}

func (l list) describe(owner, group string) *value.Dict {
	byKind := value.NewDict()
	for _, e := range l {
		kind, name := "other", ""
		switch e.tag {
		case tagOwner:
			kind, name = "user", owner
		case tagUser:
			kind, name = "user", value.Str(hostfs.UserName(e.id))
		case tagOwningGroup:
			kind, name = "group", group
		case tagGroup:
			kind, name = "group", value.Str(hostfs.GroupName(e.id))
		case tagMask:
			kind = "mask"
		}
		rights := l.effective(e)
		shown := value.DictOf("permissions", value.DictOf(
			"read", rights&mayRead != 0, "write", rights&mayWrite != 0, "execute", rights&mayExecute != 0,
		), "octal", rights)
		byKind.Set(kind, value.NewList(append(value.Listify(byKind.Get(kind)), value.DictOf(name, shown))...))
	}
	return byKind
}
