package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	moduleRoot = sync.OnceValues(findModuleRoot)
	binDir     = sync.OnceValues(build)
)

// Repo returns a path in the repository.
func Repo(t testing.TB, path string) string {
	t.Helper()
	root, err := moduleRoot()
	require.NoError(t, err)
	return filepath.Join(root, path)
}

// Program returns the path of "brine", or of one of its links such as "salt-call", built from this checkout.
func Program(t testing.TB, name string) string {
	t.Helper()
	dir, err := binDir()
	require.NoError(t, err)
	return filepath.Join(dir, name)
}

func findModuleRoot() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
}

// build keeps the binary in one place, where Go links it only if it is out of date, for every package's tests.
// BRINE_TEST_BIN names a folder to use instead, such as one with a binary built for the race detector.
func build() (string, error) {
	if given := os.Getenv("BRINE_TEST_BIN"); given != "" {
		return filepath.Abs(given)
	}
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin", "e2e")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "brine")
	for _, argv := range [][]string{
		{"go", "build", "-buildvcs=false", "-o", binary, "./cmd/brine"}, {binary, "links", dir},
	} {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir = root
		if printed, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", cmd, err, printed)
		}
	}
	return dir, visitSources(root)
}

// visitSources makes the source an input of the test. Go would otherwise reuse a result from before an edit.
func visitSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if path == filepath.Join(root, "bin") || path == filepath.Join(root, ".git") && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}
