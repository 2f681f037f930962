package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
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
	if full := l.takeSeat(); full != nil {
		return cmp.Or(l.announceFull(ctx), full)
	}
	_, err := l.hellos.Do(ctx, store.Greeting{Agent: l.agent, Hello: hello})
	return err
}

func (f *Fleet) writeHellos(ctx context.Context, tx *store.Tx, greetings []store.Greeting) ([]struct{}, error) {
	for _, round := range store.Rounds(greetings, func(g store.Greeting) string { return g.Agent }) {
		if err := f.openSessions(ctx, tx, round); err != nil {
			return nil, err
		}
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
	greetings = slices.DeleteFunc(greetings, func(each store.Greeting) bool {
		return !slices.Contains(started, each.Agent)
	})
	interrupted, err := tx.InterruptTasks(ctx, greetings)
	if err != nil {
		return err
	}
	for _, each := range greetings {
		if err := f.announceStart(ctx, tx, each.Agent, each.Hello); err != nil {
			return err
		}
	}
	return f.dispatcher.FollowUp(ctx, tx, interrupted)
}

func (f *Fleet) announceStart(ctx context.Context, tx *store.Tx, agent string, hello wire.Hello) error {
	if store.IsBuiltInAgent(agent) {
		return nil
	}
	known, err := f.accepted(ctx, agent)
	if err != nil {
		return err
	}
	f.emitAuth(tx, agent, known.PublicKey, acts[wire.KeyAccepted])
	note := "Minion " + agent + " started at " + time.Now().Format(time.ANSIC)
	for _, tag := range []string{"minion_start", "salt/minion/" + agent + "/start"} {
		if tag == "minion_start" && hello.NoLegacyStart {
			continue
		}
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
	request.ListSecrets = request.ListSecrets || l.lacks(wire.Masking)
	pillar, err := l.roster.Pillar(ctx, agent, request)
	if err != nil && ctx.Err() == nil {
		return nil, refusal(wire.CodeInvalid, err.Error())
	}
	if err == nil {
		err = l.checkPillar(ctx, pillar)
	}
	return value.UnmarkSelf(pillar), err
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
