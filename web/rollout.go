package web

import (
	"slices"

	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/orchestrate/rollout"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	wavesPerRollout = 60
	agentsPerWave   = 24
)

// rolloutCard draws one salt.rollout.
type rolloutCard struct {
	stepRow
	Tally []statusCount
	Waves []waveRow
	// Before and After count the waves for which there is no room.
	Before, After int
	RollbackJIDs  []string
	// Pausing says that a pause has been asked for, and the wave under way has yet to end.
	Pausing                          bool
	MayPause, MayResume, MayRollBack bool
}

type waveRow struct {
	Number             int
	Group              string
	Current            bool
	ApplyJID, CheckJID string
	Tally              []statusCount
	// Agents holds the first of them, the worst first, and More counts the rest.
	Agents []agentChip
	More   int
}

type agentChip struct{ ID, Status string }

func (v *visit) rolloutCard(jid string, row stepRow) (rolloutCard, error) {
	progress := row.Rollout
	card := rolloutCard{stepRow: row, RollbackJIDs: progress.RollbackJIDs}
	going := row.EndedAt == nil && progress.Phase != rollout.Over && progress.Stop == ""
	card.Before = max(min(progress.At-wavesPerRollout/2, len(progress.Waves)-wavesPerRollout), 0)
	card.After = max(len(progress.Waves)-card.Before-wavesPerRollout, 0)
	for agent := range progress.All() {
		card.Tally = addCount(card.Tally, progress.Status(agent), 1)
	}
	slices.SortStableFunc(card.Tally, func(a, b statusCount) int { return urgency(a.Status) - urgency(b.Status) })
	for i := card.Before; i < len(progress.Waves)-card.After; i++ {
		wave := newWaveRow(progress, i)
		group, err := v.reader.MaskValue(v.ctx, progress.Waves[i].Group)
		if err != nil {
			return card, err
		}
		wave.Group, wave.Current = value.Str(group), going && i == progress.At
		card.Waves = append(card.Waves, wave)
	}
	if going {
		may := func(function, key string) bool {
			return v.may(wire.KindRunner, function, value.DictOf("jid", jid, key, row.ID))
		}
		card.Pausing = row.PausedBy != "" && !progress.Paused && row.Status != store.StepWaiting
		card.MayPause = row.PausedBy == "" && progress.HasWavesAhead() && may("state.pause", "state_id")
		card.MayResume = row.PausedBy != "" && may("state.resume", "state_id")
		card.MayRollBack = progress.HasRollback && may("jobs.rollback", "step")
	}
	return card, nil
}

func newWaveRow(progress *rollout.Progress, index int) waveRow {
	wave := progress.Waves[index]
	row := waveRow{Number: index + 1, ApplyJID: wave.ApplyJID, CheckJID: wave.CheckJID}
	for agent := range wave.All() {
		status := progress.Status(agent)
		// Whose fault it was matters more than that it has been rolled back like the others.
		if status == rollout.RolledBack && agent.Fault != "" {
			status = "failed, rolled back"
		}
		row.Tally, row.Agents = addCount(row.Tally, status, 1), append(row.Agents, agentChip{agent.ID, status})
	}
	slices.SortStableFunc(row.Agents, func(a, b agentChip) int { return urgency(a.Status) - urgency(b.Status) })
	row.More = max(len(row.Agents)-agentsPerWave, 0)
	row.Agents = row.Agents[:len(row.Agents)-row.More]
	return row
}

func (v *visit) rolloutCards(jid string, view orchestrate.View, room *budget) (cards []rolloutCard, _ error) {
	for _, step := range view.Steps {
		if step.Rollout != nil && len(cards) < stepsPerCallout {
			card, err := v.rolloutCard(jid, newStepRow(step, view, room))
			if err != nil {
				return nil, err
			}
			cards = append(cards, card)
		}
	}
	return cards, nil
}
