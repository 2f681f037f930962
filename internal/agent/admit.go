package agent

import (
	"context"
	"strings"

	"github.com/brine-sh/brine/internal/wire"
)

// admit holds a job back for as long as the settings ask, or refuses it. The caller calls release when the job ends.
func (a *agent) admit(ctx context.Context, task wire.Task) (release func(), err error) {
	release, err = a.takeSlot(ctx, task.Function)
	if err != nil {
		return nil, err
	}
	// The one job that a blackout allows must also lift a blackout that the grains no longer ask for.
	if a.settings.FreshGrains || task.Function == liftsBlackout && inBlackout(a.host.Grains.Current()) {
		err = a.host.Grains.Refresh(ctx)
	}
	if err == nil {
		err = a.blackout.check(ctx, task.Function, a.host.Grains.Current())
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// takeSlot applies process_count_max. State runs have a queue of their own, which a second one could deadlock;
// saltutil is how a job is found and stopped; and an upgrade waits for the jobs that would wait for its slot.
func (a *agent) takeSlot(ctx context.Context, name string) (release func(), err error) {
	function := a.builtins.Lookup(name)
	if a.slots == nil || function != nil && function.AppliesStates || strings.HasPrefix(name, "saltutil.") ||
		strings.HasPrefix(name, "agent.") {
		return func() {}, nil
	}
	select {
	case a.slots <- struct{}{}:
		return func() { <-a.slots }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
