package pause

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

const longestJID = 32

// Keeper has the marks of an agent's state runs, or of orchestrations.
type Keeper interface {
	// Edit changes a run's marks, and has the run act on them. If ahead is not Next, it is a state that must still start.
	Edit(call *module.Call, jid, ahead string, change func(Marks)) error
	// List returns the marks of the runs that are under way, by jid.
	List(call *module.Call) (map[string]Marks, error)
}

type placeArgs struct {
	JID string `arg:"jid,required" help:"The run's job id."`
	ID  string `arg:"state_id" help:"The ID of a state. By default, whichever is next."`
}

func (a placeArgs) key() string { return cmp.Or(a.ID, Next) }

func (a placeArgs) edit(call *module.Call, keeper Keeper, ahead string, change func(Marks)) error {
	if !isJID(a.JID) {
		return fmt.Errorf("%.40q is not a job's id", a.JID)
	}
	return keeper.Edit(call, a.JID, ahead, change)
}

func isJID(text string) bool {
	return text != "" && len(text) <= longestJID && strings.Trim(text, "0123456789") == ""
}

type pauseArgs struct {
	placeArgs
	Duration time.Duration `arg:"duration" help:"Seconds after which it goes on by itself."`
}

type listArgs struct {
	JIDs []string `arg:"jid" help:"Only this job id, or these."`
}

// Functions returns state.pause, state.resume, state.soft_kill and state.get_pauses, in that order. What names the kind
// of run, with its article.
func Functions(keeper Keeper, what string) []*module.Function {
	doc := func(name, summary string) decl.Doc {
		return decl.Doc{Name: name, Summary: fmt.Sprintf(summary, what), Example: "{jid: '20260102150405123456'}"}
	}
	return []*module.Function{
		module.Declare(doc("state.pause", "Have %s wait before one of its states."),
			func(call *module.Call, a pauseArgs) (any, error) {
				if a.Duration < 0 {
					return nil, errors.New("'duration' may not be negative")
				}
				return nil, a.edit(call, keeper, a.key(), func(m Marks) { m.Pause(a.key(), a.Duration) })
			}),
		module.Declare(doc("state.resume", "Take back a pause or a soft kill of %s, or with no state_id all of them."),
			func(call *module.Call, a placeArgs) (any, error) {
				return nil, a.edit(call, keeper, Next, func(m Marks) { m.Resume(a.key()) })
			}),
		module.Declare(doc("state.soft_kill", "Have %s end before one of its states, and fail those that are left."),
			func(call *module.Call, a placeArgs) (any, error) {
				return nil, a.edit(call, keeper, a.key(), func(m Marks) { m.Kill(a.key()) })
			}),
		module.Declare(doc("state.get_pauses", "Return where %s that is under way is to pause or end, by job id."),
			func(call *module.Call, a listArgs) (any, error) {
				all, err := keeper.List(call)
				shown := map[string]*value.Dict{}
				for jid, marks := range all {
					if a.JIDs == nil || slices.Contains(a.JIDs, jid) {
						shown[jid] = marks.Dict()
					}
				}
				return shown, err
			}),
	}
}
