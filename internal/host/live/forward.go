package live

import (
	"context"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
)

// largestOutput bounds what is sent at once, so that a result on the same link never waits long behind it.
const largestOutput = 128 << 10

// Sender passes progress on, and returns how long to pause before the next. After an error it is given the same again.
type Sender func(ctx context.Context, output wire.Output) (pause time.Duration, err error)

// Forward sends what is new after each pause, until the log is closed and all is sent, or ctx ends. Of a job that ends
// within the first pause it sends nothing, unless the job was cut short: its result says all.
func (l *Log) Forward(ctx context.Context, pause time.Duration, send Sender) {
	var sent int
	var sentState string
	var begun bool
	var delay retry.Backoff
	for {
		closed := l.await(ctx, pause)
		if ctx.Err() != nil || closed && !begun && !l.wanted {
			return
		}
		state, pieces := l.read()
		next := wire.Output{State: state, From: sent, Pieces: firstPieces(pieces[sent:])}
		next.Last = closed && sent+len(next.Pieces) == len(pieces)
		if len(next.Pieces) == 0 && state == sentState && (!begun || !closed) {
			if closed {
				return
			}
			continue
		}
		begun = true
		nextPause, err := send(ctx, next)
		if err != nil {
			delay.Wait(ctx)
			continue
		}
		if next.Last {
			return
		}
		delay.Reset()
		sent, sentState, pause = sent+len(next.Pieces), state, nextPause
	}
}

func (l *Log) await(ctx context.Context, pause time.Duration) (closed bool) {
	select {
	case <-l.closed:
		return true
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return false
}

func firstPieces(pieces []wire.Piece) []wire.Piece {
	size := 0
	for i, piece := range pieces {
		if size += piece.Size(); size > largestOutput {
			return pieces[:i]
		}
	}
	return pieces
}
