package archive

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// record remembers the hash of the archive that a state last extracted. The zero value remembers nothing.
type record struct {
	path string
	// last and latest read type=digest.
	last, latest string
}

func recordOf(step *state.Step, args extractedArgs, sum fetch.Sum) record {
	if sum.IsZero() || !args.HashUpdate && !args.TrustRecord {
		return record{}
	}
	path := filepath.Join(step.Host.DataDir, "archive_hash", fmt.Sprintf("%x", sha256.Sum256([]byte(step.ID+"\x00"+args.Name))))
	last, _ := os.ReadFile(path)
	return record{path: path, last: string(last), latest: sum.Type + "=" + sum.Hex}
}

func (r record) isCurrent() bool  { return r.last != "" && r.last == r.latest }
func (r record) isOutdated() bool { return r.last != "" && r.last != r.latest }

func (r record) save() error {
	if r.last == r.latest {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(r.path, []byte(r.latest), 0o600)
}
