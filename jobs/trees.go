package jobs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

const (
	compareEvery = 20 * time.Second
	// A deploy reaches one server before the next, so a difference counts only once it has stood for these rounds.
	roundsToWarn = 3
)

// TreeWatch warns when this server's copy of the users' files differs from another's. An agent would then get
// whichever version its server has.
type TreeWatch struct {
	Store *store.Store
	// Trees are by the name of their setting.
	Trees map[string]tree.Source
	Log   *slog.Logger

	rounds map[difference]int
}

type difference struct {
	server, part, ours, theirs string
}

// Run repeats Once until ctx ends.
func (w *TreeWatch) Run(ctx context.Context) {
	for range retry.Every(ctx, compareEvery) {
		if err := w.Once(ctx); err != nil {
			w.Log.Debug("the servers' trees cannot be compared", "cause", err)
		}
	}
}

// Once compares the trees. A server that is alone reads no file.
func (w *TreeWatch) Once(ctx context.Context) error {
	if others, err := w.Store.OtherServers(ctx); others == 0 {
		return err
	}
	ours, err := w.digests(ctx)
	if err != nil {
		return err
	}
	others, err := w.Store.ExchangeTrees(ctx, ours)
	if err != nil {
		return err
	}
	before := w.rounds
	w.rounds = map[difference]int{}
	for _, other := range others {
		parts := maps.Clone(ours)
		maps.Copy(parts, other.Digests)
		for part := range parts {
			found := difference{other.Agent, part, ours[part], other.Digests[part]}
			if found.ours == found.theirs {
				continue
			}
			if w.rounds[found] = before[found] + 1; w.rounds[found] == roundsToWarn {
				w.Log.Warn("another server's tree differs from this one's, so what an agent gets depends on which it asks",
					"server", other.Agent, "tree", part)
			}
		}
	}
	return nil
}

func (w *TreeWatch) digests(ctx context.Context) (map[string]string, error) {
	digests := map[string]string{}
	for setting, source := range w.Trees {
		envs, err := source.Envs(ctx)
		if err != nil {
			return nil, err
		}
		for _, env := range envs {
			if digests[setting+":"+store.CleanText(env)], err = digestOf(ctx, source, env); err != nil {
				return nil, err
			}
		}
	}
	return digests, nil
}

func digestOf(ctx context.Context, source tree.Source, env string) (string, error) {
	listing, err := source.List(ctx, env, "")
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, path := range listing.Files {
		// Two clones of one commit differ in there.
		if strings.Contains("/"+path, "/.git/") {
			continue
		}
		file, err := source.Find(ctx, env, path)
		if err != nil && !errors.Is(err, tree.ErrNotFound) {
			return "", err
		}
		_, _ = fmt.Fprintf(hash, "%q %s\n", path, file.Hash)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
