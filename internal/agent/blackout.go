package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

const (
	liftsBlackout = "saltutil.refresh_pillar"
	// blackoutMessage has Salt's words, which clients look for.
	blackoutMessage = "Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains to resume " +
		"operations. Only " + liftsBlackout + " allowed in blackout mode."
)

// blackout refuses jobs while the pillar or the grains have minion_blackout. What the pillar last said is kept on disk,
// so that a restart with a pillar that does not compile lifts nothing.
type blackout struct {
	path   string
	pillar atomic.Pointer[value.Dict]
	// asked is closed by markAsked, once this start's first request for the pillar has ended in any way.
	asked     chan struct{}
	markAsked func()
}

func openBlackout(dataDir string) (*blackout, error) {
	b := &blackout{path: filepath.Join(dataDir, "blackout.json"), asked: make(chan struct{})}
	b.markAsked = sync.OnceFunc(func() { close(b.asked) })
	text, err := os.ReadFile(b.path)
	if errors.Is(err, fs.ErrNotExist) {
		return b, nil
	} else if err != nil {
		return nil, err
	}
	saved, err := value.Decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.path, err)
	}
	kept, _ := saved.(*value.Dict)
	b.pillar.Store(kept)
	return b, nil
}

// follow takes up a new pillar. Calls must not overlap.
func (b *blackout) follow(pillar *value.Dict) error {
	defer b.markAsked()
	var kept *value.Dict
	if inBlackout(pillar) {
		kept = value.DictOf("minion_blackout", true, "minion_blackout_whitelist", value.From(allowedInBlackout(pillar)))
	}
	before := b.pillar.Swap(kept)
	if kept == nil && before == nil {
		return nil
	} else if kept == nil {
		return os.RemoveAll(b.path)
	}
	text, err := value.Encode(kept)
	if err != nil {
		return err
	}
	return atomicfile.Write(b.path, text, 0o600)
}

// check returns an error if a function may not run as a job now.
func (b *blackout) check(ctx context.Context, function string, grains *value.Dict) error {
	if function == liftsBlackout {
		return nil
	}
	// A blackout may have begun while the agent was down, with jobs queued behind it.
	select {
	case <-b.asked:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for _, source := range []*value.Dict{b.pillar.Load(), grains} {
		if inBlackout(source) && !slices.Contains(allowedInBlackout(source), function) {
			return errors.New(blackoutMessage) //nolint:staticcheck // The words are Salt's.
		}
	}
	return nil
}

func inBlackout(source *value.Dict) bool {
	return value.Truth(source.Get("minion_blackout"))
}

func allowedInBlackout(source *value.Dict) []string {
	return value.Strings(source.Get("minion_blackout_whitelist"))
}
