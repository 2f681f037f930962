package fleet

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/roster"
	"github.com/brine-sh/brine/internal/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const longestSession = 200

func checkSession(session string) error {
	if session == "" || len(session) > longestSession || store.CleanText(session) != session {
		return refusal(wire.CodeInvalid, "the session must be text of 1 to 200 bytes")
	}
	return nil
}

// Hello implements wire.Server.
func (l Link) Hello(ctx context.Context, hello wire.Hello) error {
	if err := checkSession(hello.Session); err != nil {
		return err
	}
	_, err := l.hellos.Do(ctx, store.Greeting{Agent: l.agent, Hello: hello})
	return err
}

// writeHellos goes in rounds, each of which has an agent at most once.
func (f *Fleet) writeHellos(ctx context.Context, tx *store.Tx, greetings []store.Greeting) ([]struct{}, error) {
	for later := greetings; len(later) > 0; {
		var round, repeats []store.Greeting
		seen := map[string]bool{}
		for _, each := range later {
			if seen[each.Agent] {
				repeats = append(repeats, each)
			} else {
				round, seen[each.Agent] = append(round, each), true
			}
		}
		if err := f.openSessions(ctx, tx, round); err != nil {
			return nil, err
		}
		later = repeats
	}
	return make([]struct{}, len(greetings)), nil
}

func (f *Fleet) openSessions(ctx context.Context, tx *store.Tx, greetings []store.Greeting) error {
	for _, each := range greetings {
		if each.Grains == nil {
			continue
		}
		if err := tx.SetGrains(each.Agent, each.Grains); err != nil {
			return err
		}
	}
	started, err := tx.OpenSessions(ctx, greetings)
	if err != nil || len(started) == 0 {
		return err
	}
	greetings = slices.DeleteFunc(greetings, func(each store.Greeting) bool { return !slices.Contains(started, each.Agent) })
	interrupted, err := tx.InterruptTasks(ctx, greetings)
	if err != nil {
		return err
	}
	for _, each := range greetings {
		if err := f.announceStart(ctx, tx, each.Agent, each.Hello); err != nil {
			return err
		}
	}
	return f.dispatcher.Settle(ctx, tx, interrupted)
}

func (f *Fleet) announceStart(ctx context.Context, tx *store.Tx, agent string, hello wire.Hello) error {
	if store.IsBuiltInAgent(agent) {
		return nil
	}
	known, err := f.accepted(ctx, agent)
	if err != nil {
		return err
	}
	tx.Emit(authEvent(agent, known.PublicKey, wire.KeyAccepted))
	note := "Minion " + agent + " started at " + time.Now().Format(time.ANSIC)
	for _, tag := range []string{"minion_start", "salt/minion/" + agent + "/start"} {
		data := sentData(agent, tag, note)
		if len(hello.StartGrains) > 0 {
			data.Set("grains", startGrains(hello))
		}
		tx.Emit(store.NewEvent{Tag: tag, Origin: store.OriginAgent, Agent: agent, Data: data})
	}
	return nil
}

func startGrains(hello wire.Hello) *value.Dict {
	chosen := value.NewDict()
	for _, name := range hello.StartGrains {
		if grain, ok := hello.Grains.Lookup(name); ok {
			chosen.Set(name, grain)
		}
	}
	return chosen
}

func (f *Fleet) accepted(ctx context.Context, agent string) (*roster.Agent, error) {
	known, err := f.roster.Cached(ctx, agent)
	if err == nil && !known.Accepted() {
		err = ErrKeyNotAccepted
	}
	return known, err
}

// Poll implements wire.Server. It holds no connection while it waits, and the commit that makes a task wakes it.
func (l Link) Poll(ctx context.Context, poll wire.Poll) (wire.Work, error) {
	idleUntil, leave := l.contacts.arrive(l.agent)
	defer leave()
	// A poll's end is the only sign of an agent that has frozen. The jitter spreads out agents that came together.
	longest := max(min(wire.PollWait, l.Settings.AgentTimeout/2), time.Second)
	timeout := time.NewTimer(longest - rand.N(longest/10))
	defer timeout.Stop()
	if len(poll.Running) > 0 {
		// What is known of idleness was learned for another list of running tasks.
		idleUntil = nil
	}
	for {
		if idleUntil != nil {
			select {
			case <-idleUntil:
			case <-timeout.C:
				return wire.Work{}, nil
			case <-ctx.Done():
				return wire.Work{}, ctx.Err()
			}
		}
		changed, stop := l.store.Signals.Watch(store.AgentTopic(l.agent))
		work, err := l.findWork(ctx, poll)
		if err != nil || len(work.Tasks)+len(work.Cancel) > 0 {
			stop()
			return work, err
		}
		idleUntil = changed
		l.contacts.setIdle(l.agent, changed, stop)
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
	return work, nil
}

// Claim implements wire.Server.
func (l Link) Claim(ctx context.Context, claim wire.Claim) (wire.Grant, error) {
	if err := checkSession(claim.Session); err != nil {
		return wire.Grant{}, err
	}
	return l.claims.Do(ctx, from[wire.Claim]{l.agent, claim})
}

func writeClaims(ctx context.Context, tx *store.Tx, claims []from[wire.Claim]) ([]wire.Grant, error) {
	var asked []store.TaskClaim
	for _, claim := range claims {
		for _, task := range claim.message.Tasks {
			asked = append(asked, store.TaskClaim{Task: task, Agent: claim.agent, Session: claim.message.Session})
		}
	}
	given, err := tx.ClaimTasks(ctx, asked)
	granted := make(map[store.TaskClaim]bool, len(given))
	for _, claim := range given {
		granted[claim] = true
	}
	grants := make([]wire.Grant, len(claims))
	for i, claim := range claims {
		for _, task := range claim.message.Tasks {
			if granted[store.TaskClaim{Task: task, Agent: claim.agent, Session: claim.message.Session}] {
				grants[i].Tasks = append(grants[i].Tasks, task)
			}
		}
	}
	return grants, err
}

// Pillar implements wire.Server.
func (l Link) Pillar(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
	if request.Grains != nil {
		if _, err := l.Report(ctx, wire.Report{Grains: request.Grains}); err != nil {
			return nil, err
		}
	}
	agent, err := l.Self(ctx)
	if err != nil {
		return nil, err
	}
	pillar, err := l.roster.Pillar(ctx, agent, request)
	if err != nil && ctx.Err() == nil {
		return nil, refusal(wire.CodeInvalid, err.Error())
	}
	return pillar, err
}

// Self returns the agent with its present grains.
func (l Link) Self(ctx context.Context) (*roster.Agent, error) {
	found, err := l.roster.Lookup(ctx, l.agent)
	if err != nil {
		return nil, err
	}
	if !found[0].Accepted() {
		return nil, ErrKeyNotAccepted
	}
	return found[0], nil
}
