package file

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
)

type openFilesCall struct {
	ByProcess bool `arg:"by_pid" help:"Return each process's files, in place of each file's processes."`
}

func (a openFilesCall) run() (any, error) {
	entries, err := os.ReadDir("/proc")
	byProcess, byFile := value.NewDict(), map[string][]int{}
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		paths := filesOfProcess("/proc/" + entry.Name())
		byProcess.Set(id, value.From(paths))
		for _, path := range paths {
			byFile[path] = append(byFile[path], id)
		}
	}
	if a.ByProcess {
		return byProcess, err
	}
	for _, ids := range byFile {
		slices.Sort(ids)
	}
	return byFile, err
}

// filesOfProcess leaves out sockets, pipes and deleted files, and has none for a process that is not ours to read.
func filesOfProcess(dir string) []string {
	found := map[string]bool{}
	for _, link := range append(hostfs.Glob(dir+"/fd/*"), dir+"/exe") {
		if path, _ := os.Readlink(link); filepath.IsAbs(path) && hostfs.Exists(path) {
			found[path] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}
