package fleet

import (
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/wire"
)

// This file keeps two things about each agent that polls this server.
//
// Presence: an agent is here while it has a poll open, and gone once it has had none for goneAfter. Upkeep asks for the
// changes twice a second, so the database is written when an agent comes or goes, and not for each poll.
//
// The last query for its work: a poll ends every 50 s, and the agent sends another. If the last query found nothing
// that is still unclaimed, and no commit has signalled the agent since, the new poll has nothing to find either. It
// then waits for that signal without asking the database.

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
	last     lastQuery
}

// lastQuery is what one query found of an agent's work. It holds until changed is closed.
type lastQuery struct {
	changed   <-chan struct{}
	stopWatch func()
	// unclaimed tasks must be offered again, since the answer that held them may have been lost.
	unclaimed []int64
	// uncancelled has the tasks that were running or offered.
	uncancelled []int64
}

// newLastQuery takes over a watch that began before the query.
func newLastQuery(changed <-chan struct{}, stopWatch func(), running []int64, offered []wire.Task) lastQuery {
	found := lastQuery{changed: changed, stopWatch: stopWatch}
	for _, task := range offered {
		found.unclaimed = append(found.unclaimed, task.ID)
	}
	found.uncancelled = slices.Concat(running, found.unclaimed)
	slices.Sort(found.uncancelled)
	return found
}

// nextChange returns a channel that is closed once a poll might find something, or nil if it might already.
func (l lastQuery) nextChange(running []int64) <-chan struct{} {
	unknown := func(task int64) bool {
		_, found := slices.BinarySearch(l.uncancelled, task)
		return !found
	}
	if len(l.unclaimed) > 0 || slices.ContainsFunc(running, unknown) {
		return nil
	}
	return l.changed
}

// arrive counts a poll, and returns its last query's nextChange and a function to call when the poll ends.
func (c *contacts) arrive(agent string, running []int64) (nextChange <-chan struct{}, leave func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	current := c.byAgent[agent]
	if current == nil {
		current = &contact{last: lastQuery{stopWatch: func() {}}}
		c.byAgent[agent] = current
	}
	current.polls++
	return current.last.nextChange(running), func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		current.polls--
		current.leftAt = time.Now()
	}
}

// remember is for an agent that has a poll open.
func (c *contacts) remember(agent string, found lastQuery) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	current := c.byAgent[agent]
	current.last.stopWatch()
	current.last = found
}

// forgetRunning has the next poll that names a running task ask the database. A signal can be lost, and the sweep makes
// up only for those of new tasks, not of cancellations. The agent must have a poll open.
func (c *contacts) forgetRunning(agent string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.byAgent[agent].last.uncancelled = nil
}

func (c *contacts) claimed(agent string, tasks []int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if current := c.byAgent[agent]; current != nil {
		current.last.unclaimed = slices.DeleteFunc(current.last.unclaimed, func(task int64) bool {
			return slices.Contains(tasks, task)
		})
	}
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
		current.recorded = false
		if current.polls == 0 {
			current.last.stopWatch()
			delete(c.byAgent, agent)
		}
	}
}
