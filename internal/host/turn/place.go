// Package turn puts the state runs of one agent in order, across its own jobs and any salt-call beside it.
//
// The queue has two levels. A process keeps its own runs in a list in memory, so that waiting costs no file. The first
// of that list enters a folder that all processes share, where each run has a numbered file, and the lowest number has
// the turn. A run keeps its file locked for as long as it lives, so the kernel gives up the place of one that is
// killed.
package turn

import (
	"container/list"
	"encoding/json"
	"fmt"
	"os"
	"slices"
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

// queue is this process's side of one folder.
type queue struct {
	folder folder
	mu     sync.Mutex
	places list.List
}

// queues has a *queue for each folder.
var queues sync.Map

func queueIn(dataDir string) *queue {
	found, _ := queues.LoadOrStore(dataDir, &queue{folder: folderIn(dataDir)})
	return found.(*queue)
}

// Place is one run's place in the queue.
type Place struct {
	holder Holder
	queue  *queue
	// first is closed once no place of this process is ahead.
	first             chan struct{}
	hasTurn, released atomic.Bool

	// These are set under queue.mu. number and file are zero until the place has entered the folder.
	element *list.Element
	number  int
	file    *os.File
}

// Reserve takes the last place in the queue of the agent whose data is in dataDir. It does not wait for the turn. If
// refuseAt is positive and that many runs are ahead, it returns a *BusyError.
func Reserve(dataDir string, holder Holder, refuseAt int) (*Place, error) {
	holder.PID, holder.Since = os.Getpid(), time.Now()
	place := &Place{holder: holder, queue: queueIn(dataDir), first: make(chan struct{})}
	if err := place.join(refuseAt); err != nil {
		place.Release()
		return nil, err
	}
	return place, nil
}

func (p *Place) join(refuseAt int) error {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	p.element = q.places.PushBack(p)
	if q.places.Len() == 1 {
		close(p.first)
		if err := p.enterFolder(); err != nil {
			return err
		}
	}
	if refuseAt <= 0 || p.hasTurn.Load() {
		return nil
	}
	ahead, err := q.holders(p, p.number)
	if err == nil && len(ahead) >= refuseAt {
		return &BusyError{Holders: ahead}
	}
	return err
}

// enterFolder gives the place a file, if it has none. The caller holds queue.mu.
func (p *Place) enterFolder() (err error) {
	if p.file != nil {
		return nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot queue the state run: %w", err)
		}
	}()
	shared := p.queue.folder
	lock, err := shared.lock()
	if err != nil {
		return err
	}
	defer atomicfile.Unlock(lock)
	numbers, err := shared.numbers()
	if err != nil {
		return err
	}
	p.number = slices.Max(append(numbers, 0)) + 1
	p.file, err = os.OpenFile(shared.path(p.number), os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err := atomicfile.Flock(p.file, syscall.LOCK_EX); err != nil {
		return err
	}
	p.hasTurn.Store(len(numbers) == 0)
	return json.NewEncoder(p.file).Encode(p.holder)
}

// HasTurn tells whether the run is known to be free to begin. If not, Wait finds out.
func (p *Place) HasTurn() bool { return p.hasTurn.Load() }

// Release gives up the place, whether or not its turn came. It may be called again, and on nil.
func (p *Place) Release() {
	if p == nil || p.released.Swap(true) {
		return
	}
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if p.file != nil {
		// A file that stays is unlocked, and the next run clears it away.
		_ = os.Remove(p.file.Name())
		atomicfile.Unlock(p.file)
	}
	if next := p.element.Next(); next != nil && p.element == q.places.Front() {
		close(next.Value.(*Place).first)
	}
	q.places.Remove(p.element)
}

// holders lists the runs in the folder, and then those that wait in this process, apart from one. If below is positive
// it leaves out the files from that number on. The caller holds mu.
func (q *queue) holders(except *Place, below int) ([]Holder, error) {
	live, _, err := q.folder.survey(below)
	var holders []Holder
	for _, number := range live {
		if found, ok := q.folder.read(number); ok && (except == nil || number != except.number) {
			holders = append(holders, found.holder)
		}
	}
	for each := q.places.Front(); each != nil; each = each.Next() {
		if place := each.Value.(*Place); place != except && place.file == nil {
			holders = append(holders, place.holder)
		}
	}
	return holders, err
}
