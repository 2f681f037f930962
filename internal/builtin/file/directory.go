package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type directoryArgs struct {
	Name string `arg:"name,required" help:"The directory's absolute path."`
	ownership
	DirMode        hostfs.Mode     `arg:"dir_mode" help:"The mode of directories."`
	Mode           hostfs.Mode     `arg:"mode" help:"Another name for dir_mode, which wins if both are given."`
	FileMode       hostfs.Mode     `arg:"file_mode" help:"The mode of the files within, under recurse. It defaults to dir_mode."`
	Recurse        recursion       `arg:"recurse" help:"What to enforce on everything within: user, group, mode; also ignore_files, ignore_dirs, silent."`
	MaxDepth       *int            `arg:"max_depth" help:"How many levels of subdirectories recurse enters. Unlike in Salt, that limits files too."`
	MakeDirs       bool            `arg:"makedirs" help:"Create missing parent directories."`
	Clean          bool            `arg:"clean" help:"Remove everything within that no required file state manages. A requisite by ID, glob or sls counts."`
	Exclude        hostfs.Patterns `arg:"exclude_pat" help:"Globs, or regular expressions after E@, for what clean leaves."`
	FollowSymlinks bool            `arg:"follow_symlinks" help:"Set the owner and mode of what links lead to."`
	Force          bool            `arg:"force" help:"Remove a file or link that is in the way."`
	BackupName     string          `arg:"backupname" help:"Where to move a file or link that is in the way."`
	AllowSymlink   bool            `arg:"allow_symlink" default:"true" help:"False does not accept a link to a directory."`
	ChildrenOnly   bool            `arg:"children_only" help:"Leave the owner and mode of the directory itself alone."`

	_ struct{} `unknown:"warn"`
}

// recursion is what file.directory enforces below the directory.
type recursion []string

// UnmarshalValue implements decl.Unmarshaler.
func (r *recursion) UnmarshalValue(v any) error {
	if _, isList := value.AsSlice(v); !isList && value.Truth(v) {
		return errors.New("must be a list, such as [user, group, mode]")
	} else if isList {
		*r = value.Strings(v)
	}
	for _, word := range *r {
		if !slices.Contains([]string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent"}, word) {
			return fmt.Errorf("takes user, group, mode, ignore_files, ignore_dirs and silent, not '%s'", word)
		}
	}
	if r.has("ignore_files") && r.has("ignore_dirs") {
		return errors.New("cannot have both ignore_files and ignore_dirs")
	}
	return nil
}

func (r *recursion) has(word string) bool { return slices.Contains(*r, word) }

func directoryState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.directory",
		Summary: "Keep a directory present, with its owner and mode, and optionally those of everything in it.",
		Example: "{name: /srv/app, user: app, dir_mode: '0750', file_mode: '0640', makedirs: true, recurse: [user, mode]}",
	}, func(step *state.Step, args directoryArgs) (state.Plan, error) { return args.plan(step) })
}

func (a directoryArgs) plan(step *state.Step) (state.Plan, error) {
	path, err := hostfs.Absolute(a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if a.MaxDepth != nil && a.Clean {
		return state.Plan{}, errors.New("cannot specify both max_depth and clean")
	}
	path = filepath.Clean(path)
	info, err := hostfs.Stat(path, false)
	if err != nil {
		return state.Plan{}, err
	}
	perms := a.perms(a.DirMode.Or(a.Mode))
	if info != nil && (info.IsDir() || a.AllowSymlink && !a.Force && hostfs.IsDir(path)) {
		return a.planExisting(step, path, perms)
	}
	return a.planCreation(path, info, perms)
}

func (a directoryArgs) planCreation(path string, obstacle fs.FileInfo, perms hostfs.Perms) (state.Plan, error) {
	changes, makeWay := value.NewDict(), func() error { return nil }
	switch {
	case obstacle == nil:
	case a.BackupName != "":
		var err error
		if makeWay, err = planSettingAside(path, a.BackupName, a.Force, true); err != nil {
			return state.Plan{}, err
		}
	case a.Force:
		changes.Set("forced", kindOf(obstacle)+" was forcibly replaced")
		makeWay = func() error { return os.Remove(path) }
	default:
		return state.Plan{}, fmt.Errorf("specified location %s exists and is a %s", path, strings.ToLower(kindOf(obstacle)))
	}
	changes.Set(path, value.DictOf("directory", "new"))
	return pending(describeChanges(changes), changes, state.Outcome{
		Comment: "Directory " + path + " created", Changes: changes,
	}, func() error {
		if _, err := perms.Access(); err != nil {
			return err
		}
		if err := hostfs.EnsureParent(path, a.MakeDirs, perms); err != nil {
			return err
		}
		if err := makeWay(); err != nil {
			return err
		}
		return hostfs.MakeDirs(path, perms)
	})
}

func kindOf(info fs.FileInfo) string {
	switch {
	case hostfs.IsLink(info):
		return "Symlink"
	case info.IsDir():
		return "Directory"
	}
	return "File"
}

func describeChanges(changes *value.Dict) string {
	var text strings.Builder
	text.WriteString("The following files will be changed:\n")
	for path, change := range changes.All() {
		details, _ := change.(*value.Dict)
		for key, item := range details.All() {
			fmt.Fprintf(&text, "%s: %s - %s\n", path, key, value.Str(item))
		}
	}
	return text.String()
}

// correction is one path whose perms are to change.
type correction struct {
	path    string
	perms   hostfs.Perms
	changes *value.Dict
}

func (a directoryArgs) planExisting(step *state.Step, path string, perms hostfs.Perms) (state.Plan, error) {
	var strays []string
	corrections, err := a.corrections(path, perms)
	if err == nil && a.Clean {
		strays, err = findStrays(step, path, nil, a.Exclude)
	}
	if err != nil {
		return state.Plan{}, err
	}
	if len(corrections)+len(strays) == 0 {
		return nothingToDo("The directory %s is in the correct state", path)
	}
	predicted := value.NewDict()
	for _, fix := range corrections {
		predicted.Set(fix.path, fix.changes)
	}
	for _, stray := range strays {
		predicted.Set(stray, value.DictOf("removed", "Removed due to clean"))
	}
	if a.Recurse.has("silent") {
		predicted = value.DictOf("recursion", "Changes silenced")
	}
	return state.Plan{Comment: describeChanges(predicted), Changes: predicted, Apply: func() (state.Outcome, error) {
		return a.correct(path, corrections, strays, predicted)
	}}, nil
}

func (a directoryArgs) correct(
	path string, corrections []correction, strays []string, predicted *value.Dict,
) (state.Outcome, error) {
	outcome := done("Directory " + path + " updated")
	for _, fix := range corrections {
		// What vanished since the walk needs no owner.
		if err := fix.perms.Apply(fix.path, a.FollowSymlinks); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return outcome, err
		}
		outcome.Changes.Update(fix.changes)
	}
	if len(strays) > 0 {
		outcome.Comment = "Files cleaned from directory " + path
		if err := removeAll(strays, outcome.Changes); err != nil {
			return outcome, err
		}
	}
	outcome.Changes.Update(predicted)
	return outcome, nil
}

func (a directoryArgs) corrections(path string, perms hostfs.Perms) ([]correction, error) {
	var corrections []correction
	compare := func(entry hostfs.Entry, perms hostfs.Perms) {
		if changes := perms.Differences(entry.Info); changes.Len() > 0 {
			corrections = append(corrections, correction{entry.Path, perms, changes})
		}
	}
	info, err := hostfs.Stat(path, a.FollowSymlinks)
	if info != nil && !a.ChildrenOnly {
		compare(hostfs.Entry{Path: path, Info: info}, perms)
	}
	if err != nil || len(a.Recurse) == 0 {
		return corrections, err
	}
	dirPerms, filePerms := a.recursivePerms(perms)
	entries, err := a.walk(path)
	for _, entry := range entries {
		if isDir := entry.Info.IsDir(); isDir && !a.Recurse.has("ignore_dirs") {
			compare(entry, dirPerms)
		} else if !isDir && !a.Recurse.has("ignore_files") {
			compare(entry, filePerms)
		}
	}
	return corrections, err
}

func (a directoryArgs) walk(path string) ([]hostfs.Entry, error) {
	depth := 0
	if a.MaxDepth != nil {
		depth = max(*a.MaxDepth, 0) + 1
	}
	entries, err := hostfs.Walk(path, depth)
	// As in Salt, the deepest level has its files managed and its directories left out.
	entries = slices.DeleteFunc(entries, func(entry hostfs.Entry) bool {
		return entry.Info.IsDir() &&
			strings.Count(strings.TrimPrefix(entry.Path, strings.TrimSuffix(path, "/")), "/") == depth
	})
	for i, entry := range entries {
		if a.FollowSymlinks && hostfs.IsLink(entry.Info) {
			if info, _ := hostfs.Stat(entry.Path, true); info != nil {
				entries[i].Info = info
			}
		}
	}
	return entries, err
}

func (a directoryArgs) recursivePerms(own hostfs.Perms) (dirs, files hostfs.Perms) {
	if a.Recurse.has("user") {
		dirs.User = own.User
	}
	if a.Recurse.has("group") {
		dirs.Group = own.Group
	}
	dirs = dirs.Resolve()
	if !a.Recurse.has("mode") {
		return dirs, dirs
	}
	return dirs.WithMode(own.Mode), dirs.WithMode(a.FileMode.Or(own.Mode))
}
