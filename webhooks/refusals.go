package webhooks

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

// However many deliveries are refused, they cost one transaction in this time.
const recordEvery = time.Second

// refusals gathers refused deliveries in memory, by hook, until they are recorded.
type refusals struct {
	mutex   sync.Mutex
	waiting map[string]store.Refusals
	news    chan struct{}
}

func newRefusals() *refusals {
	return &refusals{waiting: map[string]store.Refusals{}, news: make(chan struct{}, 1)}
}

func (r *refusals) add(more store.Refusals) {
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

func (r *refusals) take() []store.Refusals {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	taken := slices.Collect(maps.Values(r.waiting))
	clear(r.waiting)
	return taken
}

// noteRefusal counts under the listed hook, and all other paths together, so that a sender cannot add rows.
func (h *Handler) noteRefusal(r *http.Request, refused *refusal) {
	below := pathBelow(r)
	name := store.UnlistedHooks
	if listed := h.hooks.covering(below); listed != nil {
		name = "/" + listed.path
	}
	reason := refused.cause
	if refused.detail != nil {
		reason += ": " + refused.detail.Error()
	}
	sender, _, _ := net.SplitHostPort(r.RemoteAddr)
	h.refusals.add(store.Refusals{Hook: name, Count: 1, Latest: []store.Refusal{{
		At: time.Now(), Path: fmt.Sprintf("/%.200s", below), Sender: sender, Status: refused.status, Reason: fmt.Sprintf("%.500s", reason),
	}}})
}

// RecordRefusals logs and stores refused deliveries until ctx ends.
func (h *Handler) RecordRefusals(ctx context.Context) {
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordEvery)
		defer cancel()
		h.record(last)
	}()
	for {
		select {
		case <-h.refusals.news:
			h.record(ctx)
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(recordEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (h *Handler) record(ctx context.Context) {
	taken := h.refusals.take()
	if len(taken) == 0 {
		return
	}
	err := h.store.Write(ctx, func(tx *store.Tx) error {
		tx.AddRefusals(taken)
		return nil
	})
	for _, each := range taken {
		if err != nil {
			h.refusals.add(each)
			continue
		}
		logged := map[string]bool{}
		for _, refused := range slices.Backward(each.Latest) {
			if !logged[refused.Reason] {
				logged[refused.Reason] = true
				h.log.Warn("a hook was refused", "path", refused.Path, "sender", refused.Sender, "status", refused.Status, "cause", refused.Reason)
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
func (h *Handler) Statuses(ctx context.Context) ([]Status, error) {
	h.record(ctx)
	refused, err := h.store.HookRefusals(ctx)
	var all []Status
	add := func(name, verify string) {
		known := refused[name]
		known.Hook = name
		all = append(all, Status{known, verify})
	}
	for _, path := range slices.Sorted(maps.Keys(h.hooks)) {
		add("/"+path, h.hooks[path].verify)
	}
	add(store.UnlistedHooks, map[bool]string{true: "none", false: "token"}[h.open])
	return all, err
}

// Runners returns the runner hooks.status.
func (h *Handler) Runners() []*module.Function {
	doc := decl.Doc{Name: "hooks.status", Summary: "List the hooks, with how many deliveries each has refused, and the latest reasons."}
	return []*module.Function{module.Declare(doc, func(call *module.Call, _ struct{}) (any, error) {
		statuses, err := h.Statuses(call.Context)
		byHook := value.NewDict()
		for _, status := range statuses {
			latest := value.NewList()
			for _, each := range status.Latest {
				latest.Append(value.DictOf("time", each.At.UTC().Format(time.RFC3339), "path", each.Path, "sender", each.Sender,
					"status", each.Status, "reason", each.Reason))
			}
			byHook.Set(status.Hook, value.DictOf("verify", status.Verify, "refused", status.Count, "latest", latest))
		}
		return byHook, err
	})}
}
