package event

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the event states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name:    "event.send",
			Summary: "Send an event to the server, on every run.",
			Example: "{name: myco/deploy/done, data: {revision: 4f2a9c1}}",
		}, planSend).Alias("event.fire_master"),
		state.DeclareWatching(decl.Doc{
			Name:    "event.wait",
			Summary: "Send an event to the server when a watched state changes.",
			Example: "{name: myco/config/changed, data: {service: nginx}}",
		}, func(*state.Step, stateArgs) (state.Plan, error) { return state.Plan{}, nil }, planSend),
	}
}

type stateArgs struct {
	Name string `arg:"name,required" help:"The event's tag."`
	content
	ShowChanged bool `arg:"show_changed" default:"true" help:"Report the tag and data as changes."`
}

func planSend(step *state.Step, args stateArgs) (state.Plan, error) {
	var changes *value.Dict
	if args.ShowChanged {
		changes = value.DictOf("tag", args.Name, "data", args.Data)
	}
	return state.Plan{Comment: "Event would have been fired", Changes: changes, Apply: func() (state.Outcome, error) {
		if err := args.send(step.Call, args.Name); err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: "Event fired", Changes: changes}, nil
	}}, nil
}
