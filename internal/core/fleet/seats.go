package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// takeSeat applies max_minions to this server. An agent keeps its seat for as long as it polls.
func (l Link) takeSeat() error {
	limit := l.Settings.MaxAgents
	if limit <= 0 || store.IsBuiltInAgent(l.agent) {
		return nil
	}
	c := &l.contacts
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byAgent[l.agent] != nil {
		return nil
	}
	taken := len(c.byAgent)
	if c.byAgent[l.dispatcher.BuiltInAgent] != nil {
		taken--
	}
	if taken >= limit {
		return refusal(wire.CodeUnavailable, fmt.Sprintf("the server is full: its max_minions is %d", limit))
	}
	c.byAgent[l.agent] = &contact{leftAt: time.Now(), last: lastQuery{stopWatch: func() {}}}
	return nil
}

func (l Link) announceFull(ctx context.Context) error {
	return l.store.Write(ctx, func(tx *store.Tx) error {
		l.emitAuth(tx, l.agent, l.publicKey, actFull)
		return nil
	})
}
