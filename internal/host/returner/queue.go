// Package returner gives jobs' results to Salt's returners, on the host that ran them.
//
// A result is first a file in the queue, one for each returner, and is removed once that has taken it. So it is given
// at least once, whatever crashes, and a job waits for no returner. salt-call and the agent share the queue.
package returner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
)

// Past these limits, a returner's oldest results are dropped.
const (
	mostResults = 10_000
	mostBytes   = 256 << 20
	// longestKept applies only while the returner fails.
	longestKept = 3 * 24 * time.Hour
)

// Queue holds a host's results until their returners have them.
type Queue struct {
	host  *module.Host
	board *health.Board
	dir   string
	wake  chan struct{}
}

// NewQueue returns a host's queue. board may be nil.
func NewQueue(host *module.Host, board *health.Board) *Queue {
	return &Queue{host: host, board: board, dir: filepath.Join(host.DataDir, "returns"), wake: make(chan struct{}, 1)}
}

// entry is a waiting result. Its file's name says all but the result, and sorts by age.
type entry struct {
	file, jid string
	at        time.Time
	size      int
}

const fileLayout = "v1.%d.%d.%s" // nanoseconds, bytes, JID.RETURNER

// Add stores a task's result for its returners. schedule names the entry that started it, if one did.
func (q *Queue) Add(task wire.Task, schedule string, result wire.Result) {
	if len(task.Ret) == 0 {
		return
	}
	encoded, encodeErr := value.Encode(q.shape(task, schedule, result))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(task.Ret))) {
		err := encodeErr
		if err == nil {
			err = q.store(name, task.JID, encoded)
		}
		if err != nil {
			q.host.Log.Error("a result cannot be kept for its returner", "returner", name, "jid", task.JID,
				"error", err)
			q.board.Set(health.Returner, name, health.Failing, err)
		}
	}
	q.Wake()
}

// shape is what Salt gives a returner. A returner keeps history, so it gets no secret but its own settings.
func (q *Queue) shape(task wire.Task, schedule string, result wire.Result) *value.Dict {
	args := value.NewList(slices.Clone(value.Listify(task.Args))...)
	if task.Kwargs.Len() > 0 {
		args.Append(task.Kwargs)
	}
	mask := q.host.Secrets.Value
	ret := value.DictOf("id", q.host.ID, "jid", task.JID, "fun", wire.SaltFunction(task.Function, task.Args),
		"fun_args", mask(args), "return", mask(result.Return.V),
		"retcode", wire.ForEachFunction(result.Return.V, result.Retcodes, result.Retcode, func(n int) any { return n }),
		"success",
		wire.ForEachFunction(result.Return.V, result.Retcodes, result.Success, func(n int) any { return n == 0 }))
	for key, item := range value.DictOf("user", task.User, "out", result.Outputter, "schedule", schedule,
		"metadata", mask(task.Metadata.V), "ret_config", task.RetConfig, "ret_kwargs", task.RetKwargs.Clone()).All() {
		if value.Truth(item) {
			ret.Set(key, item)
		}
	}
	return ret
}

func (q *Queue) store(name, jid string, encoded []byte) error {
	if err := wire.CheckReturner(name); err != nil {
		return err
	}
	if err := os.MkdirAll(q.dir, 0o700); err != nil {
		return err
	}
	file := fmt.Sprintf(fileLayout, time.Now().UnixNano(), len(encoded), filepath.Base(jid)+"."+name)
	return atomicfile.Write(filepath.Join(q.dir, file), encoded, 0o600)
}

// Wake has Run look at the queue, to which another process may have added.
func (q *Queue) Wake() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// waiting returns each returner's results, oldest first.
func (q *Queue) waiting() map[string][]entry {
	files, _ := os.ReadDir(q.dir) // Most hosts have no such folder, and Add reports one that cannot be used.
	byReturner := map[string][]entry{}
	for _, file := range files {
		var nanoseconds int64
		var size int
		var rest string
		if _, err := fmt.Sscanf(file.Name(), fileLayout, &nanoseconds, &size, &rest); err == nil {
			jid, name, _ := strings.Cut(rest, ".")
			byReturner[name] = append(byReturner[name], entry{file.Name(), jid, time.Unix(0, nanoseconds), size})
		}
	}
	return byReturner
}

// trim drops the results that are past the limits, and returns the rest.
func (q *Queue) trim(name string, entries []entry, failing bool) []entry {
	bytes := 0
	for i, each := range slices.Backward(entries) {
		bytes += each.size
		if bytes > mostBytes || len(entries)-i > mostResults || failing && time.Since(each.at) > longestKept {
			q.drop(name, entries[:i+1], "they have waited too long, or too many wait")
			return entries[i+1:]
		}
	}
	return entries
}

func (q *Queue) drop(name string, entries []entry, reason string) {
	for _, each := range entries {
		_ = os.Remove(filepath.Join(q.dir, each.file))
	}
	q.host.Log.Error("results were dropped before their returner took them", "returner", name, "count", len(entries),
		"last_jid", entries[len(entries)-1].jid, "reason", reason)
}
