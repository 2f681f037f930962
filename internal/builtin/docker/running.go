package docker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

type runningArgs struct {
	Name        string    `arg:"name,required" help:"The container's name."`
	Image       string    `arg:"image,required" help:"Its image, which is pulled if it is missing."`
	Force       bool      `arg:"force" help:"Replace it on every run."`
	WatchAction string    `arg:"watch_action" default:"force" help:"On watch: force replaces it, and a signal's name sends that."`
	Start       bool      `arg:"start" default:"true" help:"Start it."`
	Networks    endpoints `arg:"networks" help:"The networks to join, each with any aliases, ipv4_address and ipv6_address."`
	shutdownArg
	settings
}

// deployment makes one container match its declaration.
type deployment struct {
	engine
	args runningArgs
	spec spec
	// current and image are nil if they do not exist.
	current, image *value.Dict
}

func planRunning(step *state.Step, args runningArgs) (state.Plan, error) {
	d := deployment{engine: engine{step.Call}, args: args}
	if args.NetworkMode == "" && len(args.Networks) > 0 {
		args.NetworkMode = args.Networks[0].network
	}
	var err error
	if d.spec, err = args.spec(step.Call); err != nil {
		return state.Plan{}, err
	}
	// A container that Salt made keeps the default mode, whichever networks it has joined.
	compared := spec{d.spec.config, d.spec.host.Clone()}
	compared.host.Set("NetworkMode", d.args.NetworkMode)
	if d.current, err = d.container(args.Name); err != nil {
		return state.Plan{}, err
	}
	if d.image, err = d.engine.image(args.Image); err != nil {
		return state.Plan{}, err
	}
	changes, verb, act := d.reasonsToReplace(compared), "replaced", d.replace
	if d.current == nil {
		verb = "created"
	} else if changes.Len() == 0 {
		verb, act = "updated", d.adjust
		if rewiring := args.Networks.differences(d.current); rewiring.Len() > 0 {
			changes.Set("container", value.DictOf("Networks", rewiring))
		} else if !args.Start || runState(d.current) == running {
			return state.Plan{Comment: fmt.Sprintf("Container '%s' is already configured as specified", args.Name)}, nil
		}
	}
	return state.Plan{Comment: fmt.Sprintf("Container '%s' would be %s", args.Name, verb), Changes: changes, Apply: func() (state.Outcome, error) {
		done := value.NewDict()
		if err := act(done); err != nil {
			return state.Outcome{Changes: done}, err
		}
		done.Update(changes)
		if err := d.start(done); err != nil {
			return state.Outcome{Changes: done}, err
		}
		return state.Outcome{Comment: fmt.Sprintf("Container '%s' was %s", args.Name, verb), Changes: done}, nil
	}}, nil
}

func (d deployment) reasonsToReplace(wanted spec) *value.Dict {
	if d.current == nil {
		return value.NewDict()
	}
	reasons := value.DictOf("forced_update", d.args.Force)
	if d.image.Get("Id") != d.current.Get("Image") {
		reasons.Set("image", oldAndNew(d.current.Get("Image"), cmp.Or(d.image.GetString("Id"), d.args.Image)))
	} else {
		reasons.Set("container", wanted.differences(d.current, d.image))
	}
	return given(reasons)
}

// replace creates the new container before it touches the old one, which so outlives a declaration that Docker refuses.
func (d deployment) replace(changes *value.Dict) error {
	if d.image == nil {
		pulled, err := d.pull(d.args.Image)
		if err != nil {
			return err
		}
		changes.Set("image", pulled)
	}
	name, ids := d.args.Name, value.NewDict()
	if d.current != nil {
		name += "_" + strings.ToLower(rand.Text()[:8])
	}
	id, err := d.create(name)
	if err != nil {
		return err
	}
	if d.current != nil {
		if err := d.retire(d.current, d.args.Shutdown); err != nil {
			return errors.Join(err, d.delete(containerPath(id)))
		}
		ids.Set("removed", value.NewList(d.current.Get("Id")))
		err = d.post(containerPath(id)+"/rename?name="+url.QueryEscape(d.args.Name), nil)
	}
	ids.Set("added", id)
	changes.Set("container_id", ids)
	return err
}

func (d deployment) create(name string) (string, error) {
	body, others := d.spec.body(d.args.Image), endpoints{}
	// Older daemons take only one network at creation.
	for _, each := range d.args.Networks {
		if each.network == d.spec.host.GetString("NetworkMode") {
			body.Set("NetworkingConfig", value.DictOf("EndpointsConfig", value.DictOf(each.network, each.config)))
		} else {
			others = append(others, each)
		}
	}
	answer, err := d.ask(http.MethodPost, "/containers/create?name="+url.QueryEscape(name), body)
	if err != nil {
		return "", err
	}
	created, _ := answer.(*value.Dict)
	id := created.GetString("Id")
	for _, each := range others {
		if err := d.connect(id, each); err != nil {
			return "", errors.Join(err, d.delete(containerPath(id)))
		}
	}
	return id, nil
}

func (d deployment) adjust(*value.Dict) error {
	id := d.current.GetString("Id")
	for network := range d.args.Networks.differences(d.current).All() {
		if joined(d.current).Has(network) {
			if err := d.disconnect(id, value.Str(network)); err != nil {
				return err
			}
		}
		for _, each := range d.args.Networks {
			if each.network != network {
				continue
			}
			if err := d.connect(id, each); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d deployment) start(changes *value.Dict) error {
	if !d.args.Start {
		return nil
	}
	now, err := d.container(d.args.Name)
	if err == nil && runState(now) != running {
		action := map[bool]string{false: "/start", true: "/unpause"}[runState(now) == paused]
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
	if runState(now) != running {
		return fmt.Errorf("container '%s' does not stay running; its exit code is %v", d.args.Name, now.GetDict("State").Get("ExitCode"))
	}
	return nil
}

func watchRunning(step *state.Step, args runningArgs) (state.Plan, error) {
	if args.WatchAction == "force" {
		args.Force = true
		return planRunning(step, args)
	}
	return state.Will("Signal "+args.WatchAction+" would be sent to container", "Sent signal "+args.WatchAction+" to container", value.DictOf("signal", args.WatchAction),
		func() error {
			return engine{step.Call}.post(containerPath(args.Name)+"/kill?signal="+url.QueryEscape(args.WatchAction), nil)
		}), nil
}
