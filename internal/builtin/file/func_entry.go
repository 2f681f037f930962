package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

type mkdirCall struct {
	Path string `arg:"path,required" alias:"dir_path,name" help:"The path."`
	userArg
	groupArg
	Mode hostfs.Mode `arg:"mode" help:"The mode of the directories that are created."`
}

func (a mkdirCall) create(dir string) error {
	return hostfs.MakeDirs(hostfs.ExpandUser(dir), hostfs.Perms{User: a.User, Group: a.Group, Mode: a.Mode})
}

type removeCall struct {
	pathArg

	_ struct{} `unknown:"warn" ignored:"force"`
}

type rmdirCall struct {
	pathArg
	pruning
	Verbose bool `arg:"verbose" help:"Return what was deleted and what could not be."`
}

type transferArgs struct {
	Source string `arg:"src,required" help:"The absolute path of the original."`
	Dest   string `arg:"dst,required" help:"The new path."`
}

func (a transferArgs) paths() (source, dest string, err error) {
	source, err = hostfs.Absolute(a.Source)
	return source, hostfs.ExpandUser(a.Dest), err
}

type copyCall struct {
	transferArgs
	Recurse        bool `arg:"recurse" help:"Copy a directory's contents into dst."`
	RemoveExisting bool `arg:"remove_existing" help:"Drop what the directory dst held."`
}

type moveCall struct {
	transferArgs
	RenameOnly bool `arg:"disallow_copy_and_unlink" help:"Fail if it would have to be copied to another file system."`
}

type linkCall struct {
	Source string `arg:"src,required" help:"What the link leads to."`
	pathArg
}

type symlinkCall struct {
	linkCall
	Force  bool `arg:"force" help:"Replace a file or link that is in the way."`
	Atomic bool `arg:"atomic" help:"The same as force: links are always changed atomically."`

	_ struct{} `ignored:"follow_symlinks"`
}

type readlinkCall struct {
	pathArg
	Canonicalize bool `arg:"canonicalize" help:"Follow every link, and return an absolute path."`
}

func entryFunctions() []*module.Function {
	const transferExample = "{src: /etc/app.conf, dst: /etc/app.conf.old}"
	const linkExample = "{src: /etc/app.conf, path: /srv/app.conf}"
	return []*module.Function{
		onHost("mkdir", "Create a directory and its missing parents.", "{dir_path: /srv/app}",
			func(args mkdirCall) (any, error) { return true, args.create(args.Path) }),
		onHost("makedirs_perms", "Create a directory and its missing parents, by default with mode 0755.",
			"{name: /srv/app}", func(args mkdirCall) (any, error) {
				args.Mode = args.Mode.Or(hostfs.Mode{Bits: 0o755, Set: true})
				return nil, args.create(args.Path)
			}),
		onHost("makedirs", "Create the directories that lead to a path. End it with a slash to create it too.",
			"{path: /srv/app/}", func(args mkdirCall) (any, error) {
				if dir := filepath.Dir(hostfs.ExpandUser(args.Path)); hostfs.IsDir(dir) {
					return "Directory '" + dir + "' already exists", nil
				}
				return nil, args.create(filepath.Dir(args.Path))
			}),
		onHost("remove", "Remove a file, a link or a whole directory, and tell whether there was one.", pathExample,
			removeCall.run),
		onHost("rmdir", "Remove a directory if it is empty.", "{path: /srv/old}", rmdirCall.run).
			Order("path,recurse,verbose,older_than"),
		onHost("copy", "Copy a file or directory, with its owner and mode.", transferExample, copyCall.run),
		onHost("move", "Move a file or directory, to another file system if need be.", transferExample, moveCall.run),
		onHost("rename", "Rename a file or directory.", transferExample, transferArgs.rename),
		onHost("link", "Create a hard link.", linkExample, func(args linkCall) (any, error) {
			return true, os.Link(hostfs.ExpandUser(args.Source), args.path())
		}),
		onHost("symlink", "Create a symbolic link.", linkExample, symlinkCall.run),
		onHost("readlink", "Return what a symbolic link points to.", pathExample, func(args readlinkCall) (any, error) {
			target, err := os.Readlink(args.path())
			if args.Canonicalize {
				target = hostfs.Realpath(args.path())
			}
			return target, err
		}),
		onPath("readdir", "List a directory, starting with its two dot entries.", func(path string) (any, error) {
			children, err := os.ReadDir(path)
			names := []string{".", ".."}
			for _, child := range children {
				names = append(names, child.Name())
			}
			return names, err
		}),
	}
}

func (a removeCall) run() (any, error) {
	path, err := hostfs.Absolute(a.Path)
	if err != nil {
		return nil, err
	}
	if info, err := hostfs.Stat(path, false); info == nil {
		return false, err
	}
	return true, hostfs.Remove(path)
}

func (a rmdirCall) run() (any, error) {
	path, err := hostfs.Absolute(a.Path)
	if err != nil {
		return nil, err
	} else if !hostfs.IsDir(path) {
		return nil, fmt.Errorf("%s is not a directory", path)
	}
	empty, occupied, err := a.emptyDirs(path)
	if err == nil {
		err = removeEmpty(empty)
	}
	succeeded := len(occupied) == 0 && (a.Recurse || len(empty) > 0)
	if !a.Verbose {
		return succeeded, err
	}
	faults := value.NewList()
	for _, dir := range occupied {
		faults.Append(value.NewList(dir, "Directory not empty"))
	}
	return value.DictOf("deleted", empty, "errors", faults, "result", succeeded), err
}

func (a copyCall) run() (any, error) {
	source, dest, err := a.paths()
	if err != nil {
		return nil, err
	}
	source, dest = hostfs.Realpath(source), hostfs.Realpath(dest)
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir():
		return true, hostfs.CopyFile(source, dest, hostfs.PermsOf(info))
	case !a.Recurse:
		return nil, errors.New("cannot copy a directory unless recurse is True")
	}
	if err := errors.Join(refuseOverlap(source, dest), hostfs.EnsureParent(dest, true, hostfs.Perms{})); err != nil {
		return nil, err
	}
	copyTo := func(path string) error { return hostfs.CopyTree(source, path, hostfs.PermsOf) }
	if a.RemoveExisting {
		return true, hostfs.Swap(dest, true, copyTo)
	}
	return true, copyTo(dest)
}

func (a transferArgs) rename() (any, error) {
	source, dest, err := a.paths()
	if err != nil {
		return nil, err
	}
	return true, os.Rename(source, dest)
}

func (a moveCall) run() (any, error) {
	if a.RenameOnly {
		return a.rename()
	}
	source, dest, err := a.paths()
	if err != nil {
		return nil, err
	}
	report := value.DictOf("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", source, dest))
	if hostfs.IsDir(dest) {
		if dest = filepath.Join(dest, filepath.Base(source)); hostfs.Exists(dest) {
			return nil, &fs.PathError{Op: "move to", Path: dest, Err: fs.ErrExist}
		}
	}
	return report, hostfs.Move(source, dest, false)
}

func (a symlinkCall) run() (any, error) {
	path, err := hostfs.Absolute(a.Path)
	if err != nil {
		return nil, err
	}
	if present, err := os.Readlink(path); err == nil && filepath.Clean(present) == filepath.Clean(a.Source) {
		return true, nil
	} else if a.Force || a.Atomic {
		return true, hostfs.Symlink(a.Source, path, hostfs.Perms{})
	}
	return true, os.Symlink(a.Source, path)
}
