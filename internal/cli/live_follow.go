package cli

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/cli/client"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// lastOutputWait bounds a silence while the rest of an ended job's output is fetched.
const lastOutputWait = 3 * time.Second

// isWatched tells whether a person reads the results as they come. Only then is live output shown unasked.
func (p *printer) isWatched() bool {
	return p.out == os.Stdout && isTerminal(os.Stdout) && isTerminal(os.Stderr) && p.isForPeople()
}

// outputFollower shows live output in the background. That is a courtesy, so no failure of it fails the command: an
// older server has none to give.
type outputFollower struct {
	feed *client.OutputFeed
	show func(stream.Output)
	stop context.CancelFunc
	work sync.WaitGroup
	// ended says that nothing is left to show.
	ended bool
	begun bool
}

// followOutput asks only once there can be some output, so that a quick job costs no request.
func followOutput(ctx context.Context, feed *client.OutputFeed, show func(stream.Output)) *outputFollower {
	ctx, stop := context.WithCancel(ctx)
	f := &outputFollower{feed: feed, show: show, stop: stop}
	f.work.Go(func() {
		if f.begun = retry.Sleep(ctx, wire.OutputEvery); f.begun {
			f.ended = feed.Follow(ctx, show) == nil
		}
	})
	return f
}

// halt stops showing, and tells whether it had begun. A nil follower has nothing to do.
func (f *outputFollower) halt() (begun bool) {
	if f == nil {
		return false
	}
	f.stop()
	f.work.Wait()
	return f.begun
}

// finish shows the rest of the output, of what has ended.
func (f *outputFollower) finish(ctx context.Context) {
	if f.halt(); f == nil || f.ended {
		return
	}
	f.ended = true
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(lastOutputWait, cancel)
	defer silence.Stop()
	_ = f.feed.Follow(ctx, func(page stream.Output) {
		f.show(page)
		if page.More {
			silence.Reset(lastOutputWait)
		}
	})
}
