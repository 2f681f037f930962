// Package httpbody reads requests' bodies within bounds, and refuses requests so that their senders get to read why.
package httpbody

import (
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	// Timeout is how long a client has to send a body.
	Timeout = time.Minute
	// net/http itself discards an unread body up to this size, and keeps the connection.
	discardedByServer = 256 << 10
	mostDrained       = 128 << 20
	drainTimeout      = 10 * time.Second
)

// ErrTooLarge means that a body is past its limit.
var ErrTooLarge = errors.New("the body is too large")

// Bounds are how large a body may be, and how long it may take to arrive.
type Bounds struct {
	Bytes int
	Time  time.Duration
}

// Read reads at most limit bytes, within Timeout.
func Read(w http.ResponseWriter, r *http.Request, limit int) ([]byte, error) {
	return ReadWithin(w, r, Bounds{Bytes: limit, Time: Timeout})
}

// ReadWithin reads a whole body.
func ReadWithin(w http.ResponseWriter, r *http.Request, bounds Bounds) (body []byte, err error) {
	err = receive(w, r, bounds, func(from io.Reader) (err error) {
		body, err = io.ReadAll(from)
		return err
	})
	return body, err
}

func receive(w http.ResponseWriter, r *http.Request, bounds Bounds, read func(io.Reader) error) error {
	if r.ContentLength > int64(bounds.Bytes) {
		return ErrTooLarge
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bounds.Time)) // A tunnel and a test's recorder have no deadlines.
	err := read(http.MaxBytesReader(w, r.Body, int64(bounds.Bytes)))
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return ErrTooLarge
	} else if err != nil {
		return err
	}
	// Left in place, the deadline would cancel a request that waits for a long job.
	_ = control.SetReadDeadline(time.Time{})
	return nil
}

// Refuse has answer write an error of this status, with its Content-Length, and sends that at once. It then discards
// a bounded part of a large body: closing a connection with unread data resets it, and a client that is still
// sending would see a broken pipe in place of the answer.
func Refuse(w http.ResponseWriter, r *http.Request, status int, answer func()) {
	large := status == http.StatusRequestEntityTooLarge || r.ContentLength > discardedByServer
	if !large || r.ProtoMajor > 1 {
		answer()
		return
	}
	// What the bounds leave unread must not be taken for the next request.
	w.Header().Set("Connection", "close")
	answer()
	control := http.NewResponseController(w)
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(drainTimeout)) == nil {
		_, _ = io.CopyN(io.Discard, r.Body, mostDrained)
	}
}
