package drift

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func TestAnAgentIsRightOnlyOnceARunHasShownIt(t *testing.T) {
	one, two := wire.Wish{Key: 1, Arguments: 7, Content: 1}, wire.Wish{Key: 1, Arguments: 7, Content: 2}
	survey := func(wish wire.Wish, outcome string, traits ...string) wire.Survey {
		s, state := wire.Survey{Whole: true}, wire.SurveyedState{Wish: wish, Outcome: outcome}
		for _, trait := range traits {
			s.Trial = s.Trial || trait == "trial"
			s.Whole = s.Whole && !slices.Contains([]string{"part", "trial", "env"}, trait)
			state.Routine = state.Routine || trait == "routine"
			s.Dry, s.InChosenEnv = s.Dry || trait == "dry", s.InChosenEnv || trait == "env"
			state.Owed, state.Blind = state.Owed || trait == "owed", state.Blind || trait == "blind"
		}
		if outcome == wire.StateChanged {
			state.Changes = value.DictOf("diff", "x")
		}
		if outcome == "" {
			s.Right = wish.Append(nil)
		} else {
			s.States = append(s.States, state)
		}
		return s
	}
	const differs, changed, failed = wire.StateDiffers, wire.StateChanged, wire.StateFailed
	right, drifted := survey(one, ""), survey(one, differs)
	added := survey(wire.Wish{Key: 2, Arguments: 8}, differs)
	type runs = []wire.Survey
	for name, c := range map[string]struct {
		runs    runs
		status  string
		history []string
	}{
		"never applied":            {runs{drifted}, "pending", nil},
		"the host moved":           {runs{right, drifted}, "drifted", nil},
		"the tree moved":           {runs{right, survey(two, differs), survey(two, differs)}, "pending", nil},
		"content was not read":     {runs{right, survey(wire.Wish{Key: 1, Arguments: 7}, ""), drifted}, "drifted", nil},
		"it left the highstate":    {runs{right, drifted, survey(wire.Wish{Key: 2}, "")}, "right", nil},
		"another SLS ran":          {runs{right, drifted, survey(wire.Wish{Key: 2}, "", "part")}, "drifted", nil},
		"no highstate ran":         {runs{survey(one, "", "part")}, "unseen", nil},
		"its own SLS corrected it": {runs{right, drifted, survey(one, changed, "part")}, "right", []string{corrective}},
		"a trial fits the edit":    {runs{right, drifted, survey(two, "", "trial")}, "drifted", nil},
		"another pillar applied":   {runs{right, survey(two, changed, "trial")}, "pending", []string{intended}},
		"the tree is broken":       {runs{right, {Whole: true, Error: "x"}, survey(one, "", "part")}, "failed", nil},
		"the tree is mended":       {runs{{Whole: true, Error: "x"}, right}, "right", nil},
		"a new state is unreached": {runs{right, survey(two, wire.StateUnreached)}, "pending", nil},
		"a known one is unreached": {runs{right, survey(one, wire.StateUnreached)}, "unseen", nil},
		"a trial differs":          {runs{right, survey(two, differs, "trial", "dry")}, "right", nil},
		"a trial fails":            {runs{right, drifted, survey(one, failed, "trial", "dry")}, "drifted", nil},
		"another env is right":     {runs{right, drifted, survey(wire.Wish{Key: 2}, "", "env")}, "drifted", nil},
		"another env differs":      {runs{right, survey(wire.Wish{Key: 2}, differs, "env")}, "right", nil},
		"its own env has more": {
			runs{right, {InChosenEnv: true, Right: right.Right, States: added.States}},
			"pending", nil,
		},
		"a reaction is owed":  {runs{right, survey(one, failed, "owed"), right, drifted, right}, "failed", nil},
		"one was not reached": {runs{right, survey(one, wire.StateUnreached, "owed", "part"), right}, "failed", nil},
		"one is done at last": {runs{survey(one, failed, "owed"), survey(one, changed)}, "right", []string{intended}},
		"it asks upstream": {
			runs{right, survey(one, changed, "blind"), survey(one, differs, "blind")}, "right", []string{intended},
		},
		"a command failed only dry": {
			runs{survey(one, failed, "routine", "dry"), survey(one, differs, "routine", "dry")}, "right", nil,
		},
		"a command always runs": {
			runs{survey(one, changed, "routine"), survey(one, changed, "routine"), survey(one, differs, "routine")},
			"right", []string{intended},
		},
		"a dry run follows its failure": {
			runs{survey(one, failed, "routine"), survey(one, differs, "routine")}, "failed", nil,
		},
	} {
		var record store.DriftRecord
		var history []string
		l, err := readLedger(record)
		require.NoError(t, err)
		for _, each := range c.runs {
			for _, made := range l.take(each, "1") {
				history = append(history, made.kind)
			}
			if each.Whole {
				record.CheckedAt = new(time.Now())
			}
			stored, err := readLedger(store.DriftRecord{Marks: l.packMarks()})
			require.NoError(t, err)
			require.Equal(t, l.marks, stored.marks)
		}
		l.sumUp(&record)
		assert.Equal(t, c.status, record.Status, name)
		assert.Equal(t, c.history, history, name)
	}
}
