// Package turn puts the state runs of one agent in order, across its own jobs and any salt-call beside it.
//
// The queue is a folder with a numbered file for each run. A run keeps its file locked for as long as it lives, so
// the kernel gives up the place of one that is killed.
package turn

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Holder says whose a place is. Reserve fills in PID and Since.
type Holder struct {
	JID      string    `json:"jid"`
	Function string    `json:"function"`
	PID      int       `json:"pid"`
	Since    time.Time `json:"since"`
}

// String has Salt's wording, which scripts match on.
func (h Holder) String() string {
	return fmt.Sprintf(`The function "%s" is running as PID %d and was started at %s with jid %s`,
		h.Function, h.PID, h.Since.UTC().Format("2006, Jan 02 15:04:05.000000"), h.JID)
}

// Place is one run's place in the queue.
type Place struct {
	holder   Holder
	queue    queue
	number   int
	file     *os.File
	taken    atomic.Bool
	once     sync.Once
	released chan struct{}
}

// local has this process's places by path, so that their successors need not poll.
var local sync.Map

// Reserve takes the last place in the queue of the agent whose data is in dataDir. It does not wait for the turn.
func Reserve(dataDir string, holder Holder) (*Place, error) {
	holder.PID, holder.Since = os.Getpid(), time.Now()
	place := &Place{holder: holder, queue: queueIn(dataDir), released: make(chan struct{})}
	if err := place.join(); err != nil {
		return nil, fmt.Errorf("cannot queue the state run: %w", err)
	}
	return place, nil
}

func (p *Place) join() error {
	if err := os.MkdirAll(string(p.queue), 0o700); err != nil {
		return err
	}
	folder, err := os.Open(string(p.queue))
	if err != nil {
		return err
	}
	defer atomicfile.Unlock(folder)
	if err := atomicfile.Flock(folder, syscall.LOCK_EX); err != nil {
		return err
	}
	numbers, err := p.queue.numbers()
	if err != nil {
		return err
	}
	p.number = slices.Max(append(numbers, 0)) + 1
	if p.file, err = os.OpenFile(p.queue.path(p.number), os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return err
	}
	local.Store(p.file.Name(), p)
	if err = atomicfile.Flock(p.file, syscall.LOCK_EX); err == nil {
		err = json.NewEncoder(p.file).Encode(p.holder)
	}
	if err != nil {
		p.Release()
	}
	return err
}

// IsFirst tells whether the queue was empty when the place was taken.
func (p *Place) IsFirst() bool { return p.number == 1 }

// Release gives up the place, whether or not its turn came. It may be called again.
func (p *Place) Release() {
	p.once.Do(func() {
		local.Delete(p.file.Name())
		// A file that stays is unlocked, and the next run clears it away.
		_ = os.Remove(p.file.Name())
		atomicfile.Unlock(p.file)
		close(p.released)
	})
}

func (p *Place) isReleased() bool {
	select {
	case <-p.released:
		return true
	default:
		return false
	}
}

// queue is the folder of places.
type queue string

func queueIn(dataDir string) queue { return queue(filepath.Join(dataDir, "turns")) }

func (q queue) path(number int) string { return filepath.Join(string(q), strconv.Itoa(number)) }

func (q queue) numbers() ([]int, error) {
	entries, err := os.ReadDir(string(q))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func (q queue) isLive(number int) (bool, error) {
	if _, ours := local.Load(q.path(number)); ours {
		return true, nil
	}
	file, err := os.Open(q.path(number))
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer atomicfile.Unlock(file)
	free, err := atomicfile.TryFlock(file, syscall.LOCK_SH)
	return err == nil && !free, err
}
