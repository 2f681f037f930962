package pkg

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

const (
	wouldDownload = "The following packages would be downloaded: "
	aptCache      = "/var/cache/apt/archives/*.deb"
	didDownload   = "Packages downloaded: "
)

func (apt) cached() []string { return hostfs.Glob(aptCache) }

func (dnf) cached() []string {
	return slices.Concat(hostfs.Glob("/var/cache/dnf/*/packages/*.rpm"),
		hostfs.Glob("/var/cache/libdnf5/*/packages/*.rpm"),
		hostfs.Glob("/var/cache/yum/*/*/*/packages/*.rpm"))
}

// downloads describes the cached files by name and version. Given names, it reads only the files that may be theirs.
func (s *system) downloads(names []string) *value.Dict {
	return s.describeFiles(slices.DeleteFunc(s.cached(), func(path string) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
			stem, _, _ := strings.Cut(strings.TrimSuffix(name, filepath.Ext(name)), ":")
			return strings.HasPrefix(filepath.Base(path), stem)
		})
	}))
}

// describeFiles passes over a file that is no package, which the manager would download again.
func (s *system) describeFiles(paths []string) *value.Dict {
	found := value.NewDict()
	for _, path := range paths {
		info, statErr := os.Stat(path)
		t, err := s.inspect(s.call.Context, path)
		if statErr != nil || err != nil {
			continue
		}
		if !found.Has(t.name) {
			found.Set(t.name, value.NewDict())
		}
		made := time.Unix(hostfs.Raw(info).Ctim.Unix()).UTC()
		found.GetDict(t.name).Set(t.version, value.DictOf("path", path, "size", int(info.Size()),
			"creation_date_time_t", int(made.Unix()),
			"creation_date_time", strings.TrimSuffix(made.Format(time.RFC3339), "Z")))
	}
	return found
}

// trackingDownloads returns the files that an action added to the cache, even if it then failed.
func (s *system) trackingDownloads(action func() error) (*value.Dict, error) {
	before := s.cached()
	err := action()
	changes := value.NewDict()
	for name, versions := range s.describeFiles(slices.DeleteFunc(s.cached(), func(path string) bool {
		return slices.Contains(before, path)
	})).All() {
		changes.Set(name, change("", versions))
	}
	return changes, err
}

func listDownloaded(sys *system, args struct {
	Root string   `arg:"root" help:"apt: the directory of another system, whose cache is meant."`
	_    struct{} `unknown:"warn"`
}) (any, error) {
	if args.Root == "" {
		return sys.downloads(nil), nil
	} else if !hostfs.IsDir(args.Root) {
		return nil, fmt.Errorf("the root '%s' is not a directory", args.Root)
	}
	_, err := only[apt](sys, "root")
	return sys.describeFiles(hostfs.Glob(filepath.Join(args.Root, aptCache))), err
}

// download names a version of each target, so that one that is installed is fetched too.
func (a installArgs) download(sys *system, targets []target) (*value.Dict, error) {
	have, err := sys.inventory()
	if err != nil {
		return nil, err
	}
	targets = slices.Clone(targets)
	for i, t := range targets {
		if t.version == "" && have.versions[t.name] != nil {
			targets[i].version = "*"
		}
	}
	if targets, err = a.exact(sys, targets); err != nil {
		return nil, err
	}
	a.reinstall, a.downloadOnly = true, true
	return sys.trackingDownloads(func() error { return sys.install(sys.call.Context, targets, have, a.options) })
}

func (a installArgs) notDownloaded(sys *system, targets []target) (missing []target, _ error) {
	have := sys.downloads(namesOf(targets))
	for _, t := range targets {
		matched, err := a.matching(sys, t.version, value.Strings(value.Tuple(have.GetDict(t.name).Keys())))
		if err != nil {
			return nil, err
		}
		if len(matched) == 0 {
			missing = append(missing, t)
		}
	}
	return missing, nil
}

func downloaded(sys *system, args installArgs) (state.Plan, error) {
	args.DownloadOnly = true
	targets, err := args.desired(sys)
	if err != nil || len(targets) == 0 {
		return state.Plan{Comment: "No packages to download provided"}, err
	}
	if err := args.pinLatest(sys, targets); err != nil {
		return state.Plan{}, err
	}
	return args.planDownload(sys, targets)
}

func (a installArgs) planDownload(sys *system, targets []target) (state.Plan, error) {
	missing, err := a.notDownloaded(sys, targets)
	if err != nil || len(missing) == 0 {
		return state.Plan{Comment: "All specified packages are already downloaded"}, err
	}
	names := strings.Join(namesOf(missing), ", ")
	return state.Plan{Comment: wouldDownload + names, Apply: func() (state.Outcome, error) {
		changes, err := a.install(sys, missing)
		if err == nil {
			missing, err = a.notDownloaded(sys, missing)
			if len(missing) > 0 {
				err = fmt.Errorf("the following packages failed to download, as those of a file: repository do: %s",
					strings.Join(namesOf(missing), ", "))
			}
		}
		return state.Outcome{Comment: didDownload + names, Changes: changes}, err
	}}, nil
}
