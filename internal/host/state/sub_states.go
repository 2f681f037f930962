package state

import (
	"fmt"
	"strconv"

	"github.com/brine-sh/brine/internal/data/statetag"
	"github.com/brine-sh/brine/internal/data/value"
)

// subStates is Salt's key for the results of states that a state in Python has run, each with its "low".
const subStates = "sub_state_run"

// heedSubStates fails a result if one of its sub-states has failed. Salt fails only the run, and so goes on to what
// requires the state.
func (r Result) heedSubStates() (Result, error) {
	for _, item := range value.Listify(r.Extra.Get(subStates)) {
		sub, err := ParseResult(item)
		if err != nil {
			return Result{}, fmt.Errorf("in %s: %w", subStates, err)
		} else if sub.Verdict == Failed && r.Verdict != Failed {
			r.Verdict, r.Comment = Failed, sub.Comment
		}
	}
	return r, nil
}

// withSubStates lists each state's sub-states after it, as results of their own, so that their changes are seen.
func withSubStates(results *value.Dict) *value.Dict {
	all := value.NewDict()
	add := func(tag any, result *value.Dict) {
		result.Set("__run_num__", all.Len())
		all.Set(tag, result)
	}
	for key, item := range results.All() {
		parent, _ := item.(*value.Dict)
		subs, _ := parent.Delete(subStates)
		add(key, parent)
		for _, item := range value.Listify(subs) {
			sub, _ := item.(*value.Dict)
			result, low := parent.Clone(), sub.GetDict("low")
			result.Delete("warnings")
			result.Update(value.DictOf("result", VerdictOf(sub.Get("result")).Value(), "changes", sub.Get("changes"),
				"comment", commentOf(sub.Get("comment")), "duration", 0.0))
			tag := statetag.Tag{
				Module: low.GetString("state"), ID: value.Str(low.Get("__id__")), Name: value.Str(low.Get("name")),
				Function: low.GetString("fun"),
			}
			// Trees often put a file.managed under the same ID and name as the state that runs one.
			for id, n := tag.ID, 2; results.Has(tag.String()) || all.Has(tag.String()); n++ {
				tag.ID = id + " " + strconv.Itoa(n)
			}
			add(tag.String(), result)
		}
	}
	return all
}
