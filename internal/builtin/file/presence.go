package file

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type presenceArgs struct {
	Name string `arg:"name,required" help:"The absolute path."`

	_ struct{} `unknown:"warn"`
}

func absentState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.absent", Summary: "Remove a file, a link or a whole directory.",
		Example: "{name: /etc/nginx/sites-enabled/default}",
	}, func(_ *state.Step, args presenceArgs) (state.Plan, error) {
		path, err := hostfs.Absolute(args.Name)
		if err != nil {
			return state.Plan{}, err
		}
		if filepath.Clean(path) == "/" {
			return state.Plan{}, errors.New(`refusing to make "/" absent`)
		}
		info, err := hostfs.Stat(strings.TrimRight(path, "/"), false)
		if err != nil {
			return state.Plan{}, err
		} else if info == nil || strings.HasSuffix(path, "/") && !hostfs.IsDir(path) {
			return nothingToDo("File %s is not present", path)
		}
		kind := "File"
		if info.IsDir() {
			kind = "Directory"
		}
		outcome := done("Removed "+strings.ToLower(kind)+" "+path, "removed", path)
		return pending(kind+" "+path+" is set for removal", outcome.Changes, outcome, func() error {
			return hostfs.Remove(path)
		})
	})
}

func existsState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.exists", Summary: "Fail unless a path exists. Nothing is changed.",
		Example: "{name: /etc/ssl/private/site.key}",
	}, func(_ *state.Step, args presenceArgs) (state.Plan, error) {
		if info, err := hostfs.Stat(hostfs.ExpandUser(args.Name), true); info == nil {
			return state.Plan{}, errors.Join(fmt.Errorf("specified path %s does not exist", args.Name), err)
		}
		return nothingToDo("Path %s exists", args.Name)
	})
}

func missingState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.missing", Summary: "Fail if a path exists. Nothing is changed.", Example: "{name: /etc/nologin}",
	}, func(_ *state.Step, args presenceArgs) (state.Plan, error) {
		if info, err := hostfs.Stat(hostfs.ExpandUser(args.Name), true); err != nil {
			return state.Plan{}, err
		} else if info != nil {
			return state.Plan{}, fmt.Errorf("specified path %s exists", args.Name)
		}
		return nothingToDo("Path %s is missing", args.Name)
	})
}

type touchArgs struct {
	Name  string   `arg:"name,required" help:"The absolute path."`
	Atime *float64 `arg:"atime" help:"The access time, in seconds since 1970. It defaults to now."`
	Mtime *float64 `arg:"mtime" help:"The modification time, in seconds since 1970. It defaults to now."`
}

type touchStateArgs struct {
	touchArgs
	MakeDirs bool `arg:"makedirs" help:"Create missing parent directories."`
}

func touchState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.touch",
		Summary: "Create an empty file, or update the times of one that exists.",
		Example: "{name: /var/log/app/app.log, makedirs: true}",
	}, func(_ *state.Step, args touchStateArgs) (state.Plan, error) {
		path, err := hostfs.Absolute(args.Name)
		if err != nil {
			return state.Plan{}, err
		}
		comment, outcome := "File "+path+" is set to be created", done("Created empty file "+path, "new", path)
		if hostfs.Exists(path) {
			comment, outcome = "Times set to be updated on file "+path, done("Updated times on file "+path, "touched", path)
		}
		return pending(comment, outcome.Changes, outcome, func() error {
			if err := hostfs.EnsureParent(path, args.MakeDirs, hostfs.Perms{}); err != nil {
				return err
			}
			return args.touch()
		})
	})
}

func (a touchArgs) touch() error {
	path := hostfs.ExpandUser(a.Name)
	if !hostfs.Exists(path) {
		if err := appendText(path, "", os.O_CREATE); err != nil {
			return err
		}
	}
	orNow := func(seconds *float64) time.Time {
		if seconds == nil {
			return time.Now()
		}
		return time.UnixMicro(int64(*seconds * 1e6))
	}
	return os.Chtimes(path, orNow(a.Atime), orNow(a.Mtime))
}
