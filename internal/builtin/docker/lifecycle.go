package docker

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

const (
	running    = "running"
	paused     = "paused"
	stopped    = "stopped"
	restarting = "restarting"
)

type shutdownArg struct {
	Shutdown *int `arg:"shutdown_timeout" alias:"timeout" help:"Seconds to wait for it to stop, before it is killed."`
}

// runState is None for a container that does not exist.
func runState(container *value.Dict) any {
	switch flags := container.GetDict("State"); {
	case container == nil:
		return nil
	case flags.Get("Paused") == true:
		return paused
	case flags.Get("Restarting") == true:
		return restarting
	case flags.Get("Running") == true:
		return running
	}
	return stopped
}

func (e engine) stop(container *value.Dict, timeout *int) error {
	path := containerPath(container.GetString("Id"))
	if runState(container) == paused {
		if err := e.post(path+"/unpause", nil); err != nil {
			return err
		}
	}
	return e.post(path+"/stop"+graceQuery(timeout), nil)
}

// graceQuery is empty for the container's own stop_timeout.
func graceQuery(seconds *int) string {
	if seconds == nil {
		return ""
	}
	return fmt.Sprintf("?t=%d", *seconds)
}

// retire stops a container, and returns once it has gone.
func (e engine) retire(container *value.Dict, timeout *int) error {
	if err := e.stop(container, timeout); err != nil {
		return err
	}
	path := containerPath(container.GetString("Id"))
	if container.GetDict("HostConfig").Get("AutoRemove") != true || runState(container) == stopped {
		return e.delete(path)
	}
	if err := e.post(path+"/wait?condition=removed", nil); !isMissing(err) {
		return err
	}
	return nil
}

func planStopped(step *state.Step, args struct {
	Name       string `arg:"name,required" help:"The container."`
	Containers words  `arg:"containers" help:"Several containers, in place of name."`
	shutdownArg
	Unpause       bool     `arg:"unpause" help:"Stop a paused container too."`
	ErrorOnAbsent bool     `arg:"error_on_absent" default:"true" help:"Fail if one does not exist."`
	_             struct{} `unknown:"warn"`
}) (state.Plan, error) {
	if args.Containers == nil {
		args.Containers = words{args.Name}
	}
	e, due := engineOf(step.Call), value.NewDict()
	for _, name := range args.Containers {
		switch container, err := e.container(name); {
		case err != nil:
			return state.Plan{}, err
		case container == nil && args.ErrorOnAbsent:
			return state.Plan{}, state.NotYet(fmt.Errorf("container '%s' does not exist", name))
		case runState(container) == paused && !args.Unpause:
			return state.Plan{}, fmt.Errorf("container '%s' is paused; set 'unpause' to stop it", name)
		case container != nil && runState(container) != stopped:
			due.Set(name, container)
		}
	}
	if due.Len() == 0 {
		return state.Plan{Comment: "All specified containers are not running"}, nil
	}
	names := strings.Join(keysOf(due), ", ")
	return state.Plan{Comment: "These containers will be stopped: " + names, Apply: func() (state.Outcome, error) {
		changes := value.NewDict()
		for name := range due.All() {
			if err := e.stop(due.GetDict(name), args.Shutdown); err != nil {
				return state.Outcome{Changes: changes}, err
			}
			changes.Set(name, value.DictOf("result", true, "state", oldAndNew(runState(due.GetDict(name)), stopped)))
		}
		return state.Outcome{Comment: "These containers were stopped: " + names, Changes: changes}, nil
	}}, nil
}

type removeArgs struct {
	Name  string `arg:"name,required" help:"The container."`
	Force bool   `arg:"force" help:"Remove it even if it is running."`
}

func planAbsent(step *state.Step, args removeArgs) (state.Plan, error) {
	e, subject := engineOf(step.Call), "Container '"+args.Name+"'"
	container, err := e.container(args.Name)
	if container == nil {
		return state.Plan{Comment: subject + " does not exist"}, err
	}
	if runState(container) != stopped && !args.Force {
		return state.Plan{}, errors.New("the container is running; set 'force' to True to remove it")
	}
	return state.Will(subject+" will be removed", subject+" was removed",
		value.DictOf("removed", value.NewList(container.Get("Id"))),
		func() error { return e.retire(container, nil) }), nil
}
