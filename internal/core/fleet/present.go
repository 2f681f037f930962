package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

// presentTurn is a row among the schedule's. Its space keeps it apart from names that people choose.
const presentTurn = " salt/presence/present"

// AnnouncePresent fires salt/presence/present every loop_interval, once among all servers, if presence_events is set.
func (f *Fleet) AnnouncePresent(ctx context.Context) {
	if !f.Settings.PresenceEvents {
		return
	}
	for range retry.Every(ctx, time.Second) {
		err := f.store.Write(ctx, func(tx *store.Tx) error { return f.announcePresentIfDue(ctx, tx) })
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrAlreadySettled) && !store.Unavailable(err) {
			f.log.Error("the agents that are present cannot be announced", "cause", err)
		}
	}
}

func (f *Fleet) announcePresentIfDue(ctx context.Context, tx *store.Tx) error {
	turns, now, err := tx.Turns(ctx)
	turn := turns[presentTurn]
	if err != nil || turn.RanAt != nil && now.Sub(*turn.RanAt) < f.Settings.LoopInterval {
		return err
	}
	present, err := Online(ctx, tx.Queries)
	if err != nil {
		return err
	}
	tx.Emit(store.NewEvent{
		Tag: "salt/presence/present", Origin: store.OriginSystem, Periodic: true, Data: value.DictOf("present", present),
	})
	turn.Name, turn.RanAt = presentTurn, &now
	return tx.SaveTurn(ctx, turn)
}
