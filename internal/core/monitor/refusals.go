package monitor

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

// However many deliveries are refused, they cost one transaction in this time.
const recordEvery = time.Second

// Hook is a listed hook's path, or store.UnlistedHooks, with its setting verify.
type Hook struct{ Path, Verify string }

// Refusals gathers refused deliveries in memory, by hook, until they are recorded.
type Refusals struct {
	hooks []Hook
	store *store.Store
	log   *slog.Logger

	mutex   sync.Mutex
	waiting map[string]store.Refusals
	news    chan struct{}
}

// NewRefusals keeps count for these hooks.
func NewRefusals(hooks []Hook, db *store.Store, log *slog.Logger) *Refusals {
	return &Refusals{hooks: hooks, store: db, log: log, waiting: map[string]store.Refusals{}, news: make(chan struct{}, 1)}
}

// Add notes refusals, without waiting for the database.
func (r *Refusals) Add(more store.Refusals) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	known := r.waiting[more.Hook]
	more.Count += known.Count
	more.Latest = append(more.Latest, known.Latest...)
	slices.SortStableFunc(more.Latest, func(a, b store.Refusal) int { return b.At.Compare(a.At) })
	more.Latest = more.Latest[:min(len(more.Latest), store.RefusalsKept)]
	r.waiting[more.Hook] = more
	select {
	case r.news <- struct{}{}:
	default:
	}
}

func (r *Refusals) take() []store.Refusals {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	taken := slices.Collect(maps.Values(r.waiting))
	clear(r.waiting)
	return taken
}

// Run logs and stores refused deliveries until ctx ends.
func (r *Refusals) Run(ctx context.Context) {
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordEvery)
		defer cancel()
		r.record(last)
	}()
	for {
		select {
		case <-r.news:
			r.record(ctx)
		case <-ctx.Done():
			return
		}
		if !retry.Sleep(ctx, recordEvery) {
			return
		}
	}
}

func (r *Refusals) record(ctx context.Context) {
	taken := r.take()
	if len(taken) == 0 {
		return
	}
	err := r.store.Write(ctx, func(tx *store.Tx) error {
		tx.AddRefusals(taken)
		return nil
	})
	for _, each := range taken {
		if err != nil {
			r.Add(each)
			continue
		}
		logged := map[string]bool{}
		for _, refused := range slices.Backward(each.Latest) {
			if !logged[refused.Reason] {
				logged[refused.Reason] = true
				r.log.Warn("a hook was refused", "path", refused.Path, "sender", refused.Sender,
					"status", refused.Status, "cause", refused.Reason)
			}
		}
	}
}

// Status is a listed hook, or all other paths together, with what it has refused.
type Status struct {
	store.Refusals
	// Verify is the hook's setting of that name. For other paths it is "token" or "none".
	Verify string
}

// Statuses returns the listed hooks in order, and then all other paths.
func (r *Refusals) Statuses(ctx context.Context) ([]Status, error) {
	r.record(ctx)
	refused, err := r.store.HookRefusals(ctx)
	var all []Status
	for _, hook := range r.hooks {
		known := refused[hook.Path]
		known.Hook = hook.Path
		all = append(all, Status{known, hook.Verify})
	}
	return all, err
}

// Runners returns the runner hooks.status.
func (r *Refusals) Runners() []*module.Function {
	doc := decl.Doc{
		Name: "hooks.status", Summary: "List the hooks, with how many deliveries each has refused, and the latest reasons.",
	}
	return []*module.Function{module.Declare(doc, func(call *module.Call, _ struct{}) (any, error) {
		statuses, err := r.Statuses(call.Context)
		byHook := value.NewDict()
		for _, status := range statuses {
			latest := value.NewList()
			for _, each := range status.Latest {
				latest.Append(value.DictOf("time", each.At.UTC().Format(time.RFC3339), "path", each.Path,
					"sender", each.Sender, "status", each.Status, "reason", each.Reason))
			}
			byHook.Set(status.Hook, value.DictOf("verify", status.Verify, "refused", status.Count, "latest", latest))
		}
		return byHook, err
	})}
}
