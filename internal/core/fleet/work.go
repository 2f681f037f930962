package fleet

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Poll implements wire.Server. It holds no connection while it waits, and the commit that makes a task wakes it.
func (l Link) Poll(ctx context.Context, poll wire.Poll) (wire.Work, error) {
	if err := l.takeSeat(); err != nil {
		return wire.Work{}, err
	}
	nextChange, leave := l.contacts.arrive(l.agent, poll.Running)
	defer leave()
	// A poll's end is the only sign of an agent that has frozen. The jitter spreads out agents that came together.
	longest := max(min(wire.PollWait, l.Settings.AgentTimeout/2), time.Second)
	timeout := time.NewTimer(longest - rand.N(longest/10))
	defer timeout.Stop()
	for {
		if nextChange != nil {
			select {
			case <-nextChange:
			case <-timeout.C:
				l.contacts.forgetRunning(l.agent)
				return wire.Work{}, nil
			case <-ctx.Done():
				l.contacts.forgetRunning(l.agent)
				return wire.Work{}, ctx.Err()
			}
		}
		changed, stop := l.store.Signals.Watch(store.AgentTopic(l.agent))
		work, err := l.findWork(ctx, poll)
		if err != nil || len(work.Cancel) > 0 || len(work.Tasks) == store.TasksPerPoll {
			stop()
			return work, err
		}
		l.contacts.remember(l.agent, newLastQuery(changed, stop, poll.Running, work.Tasks))
		if len(work.Tasks) > 0 {
			return work, nil
		}
		nextChange = changed
	}
}

// findWork looks at the key last, so that a task made for a new key never goes down the poll of the one before it.
func (l Link) findWork(ctx context.Context, poll wire.Poll) (wire.Work, error) {
	work, err := l.store.Work(ctx, l.agent, poll.Running)
	if err != nil || store.IsBuiltInAgent(l.agent) {
		return work, err
	}
	known, err := l.accepted(ctx, l.agent)
	if err == nil && known.PublicKey != l.publicKey {
		err = ErrKeyNotAccepted
	}
	if err != nil {
		return wire.Work{}, err
	}
	if len(work.Tasks) > 0 {
		work.TrustedGrains = known.TrustedGrains()
	}
	for i, task := range work.Tasks {
		if keywords, isState := stateKeywords(task); isState {
			task.StateSettings = l.stateSettings
			task.Secrets, err = l.secretsAmong(ctx, keywords)
			if err != nil {
				return wire.Work{}, err
			}
		}
		task.Returners = task.With(l.Settings.ExtJobCache)
		if len(task.Ret) > 0 && l.lacks(wire.Returning) {
			// Failing the job, as for other features, would let a returner stop it.
			l.log.Warn("an agent is too old for returners, and runs the job without them", "agent", l.agent,
				"jid", task.JID, "returner", task.Ret)
		}
		if reason := l.checkTask(task); reason != nil {
			task = failing(task, reason)
		}
		work.Tasks[i] = task
	}
	return work, nil
}

// stateKeywords tells whether a task has a state function, and returns the keywords that those are given.
func stateKeywords(task wire.Task) (keywords []any, isState bool) {
	calls := wire.Split(task.Function, task.Args)
	if calls == nil {
		calls = []wire.Call{{Function: task.Function, Kwargs: task.Kwargs}}
	}
	for _, call := range calls {
		if !strings.HasPrefix(call.Function, "state.") {
			continue
		}
		isState = true
		if call.Kwargs.Len() > 0 {
			keywords = append(keywords, call.Kwargs)
		}
	}
	return keywords, isState
}

func (l Link) secretsAmong(ctx context.Context, keywords []any) ([]string, error) {
	if len(keywords) == 0 {
		return nil, nil
	}
	secrets, err := l.store.Secrets(ctx)
	return secrets.Find(keywords...), err
}

// Claim implements wire.Server.
func (l Link) Claim(ctx context.Context, claim wire.Claim) (wire.Grant, error) {
	if err := checkSession(claim.Session); err != nil {
		return wire.Grant{}, err
	}
	grant, err := l.claims.Do(ctx, from[wire.Claim]{l.agent, claim})
	l.contacts.claimed(l.agent, grant.Tasks)
	return grant, err
}

func writeClaims(_ context.Context, tx *store.Tx, claims []from[wire.Claim]) ([]wire.Grant, error) {
	var asked []store.TaskClaim
	for _, claim := range claims {
		for _, task := range claim.message.Tasks {
			asked = append(asked, store.TaskClaim{Task: task, Agent: claim.agent, Session: claim.message.Session})
		}
	}
	granted := make(map[store.TaskClaim]bool, len(asked))
	tx.ClaimTasks(asked, func(given store.TaskClaim) { granted[given] = true })
	grants := make([]wire.Grant, len(claims))
	tx.AfterCommit(func() {
		for i, claim := range claims {
			for _, task := range claim.message.Tasks {
				if granted[store.TaskClaim{Task: task, Agent: claim.agent, Session: claim.message.Session}] {
					grants[i].Tasks = append(grants[i].Tasks, task)
				}
			}
		}
	})
	return grants, nil
}
