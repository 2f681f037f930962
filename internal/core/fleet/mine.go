package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Every agent's schedule makes jobs of its own. If each had all pillars compiled anew, a fleet would cost its size
// squared.
const oldestPillarForOwnJob = 10 * time.Minute

// MineSet implements wire.Server.
func (l Link) MineSet(ctx context.Context, update wire.MineUpdate) error {
	for _, entry := range update.Set {
		if entry.AllowTarget.V != nil {
			if _, err := l.roster.Compile(audienceOf(entry)); err != nil {
				return refusal(wire.CodeInvalid, "allow_tgt of "+entry.Function+": "+err.Error())
			}
		}
	}
	return l.store.Write(ctx, func(tx *store.Tx) error { return tx.UpdateMine(l.agent, update) })
}

func audienceOf(entry wire.MineEntry) roster.Query {
	return roster.Query{Target: entry.AllowTarget.V, Type: entry.AllowTargetType}
}

// MineGet implements wire.Server.
func (l Link) MineGet(ctx context.Context, query wire.MineQuery) (*value.Dict, error) {
	if store.IsBuiltInAgent(l.agent) {
		return l.Mine(ctx, roster.Query{Target: query.Target.V, Type: query.TargetType}, query.Functions, nil)
	}
	reader, err := l.Self(ctx)
	if err != nil {
		return nil, err
	}
	targets, err := withoutPillarPatterns(query.Target.V, query.TargetType)
	if err != nil {
		return nil, err
	}
	data, err := l.Mine(ctx, targets, query.Functions, reader)
	if _, malformed := errors.AsType[*target.Error](err); malformed {
		err = refusal(wire.CodeInvalid, err.Error())
	}
	return data, cmp.Or(err, l.checkMine(data))
}

// withoutPillarPatterns keeps an agent from learning another's pillar, letter by letter, from what matches.
func withoutPillarPatterns(expression any, kind string) (roster.Query, error) {
	switch kind {
	case target.Pillar:
		kind = target.PillarExact
	case target.Compound:
		kind = target.CompoundPillarExact
	case target.PillarPCRE:
		return roster.Query{}, refusal(wire.CodeRefused, "an agent may not target others by a pattern over their pillar")
	}
	return roster.Query{Target: expression, Type: kind}, nil
}

// Mine returns {agent: {function: value}} for the agents that a target names, and for the functions given, or all.
// With a reader, it leaves out what that agent is not allowed to see.
func (f *Fleet) Mine(
	ctx context.Context, query roster.Query, functions []string, reader *roster.Agent,
) (*value.Dict, error) {
	if pillars, _ := f.roster.Effort(query); pillars > 0 {
		var err error
		if query.Pillar, err = f.freshnessForJob(ctx); err != nil {
			return nil, err
		}
	}
	matches, err := f.roster.Resolve(ctx, query)
	if err != nil {
		return nil, err
	}
	records, err := f.store.Mine(ctx, matches.IDs(), functions)
	data := value.NewDict()
	// A right to read never rests on a pillar that no longer compiles.
	strict := roster.Freshness{Since: time.Now()}
	for _, record := range records {
		if reader != nil && !f.mineRules.allow(reader.Agent, record.Function) {
			continue
		}
		if reader != nil && record.AllowTarget.V != nil &&
			!f.mayRead(f.roster.SubjectWith(ctx, reader, strict), record.MineEntry) {
			continue
		}
		if !data.Has(record.Agent) {
			data.Set(record.Agent, value.NewDict())
		}
		data.GetDict(record.Agent).Set(record.Function, record.Value.V)
	}
	return data, err
}

// freshnessForJob lets all that read the mine for one job share the pillars that were compiled since it was made.
func (f *Fleet) freshnessForJob(ctx context.Context) (roster.Freshness, error) {
	var age time.Duration
	var err error
	if jid := tree.ReaderOf(ctx).Job; jid != "" {
		age, err = f.store.JobAge(ctx, jid)
	}
	if errors.Is(err, store.ErrNotFound) {
		age, err = oldestPillarForOwnJob, nil
	}
	return roster.Freshness{Since: time.Now().Add(-age), Lenient: true}, err
}

func (f *Fleet) mayRead(reader target.Subject, entry wire.MineEntry) bool {
	audience, err := f.roster.Compile(audienceOf(entry))
	if err != nil {
		return false
	}
	allowed, err := audience.Match(reader)
	return allowed && err == nil
}
