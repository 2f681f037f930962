package file

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type pruning struct {
	Recurse   bool `arg:"recurse" help:"Also remove the empty directories within."`
	OlderThan int  `arg:"older_than,keyword" help:"Keep directories that changed in this many days."`
}

// emptyDirs lists the directories that can be removed, children first, and those that hold something else.
func (p pruning) emptyDirs(root string) (empty, occupied []string, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, nil, err
	}
	entries, err := hostfs.Walk(root, 0)
	held := keepSet{}
	for _, entry := range slices.Backward(append([]hostfs.Entry{{Path: filepath.Clean(root), Info: info}}, entries...)) {
		candidate := entry.Info.IsDir() && (p.Recurse || entry.Info == info)
		switch {
		case !candidate || p.OlderThan > 0 && time.Since(entry.Info.ModTime()).Hours() < 24*float64(p.OlderThan):
			held.add(entry.Path)
		case held[entry.Path]:
			occupied = append(occupied, entry.Path)
		default:
			empty = append(empty, entry.Path)
		}
	}
	return empty, occupied, err
}

type prunedArgs struct {
	Name string `arg:"name,required" help:"The directory's path."`
	pruning
	IgnoreErrors bool `arg:"ignore_errors" help:"Recurse, and succeed even if some directories are not empty."`
}

func prunedState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.pruned", Summary: "Remove a directory if it is empty.",
		Example: "{name: /var/spool/app, ignore_errors: true}",
	}, func(_ *state.Step, args prunedArgs) (state.Plan, error) {
		root := hostfs.ExpandUser(args.Name)
		if !hostfs.IsDir(root) {
			return nothingToDo("Directory %s is not present", root)
		}
		args.Recurse = args.Recurse || args.IgnoreErrors
		empty, occupied, err := args.emptyDirs(root)
		if err == nil && len(occupied) > 0 && !args.IgnoreErrors {
			err = fmt.Errorf("failed to remove directory %s: %s is not empty", root, occupied[0])
		}
		if err != nil || len(empty) == 0 {
			return state.Plan{Comment: "No empty directories under " + root}, err
		}
		outcome := done("Removed directory "+root, "deleted", root)
		if args.Recurse {
			outcome = done("Recursively removed empty directories under "+root, "deleted",
				slices.Sorted(slices.Values(empty)))
		}
		return pending("Directory "+root+" is set for removal", outcome.Changes, outcome,
			func() error { return removeEmpty(empty) })
	})
}

func removeEmpty(dirs []string) error {
	for _, dir := range dirs {
		if err := syscall.Rmdir(dir); err != nil {
			return &fs.PathError{Op: "rmdir", Path: dir, Err: err}
		}
	}
	return nil
}
