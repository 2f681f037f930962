package archive

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// record remembers the archive that a state last extracted. The zero value remembers nothing.
type record struct {
	// hashPath holds its hash, which must last. topsPath holds the names at its top, and is in the cache: without it,
	// skip_files_list_verify has nothing to go by, and the archive is compared in full.
	hashPath, topsPath string
	// last and latest read type=digest.
	last, latest string
}

func recordOf(step *state.Step, args extractedArgs, sum fetch.Sum) record {
	if sum.IsZero() || !args.HashUpdate && !args.TrustRecord {
		return record{}
	}
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(step.ID+"\x00"+args.Name)))
	r := record{
		hashPath: filepath.Join(step.Host.DataDir, "archive_hash", key),
		topsPath: filepath.Join(step.Host.CacheDir, "archive_tops", key),
		latest:   sum.Type + "=" + sum.Hex,
	}
	last, _ := os.ReadFile(r.hashPath)
	r.last = string(last)
	return r
}

func (r record) isOutdated() bool { return r.last != "" && r.last != r.latest }

// isInPlace tells whether this very archive was extracted into dir, and something of it is still there.
func (r record) isInPlace(dir string) bool {
	names, err := os.ReadFile(r.topsPath)
	return err == nil && r.last == r.latest && len(existing(dir, strings.Split(string(names), "\x00"))) > 0
}

func existing(dir string, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return name == "." || err != nil
	})
}

// save records the members as extracted into dir. If options renamed them all, the empty name stands for dir itself.
func (r record) save(dir string, members []member) error {
	if r.latest == "" {
		return nil
	}
	names := strings.Join(existing(dir, tops(members)), "\x00")
	if err := writeIfChanged(r.topsPath, names); err != nil {
		return err
	}
	return writeIfChanged(r.hashPath, r.latest)
}

func writeIfChanged(path, text string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == text {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(text), 0o600)
}
