package file

import (
	"io/fs"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type checkPermsCall struct {
	nameArg
	returnArg
	permsArgs
	ownLinkArg
	label
}

func checkPerms(call *module.Call, args checkPermsCall) (any, error) {
	step, file := &state.Step{Call: call}, args.destination(args.Name, args.label)
	file.path = file.name
	if args.Follow && hostfs.Exists(file.name) {
		file.path = hostfs.Realpath(file.name)
	}
	var err error
	if file.info, err = (followArg{}).stat(file.path); err != nil {
		return nil, err
	}
	if !file.isRegular() {
		file.attrs = nil
	}
	before := args.describe(file.info)
	plan, err := file.plan(step, nil)
	result := carryOut(step, plan, err)
	returned := args.with(args.Name, result)
	if result.Verdict == state.Failed {
		returned.Set(
			"comment", strings.TrimPrefix(
				strings.Join(append(value.Strings(returned.Get("comment")), result.Comment), "; "), "; "))
	}
	return value.Tuple{returned, before}, nil
}

// describe gives what a path has under keys that begin with l, and what is to change under those with c.
func (a checkPermsCall) describe(info fs.FileInfo) *value.Dict {
	present := hostfs.PermsOf(info)
	if _, byNumber := a.User.(int); !byNumber {
		present.User = hostfs.UserName(int(hostfs.Raw(info).Uid))
	}
	if _, byNumber := a.Group.(int); !byNumber {
		present.Group = hostfs.GroupName(int(hostfs.Raw(info).Gid))
	}
	described := value.DictOf("luser", present.User, "lgroup", present.Group, "lmode", present.Mode.String())
	for key, wanted := range a.perms().Differences(info).All() {
		described.Set("c"+value.Str(key), wanted)
	}
	return described
}
