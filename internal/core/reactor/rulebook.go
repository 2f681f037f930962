package reactor

import (
	"context"
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// rulebook holds the rules in force: the config's, then those that reactor.add has stored.
type rulebook struct {

	// mutex makes changes take turns, so that an older reading never replaces a newer one.
	mutex             sync.Mutex
	configured, added Rules
}

func (b *rulebook) all() Rules {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.Concat(b.configured, b.added)
}

func (b *rulebook) configures(pattern string) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.configured.has(pattern)
}

func (r *Reactor) publishRules() {
	r.store.UseRules(slices.Concat(r.book.configured, r.book.added).ByFile())
}

// Configure puts a config's rules in force, or else keeps those that are. It returns any other file that holds them.
func (r *Reactor) Configure(cfg *config.Config) (files []string, err error) {
	rules, file, err := ReadRules(cfg)
	if file != "" {
		files = []string{file}
	}
	if err != nil {
		return files, err
	}
	r.book.mutex.Lock()
	defer r.book.mutex.Unlock()
	edited := !value.Equal(rules.written(), r.book.configured.written())
	r.book.configured = rules
	r.publishRules()
	if edited {
		r.log.Info("the edited reactor rules are in force", "rules", len(rules))
	}
	return files, nil
}

// FollowAddedRules keeps up with other servers' reactor.add and reactor.delete until ctx ends.
func (r *Reactor) FollowAddedRules(ctx context.Context) {
	// It ends only with ctx. Upkeep reports a database that cannot be read.
	_ = r.store.Signals.Until(ctx, store.TopicRules, func() (bool, error) {
		if err := r.readAddedRules(ctx); err != nil {
			r.log.Debug("the added reactor rules cannot be read", "cause", err)
		}
		return false, nil
	})
}

func (r *Reactor) readAddedRules(ctx context.Context) error {
	r.book.mutex.Lock()
	defer r.book.mutex.Unlock()
	stored, err := r.store.AddedRules(ctx)
	if err != nil {
		return err
	}
	added := make(Rules, len(stored))
	for i, each := range stored {
		if added[i], err = NewRule(each.Pattern, each.Body); err != nil {
			return err
		}
	}
	r.book.added = added
	r.publishRules()
	return nil
}
