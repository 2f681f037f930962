package cp

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

type pushArgs struct {
	Path         string `arg:"path,required" help:"The file, by its absolute path."`
	KeepLinks    bool   `arg:"keep_symlinks" help:"Store it under this path, and not under the one that links lead to."`
	UploadPath   string `arg:"upload_path" help:"Another path to store it under."`
	RemoveSource bool   `arg:"remove_source" help:"Delete the file once the server has it. One that changed meanwhile stays."`
}

type pushDirArgs struct {
	Path       string `arg:"path,required" help:"The directory, by its absolute path."`
	Glob       string `arg:"glob" help:"Push only the files whose names match."`
	UploadPath string `arg:"upload_path" help:"Another path to store it under."`
}

func pushFunctions() []*module.Function {
	return []*module.Function{
		declare("push", "Copy a file to the server's cachedir, under minions/ID/files, and tell whether that worked. "+
			"The server needs file_recv, and only its user can read the copy. A failure fails the job, and the "+
			"agent's log says why.",
			"{path: /etc/fstab}", func(call *module.Call, args pushArgs) (any, error) {
				return verdict(call, args.Path, args.push(call)), nil
			}),
		declare("push_dir", "Push the files of a directory, and tell whether that worked. Sockets and broken links "+
			"are passed over.",
			"{path: /etc/modprobe.d, glob: '*.conf'}", func(call *module.Call, args pushDirArgs) (any, error) {
				return verdict(call, args.Path, args.push(call)), nil
			}),
	}
}

// verdict answers False, as Salt does, and logs why. Scripts test the return for truth, which an error's text has.
func verdict(call *module.Call, path string, err error) bool {
	if err != nil {
		call.Host.Log.Error("a push has failed", "jid", call.Job.JID, "path", path, "cause", err)
		call.SetRetcode(1)
	}
	return err == nil
}

func transfersOf(call *module.Call) (wire.Transfers, error) {
	if server, connected := call.Host.Server.(wire.Transfers); connected {
		return server, nil
	}
	return nil, errors.New("this works only on an agent that has a server")
}

func checkPaths(path, uploadPath string) error {
	if !filepath.IsAbs(path) {
		return errors.New("the path must be absolute")
	} else if slices.Contains(strings.Split(path+"/"+uploadPath, "/"), "..") {
		return errors.New("a path may not hold '..'")
	}
	return nil
}

func (a pushArgs) push(call *module.Call) error {
	server, err := transfersOf(call)
	if err = cmp.Or(err, checkPaths(a.Path, a.UploadPath)); err != nil {
		return err
	}
	if !a.KeepLinks {
		a.Path = hostfs.Realpath(a.Path)
	}
	before, err := os.Stat(a.Path)
	if err != nil {
		return err
	} else if !before.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", a.Path)
	}
	file, err := os.Open(a.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	request := wire.PushRequest{Path: strings.TrimLeft(cmp.Or(a.UploadPath, a.Path), "/"), Size: before.Size()}
	if err := server.Push(call.Context, request, file); err != nil {
		return fmt.Errorf("the server has not stored %s: %w", a.Path, err)
	} else if !a.RemoveSource {
		return nil
	}
	after, err := os.Stat(a.Path)
	if err != nil {
		return err
	} else if !os.SameFile(before, after) || after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime()) {
		return fmt.Errorf("%s changed while it was pushed, so it has not been removed", a.Path)
	}
	return os.Remove(a.Path)
}

// push goes on past a file that it cannot read. It passes over what has no content to push, such as a socket.
func (a pushDirArgs) push(call *module.Call) error {
	if err := checkPaths(a.Path, a.UploadPath); err != nil {
		return err
	}
	top := hostfs.Realpath(a.Path)
	if hostfs.IsFile(top) {
		return pushArgs{Path: top, UploadPath: a.UploadPath}.push(call)
	}
	var unread error
	found := false
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && hostfs.IsFile(path) && glob.Match(cmp.Or(a.Glob, "*"), entry.Name()) {
			file := pushArgs{Path: path}
			if a.UploadPath != "" {
				file.UploadPath = filepath.Join(a.UploadPath, strings.TrimPrefix(path, top))
			}
			found, err = true, file.push(call)
		}
		if _, local := errors.AsType[*fs.PathError](err); local {
			unread, err = cmp.Or(unread, err), nil
		}
		return err
	})
	if err = cmp.Or(err, unread); err == nil && !found {
		return errors.New("there is no file to push")
	}
	return err
}
