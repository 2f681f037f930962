package fleet

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/value"
	"github.com/brine-sh/brine/store"
)

const (
	// An agent polls again at once, so one that has had no poll open for this long has gone.
	goneAfter = 2 * time.Second
	// Another server may have recorded an agent's leaving after it came back here, so all are recorded again.
	recordAllEvery = 15 * time.Second
)

// contacts is what this server remembers of the agents that poll it, so that a renewed poll needs no query.
type contacts struct {
	mutex         sync.Mutex
	byAgent       map[string]*contact
	allRecordedAt time.Time
}

type contact struct {
	polls    int
	leftAt   time.Time
	recorded bool
	// idleUntil stays open for as long as the agent is known to have no work.
	idleUntil <-chan struct{}
	stopWatch func()
}

// arrive counts a poll, and returns what is known of the agent's idleness and a function to call when the poll ends.
func (c *contacts) arrive(agent string) (idleUntil <-chan struct{}, leave func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	current := c.byAgent[agent]
	if current == nil {
		current = &contact{stopWatch: func() {}}
		c.byAgent[agent] = current
	}
	current.polls++
	return current.idleUntil, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		current.polls--
		current.leftAt = time.Now()
	}
}

// setIdle takes over a watch that began before a query found no work. The agent must have a poll open.
func (c *contacts) setIdle(agent string, until <-chan struct{}, stopWatch func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	current := c.byAgent[agent]
	current.stopWatch()
	current.idleUntil, current.stopWatch = until, stopWatch
}

func (c *contacts) unrecorded() (here, gone []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	all := time.Since(c.allRecordedAt) > recordAllEvery
	if all {
		c.allRecordedAt = time.Now()
	}
	for agent, current := range c.byAgent {
		if current.polls == 0 && time.Since(current.leftAt) > goneAfter {
			gone = append(gone, agent)
		} else if all || !current.recorded {
			current.recorded = false
			here = append(here, agent)
		}
	}
	return here, gone
}

func (c *contacts) markRecorded(here, gone []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, agent := range here {
		c.byAgent[agent].recorded = true
	}
	for _, agent := range gone {
		current := c.byAgent[agent]
		if current.recorded = false; current.polls == 0 {
			current.stopWatch()
			delete(c.byAgent, agent)
		}
	}
}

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
	tx.Emit(store.NewEvent{Tag: "salt/presence/change", Origin: store.OriginSystem, Data: value.DictOf("new", came, "lost", left)})
	present, err := Online(ctx, tx.Queries)
	tx.Emit(store.NewEvent{Tag: "salt/presence/present", Origin: store.OriginSystem, Data: value.DictOf("present", present)})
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
