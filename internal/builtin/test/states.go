package test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// States returns the test.* states. Each reacts to watch by reporting which of the watched states changed.
func States() []*state.Function {
	const named = "{name: a step}"
	states := []*state.Function{
		state.Declare(decl.Doc{Name: "test.nop", Summary: "Do nothing, and succeed.", Example: named}, nop),
		state.Declare(decl.Doc{
			Name: "test.succeed_without_changes", Summary: "Succeed, with no changes.", Example: named,
		}, succeedWithoutChanges),
		state.Declare(decl.Doc{
			Name: "test.succeed_with_changes", Summary: "Succeed, with pretended changes.", Example: named,
		}, succeedWithChanges),
		state.Declare(decl.Doc{
			Name: "test.fail_without_changes", Summary: "Fail, with no changes; in a dry run too.", Example: named,
		}, failWithoutChanges),
		state.Declare(decl.Doc{
			Name: "test.fail_with_changes", Summary: "Fail, with pretended changes.", Example: named,
		}, failWithChanges),
		state.Declare(decl.Doc{
			Name: "test.configurable_test_state", Summary: "End as the arguments say.",
			Example: "{name: a step, changes: false, result: true}",
		}, configurable),
		state.Declare(decl.Doc{
			Name: "test.show_notification", Summary: "Succeed, with a text as the comment.",
			Example: "{name: note, text: Restart by hand.}",
		}, showNotification),
		state.Declare(decl.Doc{
			Name: "test.check_pillar", Summary: "Fail unless pillar keys exist and have the right types.",
			Example: "{name: inputs, integer: ['app:port']}",
		}, checkPillar),
	}
	for _, function := range states {
		function.Watch = watchFired
	}
	return states
}

type commentArgs struct {
	Name    any         `arg:"name" help:"A label."`
	Comment *string     `arg:"comment" help:"The result's comment."`
	Others  *value.Dict `arg:"kwargs,extra" help:"Anything else, which is ignored."`
}

func (a commentArgs) or(standard string) string { return *cmp.Or(a.Comment, &standard) }

func pretendedChanges() *value.Dict {
	return value.DictOf("testing", value.DictOf("old", "Unchanged", "new", "Something pretended to change"))
}

func nop(*state.Step, commentArgs) (state.Plan, error) {
	return state.Plan{Comment: "Success!"}, nil
}

func succeedWithoutChanges(_ *state.Step, args commentArgs) (state.Plan, error) {
	return state.Plan{Comment: args.or("Success!")}, nil
}

func succeedWithChanges(_ *state.Step, args commentArgs) (state.Plan, error) {
	return state.Plan{
		Comment: "If we weren't testing, this would be successful with changes",
		Changes: pretendedChanges(),
		Apply: func() (state.Outcome, error) {
			return state.Outcome{Comment: args.or("Success!"), Changes: pretendedChanges()}, nil
		},
	}, nil
}

func failWithoutChanges(step *state.Step, args commentArgs) (state.Plan, error) {
	comment := args.or("Failure!")
	if step.DryRun() && args.Comment == nil {
		comment = "If we weren't testing, this would be a failure!"
	}
	return state.Plan{}, errors.New(comment)
}

func failWithChanges(_ *state.Step, args commentArgs) (state.Plan, error) {
	return state.Plan{
		Comment: "If we weren't testing, this would be failed with changes",
		Changes: pretendedChanges(),
		Apply: func() (state.Outcome, error) {
			return state.Outcome{Changes: pretendedChanges()}, errors.New(args.or("Failure!"))
		},
	}, nil
}

// choice is True, False or Random.
type choice bool

// UnmarshalValue implements decl.Unmarshaler.
func (c *choice) UnmarshalValue(v any) error {
	if chosen, ok := v.(bool); ok {
		*c = choice(chosen)
	} else if strings.EqualFold(value.Str(v), "random") {
		*c = rand.N(2) == 0
	} else {
		return errors.New("must be True, False or 'Random'")
	}
	return nil
}

func configurable(step *state.Step, args struct {
	Name     any      `arg:"name" help:"A label."`
	Changes  choice   `arg:"changes" default:"true" help:"Whether to report changes: True, False or Random."`
	Result   choice   `arg:"result" default:"true" help:"Whether to succeed: True, False or Random."`
	Comment  string   `arg:"comment" help:"The result's comment."`
	Warnings []string `arg:"warnings" help:"The result's warnings."`
	FailsDry bool     `arg:"allow_test_mode_failure" help:"Fail in a dry run too, if result is False."`
}) (state.Plan, error) {
	result := state.Result{Verdict: state.VerdictOf(bool(args.Result)), Comment: args.Comment, Warnings: args.Warnings}
	if args.Changes {
		result.Changes = pretendedChanges()
	}
	if step.DryRun() {
		result.Verdict, result.Comment = state.Succeeded, cmp.Or(args.Comment, "This is a test")
		if args.FailsDry && !bool(args.Result) {
			result.Verdict = state.Failed
		} else if args.Changes {
			result.Verdict = state.Pending
		}
	}
	return state.Plan{Result: &result}, nil
}

func showNotification(_ *state.Step, args struct {
	Name any      `arg:"name" help:"A label."`
	Text any      `arg:"text,required" help:"What to show."`
	_    struct{} `unknown:"warn"`
}) (state.Plan, error) {
	if !value.Truth(args.Text) {
		return state.Plan{}, &decl.ArgumentError{Name: "text", Cause: "'text' is empty"}
	}
	return state.Plan{Comment: strings.Join(value.Strings(args.Text), "\n")}, nil
}

func checkPillar(step *state.Step, args struct {
	Name       any      `arg:"name" help:"A label."`
	Present    []string `arg:"present" help:"Keys that must have a value."`
	Boolean    []string `arg:"boolean" help:"Keys that must be True or False."`
	Integer    []string `arg:"integer" help:"Keys that must be whole numbers."`
	String     []string `arg:"string" help:"Keys that must be text."`
	Listing    []string `arg:"listing" help:"Keys that must be lists."`
	Dictionary []string `arg:"dictionary" help:"Keys that must be mappings."`
	Verbose    bool     `arg:"verbose" help:"Also list the keys that pass."`
}) (state.Plan, error) {
	pillar, err := step.Pillar()
	if err != nil {
		return state.Plan{}, err
	}
	var faults, passes string
	for i, keys := range [][]string{args.Present, args.Boolean, args.Integer, args.String, args.Listing, args.Dictionary} {
		wanted := []string{"", "bool", "int", "str", "list", "dict"}[i]
		for _, key := range keys {
			found, _ := value.Traverse(pillar, key, ":")
			switch kind := value.TypeName(found); {
			case found == nil:
				faults += fmt.Sprintf("Pillar key \"%s\" is missing.\n", key)
			case wanted != "" && kind != wanted && (wanted != "int" || kind != "bool"):
				faults += fmt.Sprintf("Pillar key \"%s\" is not %s.\n", key, wanted)
			default:
				passes += fmt.Sprintf("- %s (%s)\n", key, kind)
			}
		}
	}
	if faults+passes == "" {
		return state.Plan{}, &decl.ArgumentError{Cause: "no key to check is given"}
	}
	comment := faults
	if args.Verbose && passes != "" {
		comment += "Those keys passed the check:\n" + passes
	}
	if faults != "" {
		return state.Plan{}, errors.New(comment)
	}
	return state.Plan{Comment: comment}, nil
}

func watchFired(step *state.Step, kwargs *value.Dict) (state.Plan, error) {
	var changed []string
	for _, watched := range step.Requisites(sls.Watch) {
		if result, _ := step.ResultOf(watched); result.Triggers() {
			changed = append(changed, watched.State+": "+watched.ID)
		}
	}
	result := state.Result{
		Verdict: state.Succeeded,
		Comment: cmp.Or(kwargs.GetString("comment"), "Watch statement fired."),
		Changes: cmp.Or(kwargs.GetDict("changes"), value.DictOf("Requisites with changes", changed)),
	}
	if verdict, given := kwargs.Lookup("result"); given {
		result.Verdict = state.VerdictOf(verdict)
	}
	return state.Plan{Result: &result}, nil
}
