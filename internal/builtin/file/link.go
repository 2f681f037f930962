package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type symlinkArgs struct {
	Name       string      `arg:"name,required" help:"The link's absolute path."`
	Target     string      `arg:"target,required" help:"What the link points to."`
	Force      bool        `arg:"force" help:"Remove a file or directory that is in the way, or an earlier backup. A directory that holds the target is never removed."`
	BackupName string      `arg:"backupname" help:"Where to move what is in the way: an absolute path, or a name beside it."`
	MakeDirs   bool        `arg:"makedirs" help:"Create missing parent directories."`
	Mode       hostfs.Mode `arg:"mode" help:"The mode of the directories that are created."`
	ownership
	Atomic     bool `arg:"atomic" help:"Replace a file that is in the way. Links are always changed atomically."`
	RenameOnly bool `arg:"disallow_copy_and_unlink" help:"Fail if the backup would have to be copied to another file system."`
	Inherit    bool `arg:"inherit_user_and_group" help:"Keep an existing link's owner and group where none is given."`

	// What is in the way is always judged as itself, which is what False asks for.
	_ struct{} `unknown:"warn" ignored:"follow_symlinks"`
}

func symlinkState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.symlink",
		Summary: "Keep a symbolic link pointing at its target. An existing link is repointed atomically, without " +
			"force.",
		Example: "{name: /srv/app/current, target: /srv/app/releases/42}",
	}, func(_ *state.Step, args symlinkArgs) (state.Plan, error) { return args.plan() })
}

// orOwnAccount fills in the agent's own user, and the user's own group, as Salt does for links and copies.
func (o ownership) orOwnAccount() ownership {
	if o.User == nil && o.Owner == nil {
		o.User = os.Geteuid()
	}
	if access, err := o.perms(hostfs.Mode{}).Access(); o.Group == nil && err == nil {
		if gid := hostfs.PrimaryGroup(access.UID); gid >= 0 {
			o.Group = gid
		}
	}
	return o
}

func (a symlinkArgs) plan() (state.Plan, error) {
	path, err := hostfs.Absolute(a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	path = filepath.Clean(path)
	info, err := hostfs.Stat(path, false)
	if err != nil {
		return state.Plan{}, err
	}
	if a.Inherit && hostfs.IsLink(info) {
		a.inheritFrom(hostfs.PermsOf(info))
	}
	if present, err := os.Readlink(path); err == nil && filepath.Clean(present) == filepath.Clean(a.Target) {
		return a.planOwner(path, info)
	}
	makeWay, err := a.planWay(path, info)
	if err != nil {
		return state.Plan{}, err
	}
	comment, predicted := a.predict(path, info)
	return pending(comment, predicted, done("Created new symlink "+path+" -> "+a.Target, "new", path), func() error {
		perms := a.orOwnAccount().perms(a.Mode)
		if err := hostfs.EnsureParent(path, a.MakeDirs, perms); err != nil {
			return err
		}
		return hostfs.Swap(path, a.Force, func(temporary string) error {
			if err := hostfs.Symlink(a.Target, temporary, perms); err != nil {
				return err
			}
			return makeWay()
		})
	})
}

func (a *symlinkArgs) inheritFrom(present hostfs.Perms) {
	if a.User == nil && a.Owner == nil {
		a.User = present.User
	}
	if a.Group == nil {
		a.Group = present.Group
	}
}

func (a symlinkArgs) predict(path string, info fs.FileInfo) (string, *value.Dict) {
	switch {
	case info == nil:
		return "Symlink " + path + " to " + a.Target + " is set for creation", value.DictOf("new", path)
	case hostfs.IsLink(info):
		return "Link " + path + " target is set to be changed to " + a.Target, value.DictOf("change", path)
	}
	return "The file or directory " + path + " is set for removal to make way for a new symlink targeting " + a.Target, nil
}

func (a symlinkArgs) planWay(path string, info fs.FileInfo) (func() error, error) {
	switch {
	case info == nil || hostfs.IsLink(info):
	case a.BackupName != "":
		return planSettingAside(path, a.BackupName, a.Force, !a.RenameOnly)
	case info.IsDir() && a.Force && hostfs.Within(hostfs.Realpath(path), hostfs.Realpath(resolveFrom(path, a.Target))):
		return nil, fmt.Errorf("the target %s lies in the directory %s, which the link would replace", a.Target, path)
	case !a.Force && (!a.Atomic || info.IsDir()):
		return nil, fmt.Errorf("%s exists where the symlink %s should be; set force or backupname",
			strings.ToLower(kindOf(info)), path)
	}
	return func() error { return nil }, nil
}

// resolveFrom returns where a link at path with this target would lead.
func resolveFrom(path, target string) string {
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Dir(path) + "/" + target
}

func (a symlinkArgs) planOwner(path string, info fs.FileInfo) (state.Plan, error) {
	perms := a.orOwnAccount().perms(hostfs.Mode{})
	present := ownerText(hostfs.PermsOf(info))
	if perms.Differences(info).Len() == 0 {
		return nothingToDo("Symlink %s is present and owned by %s", path, present)
	}
	wanted := ownerText(perms)
	return pending("The ownership of symlink "+path+" would be changed from "+present+" to "+wanted,
		value.DictOf("ownership", present),
		done("Set ownership of symlink "+path+" to "+wanted, "ownership", wanted), func() error {
			return perms.Apply(path, false)
		})
}

func ownerText(perms hostfs.Perms) string {
	if uid, ok := perms.User.(int); ok {
		perms.User = hostfs.UserName(uid)
	}
	if gid, ok := perms.Group.(int); ok {
		perms.Group = hostfs.GroupName(gid)
	}
	return value.Str(perms.User) + ":" + value.Str(perms.Group)
}

// planSettingAside checks a backupname, and returns the function that moves path there.
func planSettingAside(path, backup string, force, mayCopy bool) (func() error, error) {
	if !filepath.IsAbs(backup) {
		if strings.Contains(backup, "/") {
			return nil, fmt.Errorf("backupname must be an absolute path or a file name, not %s", backup)
		}
		backup = filepath.Join(filepath.Dir(path), backup)
	}
	if hostfs.Within(backup, path) {
		return nil, fmt.Errorf("backupname %s is, or holds, the path that it is to back up", backup)
	}
	if info, _ := hostfs.Stat(backup, false); info != nil && !force {
		return nil, fmt.Errorf("the backup target %s exists; set force to replace it", backup)
	}
	return func() error {
		if mayCopy {
			return hostfs.Move(path, backup, true)
		}
		return errors.Join(hostfs.Remove(backup), os.Rename(path, backup))
	}, nil
}

type hardlinkArgs struct {
	Name     string      `arg:"name,required" help:"The link's absolute path."`
	Target   string      `arg:"target,required" help:"The absolute path of the file to link to."`
	Force    bool        `arg:"force" help:"Remove a file that is in the way."`
	MakeDirs bool        `arg:"makedirs" help:"Create missing parent directories, with user, group and dir_mode."`
	DirMode  hostfs.Mode `arg:"dir_mode" help:"The mode of the directories that are created."`
	ownership

	_ struct{} `unknown:"warn"`
}

func hardlinkState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.hardlink",
		Summary: "Keep a path as a hard link to a file.",
		Example: "{name: /srv/jail/etc/hosts, target: /etc/hosts}",
	}, func(_ *state.Step, args hardlinkArgs) (state.Plan, error) { return args.plan() })
}

func (a hardlinkArgs) plan() (state.Plan, error) {
	path, pathErr := hostfs.Absolute(a.Name)
	target, targetErr := hostfs.Absolute(a.Target)
	info, infoErr := hostfs.Stat(path, false)
	original, originalErr := hostfs.Stat(target, false)
	predicted, outcome := value.DictOf("new", path), done("Created new hard link "+path+" -> "+target, "new", path)
	switch err := errors.Join(pathErr, targetErr, infoErr, originalErr); {
	case err != nil:
		return state.Plan{}, err
	case original == nil:
		return state.Plan{}, fmt.Errorf("target %s for hard link does not exist", target)
	case hostfs.IsDir(path) || hostfs.IsDir(target):
		return state.Plan{}, fmt.Errorf("unable to hard link %s to %s: a directory cannot have or be a hard link",
			path, target)
	case info == nil:
	case os.SameFile(info, original):
		return nothingToDo("Target of hard link %s is already pointing to %s", path, target)
	case hostfs.Raw(info).Nlink > 1:
		predicted, outcome.Comment = value.DictOf("change", path), "Set target of hard link "+path+" -> "+target
	case a.Force:
		predicted = nil
		outcome.Changes.Set("forced", "File for hard link was forcibly replaced")
	default:
		return state.Plan{}, fmt.Errorf("file exists where the hard link %s should be; set force to replace it", path)
	}
	return pending("Hard link "+path+" to "+target+" is set for creation", predicted, outcome, func() error {
		if err := hostfs.EnsureParent(path, a.MakeDirs, a.orOwnAccount().perms(a.DirMode)); err != nil {
			return err
		}
		return hostfs.Swap(path, false, func(temporary string) error { return os.Link(target, temporary) })
	})
}
