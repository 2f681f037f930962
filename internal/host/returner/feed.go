package returner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	firstPause, longestPause = time.Second, time.Minute
	// failuresPerRound ends a round, so that an outage costs little however many results wait.
	failuresPerRound = 10
	// mostLanes bounds the returners that results wait for. Past it, one that cannot be loaded loses its results.
	mostLanes = 16
)

// Custom is the custom code that can call returners.
type Custom interface {
	// Return gives a result to a returner. It fails with *module.NotAvailableError if that cannot be loaded.
	Return(call *module.Call, returner string, ret any) error
}

// lane is one returner's part of the queue. It is fed in rounds, one at a time, and beside the other lanes.
//
// A round goes through the results in order until one fails. The returner may be away, or only unable to take that one.
// So the round goes on with those that were tried longest ago, and no result can hold up the others.
type lane struct {
	name string
	busy bool
	// newest is the last result that a round has seen, and tried tells when each has last failed.
	newest string
	tried  map[string]int64
	// pause is zero unless the last round had a failure.
	pause   time.Duration
	retryAt time.Time
}

// Run feeds the returners until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	var rounds sync.WaitGroup
	defer rounds.Wait()
	lanes, ended := map[string]*lane{}, make(chan *lane)
	for {
		waiting := q.waiting()
		maps.DeleteFunc(lanes, func(name string, l *lane) bool {
			over := !l.busy && len(waiting[name]) == 0
			if over && l.pause > 0 {
				q.board.Set(health.Returner, name, "", nil)
			}
			return over
		})
		var due <-chan time.Time
		if len(waiting) > 0 {
			due = time.After(untilDue(lanes))
		}
		for name, entries := range waiting {
			lanes[name] = cmp.Or(lanes[name], &lane{name: name})
			l := lanes[name]
			entries = q.trim(name, entries, !l.busy && l.pause > 0)
			if l.busy || len(entries) == 0 || entries[len(entries)-1].file == l.newest && time.Now().Before(l.retryAt) {
				continue
			}
			l.busy = true
			rounds.Go(func() {
				q.round(ctx, l, entries, len(waiting) > mostLanes)
				select {
				case ended <- l:
				case <-ctx.Done():
				}
			})
		}
		select {
		case l := <-ended:
			l.busy = false
		case <-q.wake:
		case <-due:
		case <-ctx.Done():
			return
		}
	}
}

func untilDue(lanes map[string]*lane) time.Duration {
	wait := longestPause
	for _, l := range lanes {
		if !l.busy {
			wait = min(wait, time.Until(l.retryAt))
		}
	}
	return wait
}

// Deliver is Add and one round, for salt-call. It tells whether any result is left for a later call, or for the agent.
func (q *Queue) Deliver(ctx context.Context, task wire.Task, result wire.Result) (left bool) {
	if len(task.Ret) == 0 {
		return false
	}
	q.Add(task, "", result)
	waiting := q.waiting()
	for name, entries := range waiting {
		if !slices.Contains(task.Ret, name) {
			continue
		}
		l := &lane{name: name, tried: map[string]int64{}, retryAt: time.Now().Add(longestPause)}
		for _, each := range entries {
			if each.jid != task.JID {
				l.tried[each.file] = 1
			}
		}
		q.round(ctx, l, entries, len(waiting) > mostLanes)
		q.trim(name, q.waiting()[name], l.pause > 0)
		left = left || l.pause > 0
	}
	return left
}

func (q *Queue) round(ctx context.Context, l *lane, entries []entry, crowded bool) {
	isDue, tried := !time.Now().Before(l.retryAt), map[string]int64{}
	for _, each := range entries {
		tried[each.file] = l.tried[each.file]
	}
	newest := entries[len(entries)-1]
	isNews := newest.file != l.newest
	l.newest, l.tried = newest.file, tried
	var failures []error
	for i := 0; i < len(entries) && len(failures) < failuresPerRound; i++ {
		each := entries[i]
		if len(failures) > 0 && !isDue && tried[each.file] != 0 {
			break
		}
		err := q.give(ctx, l.name, each)
		if ctx.Err() != nil {
			return
		} else if err == nil {
			continue
		}
		failures = append(failures, err)
		if _, missing := errors.AsType[*module.NotAvailableError](err); missing {
			if crowded {
				q.drop(l.name, entries[i:], "it cannot be loaded, and results wait for too many returners")
			} else if isNews {
				q.host.Log.Error("a returner cannot be loaded, so its results wait", "returner", l.name,
					"jid", newest.jid, "error", err)
			}
			break
		}
		if tried[each.file] == 0 {
			q.host.Log.Error("a returner failed, and will be given the result again", "returner", l.name,
				"jid", each.jid, "error", err)
		}
		tried[each.file] = time.Now().UnixNano()
		if len(failures) == 1 {
			slices.SortStableFunc(entries[i+1:], func(a, b entry) int {
				return cmp.Compare(tried[a.file], tried[b.file])
			})
		}
	}
	q.conclude(l, failures, isDue)
}

func (q *Queue) conclude(l *lane, failures []error, wasDue bool) {
	if len(failures) == 0 {
		if l.pause > 0 {
			q.host.Log.Info("a returner works again", "returner", l.name)
		}
		l.pause, l.retryAt = 0, time.Time{}
		q.board.Set(health.Returner, l.name, health.Working, nil)
		return
	}
	if wasDue || l.pause == 0 {
		l.pause = min(max(2*l.pause, firstPause), longestPause)
		l.retryAt = time.Now().Add(l.pause)
	}
	q.board.Set(health.Returner, l.name, health.Failing, failures[0])
}

// give hands one result over, and removes it. Its lock keeps the agent and salt-call from both doing so.
func (q *Queue) give(ctx context.Context, name string, each entry) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	path := filepath.Join(q.dir, each.file)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer atomicfile.Unlock(file)
	locked, err := retry.Until(ctx, longestPause, 50*time.Millisecond, func() (bool, error) {
		return atomicfile.TryFlock(file, syscall.LOCK_EX)
	})
	if !locked {
		return cmp.Or(err, errors.New("another process is giving it this result"))
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	encoded, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	ret, err := value.Decode(encoded)
	if err != nil {
		return err
	}
	call := module.NewCall(ctx, q.host, module.Job{JID: each.jid})
	if err := q.host.Custom.(Custom).Return(call, name, ret); err != nil {
		return err
	}
	return os.Remove(path)
}
