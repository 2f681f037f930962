package alternatives

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the alternatives states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(doc("install", "Add a program to an alternative's choices, at a priority. A wrong priority is "+
			"corrected.", registrationExample),
			install),
		state.Declare(doc("remove", "Take a program out of an alternative's choices. It succeeds if the alternative "+
			"is gone.", choiceExample), remove),
		state.Declare(doc("set", "Point an alternative to one of its choices.", choiceExample), set),
		state.Declare(doc("auto", "Let priority choose an alternative's program.", nameExample), auto),
	}
}

func install(step *state.Step, args registration) (state.Plan, error) {
	found, err := args.inspect(step.Context)
	if found.has(args.Path) && found.priorities[args.Path] == args.Priority {
		return state.Plan{Comment: fmt.Sprintf("Alternative %s for %s is already registered", args.Path, args.Name)}, err
	}
	comment := fmt.Sprintf("Alternative will be set for %s to %s with priority %d", args.Name, args.Path, args.Priority)
	return state.Plan{Comment: comment, Apply: func() (state.Outcome, error) {
		if _, err := args.install(step.Context); err != nil {
			return state.Outcome{}, err
		}
		comment := fmt.Sprintf("Alternative for %s set to path %s with priority %d", args.Name, args.Path, args.Priority)
		current, err := args.current()
		if current != args.Path {
			comment = fmt.Sprintf("Alternative %s for %s registered with priority %d and not set to default",
				args.Path, args.Name, args.Priority)
		}
		return state.Outcome{
			Comment: comment, Changes: value.DictOf("name", args.Name, "link", args.Link, "path", args.Path,
				"priority", args.Priority),
		}, err
	}}, err
}

func remove(step *state.Step, args choice) (state.Plan, error) {
	found, err := args.inspect(step.Context)
	if !found.has(args.Path) {
		return state.Plan{Comment: fmt.Sprintf("Alternative %s for %s is not registered", args.Path, args.Name)}, err
	}
	return state.Plan{Comment: fmt.Sprintf("Alternative for %s will be removed", args.Name),
		Apply: func() (state.Outcome, error) {
			if _, err := args.run(step.Context, "--remove", args.Name, args.Path); err != nil {
				return state.Outcome{}, err
			}
			comment := fmt.Sprintf("Alternative for %s removed", args.Name)
			current, err := args.current()
			if current != "" {
				comment += ". Falling back to path " + current
			}
			return state.Outcome{Comment: comment, Changes: value.DictOf("path", current)}, err
		}}, err
}

func set(step *state.Step, args choice) (state.Plan, error) {
	current, err := args.current()
	if current == args.Path {
		return state.Plan{Comment: fmt.Sprintf("Alternative for %s already set to %s", args.Name, args.Path)}, err
	}
	return state.Plan{Comment: fmt.Sprintf("Alternative for %s will be set to path %s", args.Name, args.Path),
		Apply: func() (state.Outcome, error) {
			if _, err := args.run(step.Context, "--set", args.Name, args.Path); err != nil {
				return state.Outcome{}, err
			}
			return state.Outcome{
				Comment: fmt.Sprintf("Alternative for %s set to path %s", args.Name, args.Path),
				Changes: value.DictOf("path", args.Path),
			}, nil
		}}, err
}

func auto(step *state.Step, args named) (state.Plan, error) {
	found, err := args.inspect(step.Context)
	if found.auto {
		return state.Plan{Comment: args.Name + " already in auto mode"}, err
	}
	return state.Plan{Comment: args.Name + " will be put in auto mode", Apply: func() (state.Outcome, error) {
		printed, err := args.run(step.Context, "--auto", args.Name)
		if err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: args.Name + " was put in auto mode", Changes: value.DictOf("result", printed)}, nil
	}}, err
}
