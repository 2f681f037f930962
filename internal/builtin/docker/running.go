package docker

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type runningArgs struct {
	Name        string `arg:"name,required" help:"The container's name."`
	Image       string `arg:"image,required" help:"Its image, which is pulled if it is missing."`
	Force       bool   `arg:"force" help:"Replace it on every run."`
	WatchAction string `arg:"watch_action" default:"force" help:"On watch: force replaces it, and a signal's name sends that."`
	Start       bool   `arg:"start" default:"true" help:"False starts it only when it is first created, and lets it stop."`
	shutdownArg
	settings
}

// deployment makes one container match its declaration.
type deployment struct {
	engine
	step *state.Step
	args runningArgs
	spec spec
	memo state.Memo
	// current and image are nil if they do not exist.
	current, image *value.Dict
}

func warn(step *state.Step, warnings []string) {
	for _, warning := range warnings {
		if warning != "" {
			step.Warn(warning)
		}
	}
}

func inspectDeployment(step *state.Step, args runningArgs) (d deployment, err error) {
	d = deployment{engine: engineOf(step.Call), step: step, args: args}
	warn(step, args.idle())
	if d.spec, err = args.spec(step.Call); err != nil {
		return d, err
	}
	d.memo = step.Memo("docker_container", args.Name)
	if d.current, err = d.container(args.Name); err != nil {
		return d, err
	}
	if d.image, err = d.engine.image(args.Image); d.image != nil {
		step.Want(d.image.GetString("Id"))
	}
	return d, err
}

func planRunning(step *state.Step, args runningArgs) (state.Plan, error) {
	d, err := inspectDeployment(step, args)
	if err != nil {
		return state.Plan{}, err
	}
	changes, err := d.reasonsToReplace()
	if err != nil {
		return state.Plan{}, err
	}
	verb, act := "replaced", d.replace
	if d.current == nil {
		verb = "created"
	} else if changes.Len() == 0 {
		verb, act = "updated", func(*value.Dict) error { return d.rewire(d.current, args.wiring()) }
		if rewiring := args.wiring().differences(d.current); rewiring.Len() > 0 {
			changes.Set("container", value.DictOf("Networks", rewiring))
		} else if !args.Start || runState(d.current) == running {
			d.memo.Keep(d.spec.choices())
			return state.Plan{Comment: fmt.Sprintf("Container '%s' is already configured as specified", args.Name)}, nil
		}
	}
	return state.Plan{Comment: fmt.Sprintf("Container '%s' would be %s", args.Name, verb), Changes: changes,
		Apply: func() (state.Outcome, error) {
			done := value.NewDict()
			if err := act(done); err != nil {
				return state.Outcome{Changes: done}, err
			}
			done.Update(changes)
			d.memo.Keep(d.spec.choices())
			if err := d.start(done); err != nil {
				return state.Outcome{Changes: done}, err
			}
			return state.Outcome{Comment: fmt.Sprintf("Container '%s' was %s", args.Name, verb), Changes: done}, nil
		}}, nil
}

func (d deployment) reasonsToReplace() (*value.Dict, error) {
	if d.current == nil {
		return value.NewDict(), nil
	}
	reasons := nonEmpty(value.DictOf("forced_update", d.args.Force))
	if d.image.Get("Id") != d.current.Get("Image") {
		reasons.Set("image", oldAndNew(d.current.Get("Image"), cmp.Or(d.image.GetString("Id"), d.args.Image)))
		return reasons, nil
	}
	both := d.spec.against(d.current, d.image, d.memo.Dropped(d.spec.choices()))
	differences, inDoubt := both.differences()
	if inDoubt && !d.args.Force {
		trial, warnings, err := d.trial(d.args.Name, d.args.Image, d.spec)
		if err != nil {
			// An earlier state may have yet to provide a linked container or a mount's source.
			return nil, state.NotYet(err)
		}
		both.replaceGuesses(trial)
		differences, _ = both.differences()
		if differences.Len() == 0 {
			warn(d.step, warnings)
		}
	}
	reasons.Set("container", differences)
	return nonEmpty(reasons), nil
}

// replace creates the new container before it touches the old one, which so outlives a declaration that Docker refuses.
func (d deployment) replace(changes *value.Dict) error {
	if d.image == nil {
		pulled, err := d.args.engine(d.call).pull(d.args.Image, false)
		if err != nil {
			return err
		}
		changes.Set("image", pulled)
	}
	name, ids := d.args.Name, value.NewDict()
	if d.current != nil {
		name = spareName(name)
	}
	created, err := d.create(name, d.args.Image, d.spec)
	if err != nil {
		return err
	}
	warn(d.step, value.Strings(created.Get("Warnings")))
	id := created.GetString("Id")
	if d.current != nil {
		if err := d.retire(d.current, d.args.Shutdown); err != nil {
			return errors.Join(err, d.discard(id))
		}
		ids.Set("removed", value.NewList(d.current.Get("Id")))
		err = d.forCleanup().post(withQuery(containerPath(id)+"/rename", "name", d.args.Name), nil)
	}
	ids.Set("added", id)
	changes.Set("container_id", ids)
	return err
}

func (d deployment) start(changes *value.Dict) error {
	now, err := d.container(d.args.Name)
	if err == nil && runState(now) != running && (d.args.Start || d.current == nil) {
		action := "/start"
		if runState(now) == paused {
			action = "/unpause"
		}
		if err = d.post(containerPath(d.args.Name)+action, nil); err == nil {
			now, err = d.container(d.args.Name)
		}
	}
	if err != nil {
		return err
	}
	if runState(now) != runState(d.current) {
		changes.Set("state", oldAndNew(runState(d.current), runState(now)))
	}
	if d.args.Start && runState(now) != running {
		return fmt.Errorf("container '%s' does not stay running; its exit code is %s", d.args.Name,
			value.Str(now.GetDict("State").Get("ExitCode")))
	}
	return nil
}

func watchRunning(step *state.Step, args runningArgs) (state.Plan, error) {
	if args.WatchAction == "force" {
		args.Force = true
		return planRunning(step, args)
	}
	return state.Will("Signal "+args.WatchAction+" would be sent to container",
		"Sent signal "+args.WatchAction+" to container", value.DictOf("signal", args.WatchAction),
		func() error { return engineOf(step.Call).signal(args.Name, args.WatchAction) }), nil
}

func (e engine) signal(name, signal string) error {
	return e.post(withQuery(containerPath(name)+"/kill", "signal", signal), nil)
}
