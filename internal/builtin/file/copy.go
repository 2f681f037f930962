package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type renameArgs struct {
	Name     string `arg:"name,required" help:"The new absolute path."`
	Source   string `arg:"source,required" help:"The file or directory on this host."`
	Force    bool   `arg:"force" help:"Replace what is at the new path."`
	MakeDirs bool   `arg:"makedirs" help:"Create missing parent directories."`

	_ struct{} `unknown:"warn"`
}

type copyArgs struct {
	renameArgs
	Preserve bool `arg:"preserve" help:"Give the copy the source's owner and mode."`
	ownership
	Mode    hostfs.Mode `arg:"mode" help:"The copy's mode. It defaults to the source's."`
	DirMode hostfs.Mode `arg:"dir_mode" help:"The mode of the parent directories that are created."`
	Subdir  bool        `arg:"subdir" help:"If name is a directory, copy into it."`
}

const notOverwritten = `The target file "%s" exists and will not be overwritten`

func copyState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.copy",
		Summary: "Copy a file or directory on the host, unless the copy exists. With force it is copied on every run.",
		Example: "{name: /etc/app.conf, source: /usr/share/app/app.conf.sample}",
	}, func(_ *state.Step, args copyArgs) (state.Plan, error) { return args.plan() })
}

func (a copyArgs) plan() (state.Plan, error) {
	path, err := hostfs.Absolute(a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	source := hostfs.ExpandUser(a.Source)
	original, err := hostfs.Stat(source, true)
	if original == nil {
		return state.Plan{}, errors.Join(fmt.Errorf(`source file "%s" is not present`, source), err)
	}
	if a.Subdir && hostfs.IsDir(path) {
		path = filepath.Join(path, filepath.Base(source))
	}
	if present, err := hostfs.Stat(path, false); err != nil {
		return state.Plan{}, err
	} else if present != nil && !a.Force {
		return nothingToDo(notOverwritten, path)
	}
	if err := refuseOverlap(hostfs.Realpath(source), path); err != nil {
		return state.Plan{}, err
	}
	outcome := done(fmt.Sprintf(`Copied "%s" to "%s"`, source, path), path, source)
	return pending(fmt.Sprintf(`File "%s" is set to be copied to "%s"`, source, path), nil, outcome, func() error {
		return a.copy(hostfs.Realpath(source), path, original)
	})
}

// refuseOverlap keeps force from removing the source along with what is in the way.
func refuseOverlap(source, path string) error {
	located := func(path string) string {
		return filepath.Join(hostfs.Realpath(filepath.Dir(filepath.Clean(path))), filepath.Base(path))
	}
	if hostfs.Within(located(path), located(source)) {
		return fmt.Errorf("%s is, or holds, the source %s", path, source)
	}
	return nil
}

func (a copyArgs) copy(source, path string, original fs.FileInfo) error {
	perms := hostfs.PermsOf(original)
	if !a.Preserve {
		perms = a.orOwnAccount().perms(a.Mode.Or(perms.Mode))
	}
	if err := hostfs.EnsureParent(path, a.MakeDirs, perms.WithMode(a.DirMode.Or(perms.Mode.ForDirs()))); err != nil {
		return err
	}
	return hostfs.Swap(path, true, func(temporary string) error {
		if !original.IsDir() {
			return hostfs.CopyFile(source, temporary, perms)
		}
		return hostfs.CopyTree(source, temporary, func(info fs.FileInfo) hostfs.Perms {
			if os.SameFile(info, original) {
				return perms
			}
			return perms.WithMode(hostfs.ModeOf(info))
		})
	})
}

func renameState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.rename",
		Summary: "Move a file or directory, if it is still at its old path.",
		Example: "{name: /etc/app/main.conf, source: /etc/app.conf, makedirs: true}",
	}, func(_ *state.Step, args renameArgs) (state.Plan, error) { return args.plan() })
}

func (a renameArgs) plan() (state.Plan, error) {
	path, pathErr := hostfs.Absolute(expandVariables(a.Name))
	source := hostfs.ExpandUser(expandVariables(a.Source))
	original, sourceErr := hostfs.Stat(source, false)
	present, presentErr := hostfs.Stat(path, false)
	switch err := errors.Join(pathErr, sourceErr, presentErr); {
	case err != nil:
		return state.Plan{}, err
	case original == nil:
		return nothingToDo(`Source file "%s" has already been moved out of place`, source)
	case present != nil && !a.Force:
		return nothingToDo(notOverwritten, path)
	}
	if err := refuseOverlap(source, path); err != nil {
		return state.Plan{}, err
	}
	outcome := done(fmt.Sprintf(`Moved "%s" to "%s"`, source, path), path, source)
	return pending(fmt.Sprintf(`File "%s" is set to be moved to "%s"`, source, path), nil, outcome, func() error {
		if err := hostfs.EnsureParent(path, a.MakeDirs, hostfs.Perms{}); err != nil {
			return err
		}
		if present != nil && os.SameFile(present, original) {
			// The kernel does nothing when asked to rename one hard link over another.
			return os.Remove(source)
		}
		return hostfs.Move(source, path, true)
	})
}

// expandVariables replaces $NAME and ${NAME}, and leaves a path alone if it names a variable that is not set.
func expandVariables(path string) string {
	if !strings.Contains(path, "$") {
		return path
	}
	allSet := true
	expanded := os.Expand(path, func(name string) string {
		text, set := os.LookupEnv(name)
		allSet = allSet && set
		return text
	})
	if !allSet {
		return path
	}
	return expanded
}
