package file

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

// byteSize is a number of bytes, or a size such as 10M, 10MiB or, in powers of ten, 10MB.
type byteSize float64

// UnmarshalValue implements decl.Unmarshaler.
func (s *byteSize) UnmarshalValue(v any) error {
	text := strings.ToLower(strings.TrimSpace(value.Str(v)))
	digits := strings.TrimRight(text, " bikmgtpe")
	unit := strings.TrimSpace(text[len(digits):]) + " "
	number, err := strconv.ParseFloat(digits, 64)
	power, suffix := max(strings.IndexByte("bkmgtpe", unit[0]), 0), strings.TrimSpace(unit[1:])
	if err != nil || !slices.Contains([]string{"", "b", "ib"}, suffix) {
		return fmt.Errorf("must be a size such as 500, 10K or 2GB, not %.40s", value.Repr(v))
	}
	base := 1024.0
	if suffix == "b" {
		base = 1000
	}
	*s = byteSize(number * math.Pow(base, float64(power)))
	return nil
}

type tidiedArgs struct {
	Name        string    `arg:"name,required" help:"The directory's absolute path."`
	Age         *float64  `arg:"age" help:"Remove what is at least this many days old."`
	Matches     []string  `arg:"matches" default:".*" help:"Regular expressions for the start of the names to remove."`
	RemoveDirs  bool      `arg:"rmdirs" help:"Remove directories too, once nothing is left in them."`
	Size        *byteSize `arg:"size" help:"Remove files of at least this size."`
	Exclude     []string  `arg:"exclude" help:"Regular expressions for the names to keep."`
	FullPath    bool      `arg:"full_path_match" help:"Match whole paths instead of names."`
	FollowLinks bool      `arg:"followlinks" help:"Look inside links to directories."`
	Time        string    `arg:"time_comparison" default:"atime" help:"Which time gives the age: atime, mtime or ctime."`
	Operator    string    `arg:"age_size_logical_operator" default:"OR" help:"Whether age OR size is enough, or it takes age AND size."`
	Only        string    `arg:"age_size_only" help:"Go by age or by size alone."`
	RemoveLinks bool      `arg:"rmlinks" default:"true" help:"False keeps symbolic links."`

	_ struct{} `unknown:"warn"`
}

func tidiedState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.tidied",
		Summary: "Remove the files under a directory that are too old or too large. Only the limits that you give " +
			"count. In Salt, age without size removes every matching file.",
		Example: "{name: /var/tmp/app, age: 30, time_comparison: mtime, matches: ['.*\\.log']}",
	}, func(_ *state.Step, args tidiedArgs) (state.Plan, error) {
		root, err := hostfs.Absolute(args.Name)
		if err != nil {
			return state.Plan{}, err
		} else if !hostfs.IsDir(root) {
			return state.Plan{}, fmt.Errorf("%s does not exist or is not a directory", root)
		}
		doomed, _, err := args.collect(root, map[string]bool{})
		if err != nil {
			return state.Plan{}, err
		} else if len(doomed) == 0 {
			return nothingToDo("Nothing to remove from directory %s", root)
		}
		return state.Plan{Comment: root + " is set for tidy", Changes: value.DictOf("removed", doomed),
			Apply: func() (state.Outcome, error) {
				outcome := done(fmt.Sprintf("Removed %d files or directories from directory %s", len(doomed), root))
				return outcome, removeAll(doomed, outcome.Changes)
			}}, nil
	})
}

// collect lists what is to go from under dir, children first, and tells whether that is all of it.
func (a tidiedArgs) collect(dir string, visited map[string]bool) (doomed []string, all bool, err error) {
	if visited[hostfs.Realpath(dir)] {
		return nil, false, nil
	}
	visited[hostfs.Realpath(dir)] = true
	entries, err := hostfs.Walk(dir, 1)
	all = true
	for _, entry := range entries {
		emptied := true
		if entry.Info.IsDir() || a.FollowLinks && hostfs.IsDir(entry.Path) {
			var below []string
			if below, emptied, err = a.collect(entry.Path, visited); err != nil {
				return nil, false, err
			}
			doomed = append(doomed, below...)
		}
		if goes, err := a.condemns(entry); err != nil {
			return nil, false, err
		} else if goes && emptied {
			doomed = append(doomed, entry.Path)
		} else {
			all = false
		}
	}
	return doomed, all, err
}

func (a tidiedArgs) condemns(entry hostfs.Entry) (bool, error) {
	if entry.Info.IsDir() && !a.RemoveDirs || hostfs.IsLink(entry.Info) && !a.RemoveLinks || !a.exceeds(entry.Info) {
		return false, nil
	}
	name := entry.Path
	if !a.FullPath {
		name = filepath.Base(name)
	}
	included, includeErr := matchesStart(a.Matches, name)
	excluded, excludeErr := matchesStart(a.Exclude, name)
	return included && !excluded, errors.Join(includeErr, excludeErr)
}

// exceeds goes by the limits that were given. Salt takes a missing one for 0, so that age alone removes everything.
func (a tidiedArgs) exceeds(info fs.FileInfo) bool {
	stamp := hostfs.Raw(info).Atim
	switch strings.ToLower(a.Time) {
	case "mtime":
		stamp = hostfs.Raw(info).Mtim
	case "ctime":
		stamp = hostfs.Raw(info).Ctim
	}
	old := a.Age == nil || daysBetween(time.Unix(stamp.Unix()), time.Now()) >= *a.Age
	large := a.Size == nil || *a.Size == 0 || info.Mode().IsRegular() && byteSize(info.Size()) >= *a.Size
	switch {
	case strings.EqualFold(a.Only, "age"):
		return old
	case strings.EqualFold(a.Only, "size"):
		return large
	case a.Age == nil || a.Size == nil || strings.EqualFold(a.Operator, "AND"):
		return old && large
	}
	return old || large
}

// daysBetween counts calendar days.
func daysBetween(earlier, later time.Time) float64 {
	midnight := func(t time.Time) time.Time { return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC) }
	return max(midnight(later).Sub(midnight(earlier)).Hours()/24, 0)
}

func matchesStart(patterns []string, name string) (bool, error) {
	for _, pattern := range patterns {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, err
		}
		if match, err := re.Match(name); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}
