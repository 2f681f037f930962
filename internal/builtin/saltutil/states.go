package saltutil

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type syncStateArgs struct {
	Kwargs *value.Dict `arg:"kwargs,extra" help:"The arguments of the function of the same name, such as refresh and saltenv."`
	_      struct{}    `ignored:"name"`
}

// States returns the saltutil states, each of which calls the function of its name.
func States() (states []*state.Function) {
	for kind := range strings.FieldsSeq("all outputters " + agentKinds) {
		function := "saltutil.sync_" + kind
		states = append(states, state.Declare(decl.Doc{
			Name: function, Summary: "Call " + function + ", and report the files that changed.", Example: "{refresh: true}",
		}, func(step *state.Step, args syncStateArgs) (state.Plan, error) {
			return state.Plan{Comment: function + " would have been run", Apply: func() (state.Outcome, error) {
				return syncNow(step, kind, args.Kwargs)
			}}, nil
		}))
	}
	return states
}

func syncNow(step *state.Step, kind string, kwargs *value.Dict) (state.Outcome, error) {
	synced, err := step.Invoke("saltutil.sync_"+kind, nil, kwargs)
	if err != nil {
		return state.Outcome{}, fmt.Errorf("cannot run sync_%s: %w", kind, err)
	}
	byKind, isAll := synced.(*value.Dict)
	comment := "Sync performed"
	if !isAll {
		byKind, comment = value.DictOf(kind, synced), "Updated "+kind+"."
	}
	changes := value.NewDict()
	for each, files := range byKind.All() {
		if value.Truth(files) {
			changes.Set(each, files)
		}
	}
	if changes.Len() == 0 {
		comment = "No updates to sync"
	}
	return state.Outcome{Comment: comment, Changes: changes}, nil
}
