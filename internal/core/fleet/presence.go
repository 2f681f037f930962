package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// RecordAllAgain has the next RecordPresence write everyone who is here. Whoever gave this server up for dead also
// marked its agents offline.
func (f *Fleet) RecordAllAgain() {
	f.contacts.mutex.Lock()
	defer f.contacts.mutex.Unlock()
	f.contacts.allRecordedAt = time.Time{}
}

// RecordPresence writes which agents have come and gone since it was last called. Only one goroutine may call it.
func (f *Fleet) RecordPresence(ctx context.Context) error {
	here, gone := f.contacts.unrecorded()
	if len(here)+len(gone) == 0 {
		return nil
	}
	err := f.store.Write(ctx, func(tx *store.Tx) error {
		came, err := tx.MarkOnline(ctx, here)
		if err != nil {
			return err
		}
		left, err := tx.MarkOffline(ctx, gone)
		if err != nil || !f.Settings.PresenceEvents {
			return err
		}
		return announcePresence(ctx, tx, realAgents(came), realAgents(left))
	})
	if err == nil {
		f.contacts.markRecorded(here, gone)
	}
	return err
}

func announcePresence(ctx context.Context, tx *store.Tx, came, left []string) error {
	if len(came)+len(left) == 0 {
		return nil
	}
	tx.Emit(store.NewEvent{
		Tag: "salt/presence/change", Origin: store.OriginSystem, Data: value.DictOf("new", came, "lost", left),
	})
	present, err := Online(ctx, tx.Queries)
	tx.Emit(store.NewEvent{
		Tag: "salt/presence/present", Origin: store.OriginSystem, Data: value.DictOf("present", present),
	})
	return err
}

// Online lists the agents that are connected to any server, sorted.
func Online(ctx context.Context, db store.Queries) ([]string, error) {
	presences, err := db.Presences(ctx)
	var online []string
	for agent, presence := range presences {
		if presence.Online {
			online = append(online, agent)
		}
	}
	return realAgents(online), err
}

func realAgents(agents []string) []string {
	slices.Sort(agents)
	return slices.DeleteFunc(agents, store.IsBuiltInAgent)
}
