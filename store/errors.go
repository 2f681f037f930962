package store

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ErrNotFound means that no row has that id.
var ErrNotFound = errors.New("not found")

// outageError is a failure of the database that a later try may not meet.
type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// Unavailable tells whether err means that the database cannot serve just now, so that a later try may work. It is
// true only of the store's own errors, and not of a file or another service that fails in the same way.
func Unavailable(err error) bool {
	_, marked := errors.AsType[outageError](err)
	return marked
}

// markOutage takes an error straight from the driver, and marks it for Unavailable if that is due.
func markOutage(ctx context.Context, err error) error {
	if isOutage(err) {
		return NoteOutage(ctx, outageError{err})
	}
	return err
}

type outageKey struct{}

// WatchOutage returns a context, and a function that gives an outage that work under it has met, or nil. It is for
// work that does not hand its errors on whole, as users' templates and Python do not.
func WatchOutage(ctx context.Context) (_ context.Context, met func() error) {
	var outage atomic.Pointer[error]
	return context.WithValue(ctx, outageKey{}, &outage), func() error {
		if err := outage.Load(); err != nil {
			return *err
		}
		return nil
	}
}

// NoteOutage returns err, and tells WatchOutage if it is one. The store does so itself, but not for those who share
// the answer to a query under someone else's context. A context that has run out is no fault of the database's.
func NoteOutage(ctx context.Context, err error) error {
	outage, watched := ctx.Value(outageKey{}).(*atomic.Pointer[error])
	if watched && Unavailable(err) && ctx.Err() == nil {
		outage.Store(&err)
	}
	return err
}

func isOutage(err error) bool {
	_, noConnection := errors.AsType[*pgconn.ConnectError](err)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !noConnection {
		// Connection faults, a read-only standby, deadlocks, no resources, shutdown, and I/O errors.
		return slices.ContainsFunc([]string{"08", "25006", "25P03", "40", "53", "57", "58"}, func(class string) bool {
			return strings.HasPrefix(refusal.Code, class)
		})
	}
	if _, unreadable := errors.AsType[pgx.ScanArgError](err); unreadable {
		return false
	}
	_, networkFault := errors.AsType[net.Error](err)
	return noConnection || networkFault || pgconn.SafeToRetry(err) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// BadData tells whether err means that something can never be stored, however often it is tried.
func BadData(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	// Data exceptions, and limits such as the size of an index entry.
	return errors.Is(err, value.ErrTooLarge) ||
		ok && (strings.HasPrefix(refusal.Code, "22") || strings.HasPrefix(refusal.Code, "54"))
}
