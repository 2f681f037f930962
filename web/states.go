package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/statetag"
	"github.com/brine-sh/brine/internal/data/value"
)

const stateUnchanged = "unchanged"

// stateResult is one state of a state run.
type stateResult struct {
	ID, Function, Name, SLS string
	Status, Took            string
	Comment                 excerpt
	Changes                 []field
	Warnings                excerpt

	order  int
	result *value.Dict
}

// stateRun is a state run as a page shows it.
type stateRun struct {
	Tally []statusCount
	// Notable holds failures and then changes, and Folded the rest.
	Notable, Folded []stateResult
	// Omitted counts the states that the page has no room for.
	Omitted int
}

// statesIn returns the states of a result in the order in which they ran, or nil if it is not a state run's.
func statesIn(returned any) (states []stateResult) {
	byTag, _ := returned.(*value.Dict)
	for key, item := range byTag.All() {
		tag, isTag := statetag.Parse(value.Str(key))
		result, _ := item.(*value.Dict)
		if !isTag || !result.Has("result") {
			return nil
		}
		order, _ := result.Get("__run_num__").(int)
		states = append(states, stateResult{
			ID: tag.ID, Name: tag.Name, Function: tag.Module + "." + tag.Function,
			SLS: result.GetString("__sls__"), Status: statusOfState(result), order: order, result: result,
		})
	}
	slices.SortStableFunc(states, func(a, b stateResult) int { return cmp.Compare(a.order, b.order) })
	return states
}

func statusOfState(result *value.Dict) string {
	switch verdict := result.Get("result"); {
	case verdict == nil:
		return "would change"
	case statetag.NotRun(result):
		return notRun
	case !value.Truth(verdict):
		return "failed"
	case value.Truth(result.Get("changes")):
		return "changed"
	}
	return stateUnchanged
}

// identity is the same for a state that went the same way on two agents, whatever its times and its process's id.
func (s stateResult) identity() []byte {
	changes := s.result.Get("changes")
	if dict, ok := changes.(*value.Dict); ok && dict.Has("pid") {
		dict = dict.Clone()
		dict.Delete("pid")
		changes = dict
	}
	encoded, _ := value.Encode(value.Tuple{ // Its parts were stored in this form.
		s.ID, s.Name, s.Function, s.Status, s.result.Get("comment"), s.result.Get("warnings"), changes,
	})
	return encoded
}

// tallyOf counts states as a trace does.
func tallyOf(states []stateResult) []statusCount {
	var counts statetag.Counts
	for _, state := range states {
		counts.Add(state.result)
	}
	return slices.DeleteFunc([]statusCount{
		{"ok", counts.OK}, {"failed", counts.Failed}, {"changed", counts.Changed},
		{"would change", counts.WouldChange}, {notRun, counts.NotRun},
	}, func(each statusCount) bool { return each.Count == 0 })
}

func describeStates(states []stateResult, room *budget) *stateRun {
	run := &stateRun{Tally: tallyOf(states)}
	slices.SortStableFunc(states, func(a, b stateResult) int { return cmp.Compare(urgency(a.Status), urgency(b.Status)) })
	for _, state := range states {
		if room.spent() {
			run.Omitted++
		} else if state.describe(room); state.Status == stateUnchanged && state.Warnings.Text == "" {
			run.Folded = append(run.Folded, state)
		} else {
			run.Notable = append(run.Notable, state)
		}
	}
	return run
}

func (s *stateResult) describe(room *budget) {
	s.ID, s.Name, s.Function, s.SLS = value.Shorten(s.ID, 200), value.Shorten(s.Name, 200), value.Shorten(s.Function,
		100), value.Shorten(s.SLS, 200)
	room.left -= len(s.ID) + len(s.Name) + len(s.SLS) + 10*bytesPerElement
	if milliseconds, ok := s.result.Get("duration").(float64); ok {
		s.Took = duration(time.Duration(milliseconds * float64(time.Millisecond)))
	}
	s.Comment = room.text(strings.Join(value.Strings(s.result.Get("comment")), "\n"))
	if warnings := value.Strings(s.result.Get("warnings")); len(warnings) > 0 {
		s.Warnings = room.text(strings.Join(warnings, "\n"))
	}
	changes, isDict := s.result.Get("changes").(*value.Dict)
	if other := s.result.Get("changes"); !isDict && value.Truth(other) {
		changes = value.DictOf("changes", other)
	}
	s.Changes = room.changes(changes)
}

// changes leaves out what tells a person nothing: a process's id, and empty output.
func (b *budget) changes(changes *value.Dict) []field {
	return slices.DeleteFunc(b.fields(changes), func(each field) bool {
		return each.Name == "pid" || each.Value.Text == "" && !each.Value.Cut
	})
}
