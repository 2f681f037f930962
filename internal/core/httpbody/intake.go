package httpbody

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// A parsed body takes many times its own size in memory. So a large one is written to disk as it arrives, and is read
// back when there is room to work on it. It cannot wait in its connection: a sender that stalled would then hold the
// room, and on HTTP/2 an unread body stops the others on its connection.

const (
	// A body up to this size never waits.
	smallBody = 256 << 10
	// roomBytes is how much of the larger ones is worked on at once. One that is larger still is alone. It is a few of
	// the store's batches, so that the next is parsed while one commits.
	roomBytes = 16 << 20
	// senderBytes is how much of one sender's may wait.
	senderBytes = 1 << 30
	longestWait = 2 * time.Minute
)

// ErrBusy means that a body cannot be taken just now, and should be sent again.
var ErrBusy = errors.New("the server has no room for a large body just now")

// Intake reads bodies so that any number of large ones take bounded memory, and their senders take turns.
type Intake struct {
	dir  string
	room *semaphore.Weighted

	mutex   sync.Mutex
	senders map[string]*backlog
}

// backlog is the large bodies of one sender.
type backlog struct {
	bodies int
	bytes  atomic.Int64
	// next is held by the one that waits for room, so that another sender waits behind no more than that.
	next *semaphore.Weighted
}

// NewIntake returns an intake whose bodies wait in dir, in files that have no name.
func NewIntake(dir string) *Intake {
	return &Intake{dir: dir, room: semaphore.NewWeighted(roomBytes), senders: map[string]*backlog{}}
}

// Read returns a request's body once there is room for it. Unless it fails, call done when all that was made from the
// body has been let go.
func (in *Intake) Read(
	w http.ResponseWriter, r *http.Request, sender string, bounds Bounds,
) (body []byte, done func(), err error) {
	var file *spool
	err = receive(w, r, bounds, func(from io.Reader) (err error) {
		body, err = io.ReadAll(io.LimitReader(from, smallBody+1))
		if err != nil || len(body) <= smallBody {
			return err
		}
		if file, err = in.newSpool(sender); err == nil {
			_, err = io.Copy(file, io.MultiReader(bytes.NewReader(body), from))
		}
		body = nil
		return err
	})
	if file == nil {
		return body, func() {}, err
	}
	defer file.close()
	if err != nil {
		return nil, nil, err
	}
	return file.readBack(r.Context())
}

// spool is one large body on disk.
type spool struct {
	intake  *Intake
	sender  string
	backlog *backlog
	file    *os.File
	size    int64
}

func (in *Intake) newSpool(sender string) (*spool, error) {
	file, err := os.CreateTemp(in.dir, "body")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBusy, err)
	}
	_ = os.Remove(file.Name()) // It was made a moment ago.
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.senders[sender] == nil {
		in.senders[sender] = &backlog{next: semaphore.NewWeighted(1)}
	}
	in.senders[sender].bodies++
	return &spool{intake: in, sender: sender, backlog: in.senders[sender], file: file}, nil
}

func (s *spool) Write(data []byte) (int, error) {
	s.size += int64(len(data))
	if s.backlog.bytes.Add(int64(len(data))) > senderBytes {
		return 0, fmt.Errorf("%w: %d MiB from this sender are waiting", ErrBusy, senderBytes>>20)
	}
	written, err := s.file.Write(data)
	if err != nil {
		return written, fmt.Errorf("%w: %w", ErrBusy, err)
	}
	return written, nil
}

func (s *spool) readBack(ctx context.Context) (body []byte, done func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	weight := min(s.size, roomBytes)
	if err = s.backlog.next.Acquire(ctx, 1); err == nil {
		err = s.intake.room.Acquire(ctx, weight)
		s.backlog.next.Release(1)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w: waiting for its turn: %w", ErrBusy, err)
	}
	done = func() { s.intake.room.Release(weight) }
	body = make([]byte, s.size)
	if _, err := s.file.ReadAt(body, 0); err != nil {
		done()
		return nil, nil, fmt.Errorf("%w: %w", ErrBusy, err)
	}
	return body, done, nil
}

func (s *spool) close() {
	_ = s.file.Close() // Nothing in it is wanted any more.
	s.backlog.bytes.Add(-s.size)
	s.intake.mutex.Lock()
	defer s.intake.mutex.Unlock()
	s.backlog.bodies--
	if s.backlog.bodies == 0 {
		delete(s.intake.senders, s.sender)
	}
}
