package docker

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

type nameArg struct {
	Name string `arg:"name,required" help:"Its name or id."`
}

const byName = "{name: web}"

// States returns the docker states.
func States() []*state.Function {
	return []*state.Function{
		state.DeclareWatching(decl.Doc{
			Name: "docker_container.running", Summary: "Run a container, and replace it when its image or settings change.", Example: "{name: web, image: 'nginx:1.27', port_bindings: ['8080:80']}",
		}, state.Patient(planRunning), state.Patient(watchRunning)),
		state.Declare(decl.Doc{Name: "docker_container.stopped", Summary: "Stop containers.", Example: byName}, state.Patient(planStopped)),
		state.Declare(decl.Doc{Name: "docker_container.absent", Summary: "Remove a container.", Example: byName}, state.Patient(planAbsent)),
		state.DeclareWatching(decl.Doc{Name: "docker_image.present", Summary: "Pull or load an image.", Example: "{name: nginx, tag: '1.27'}"},
			state.Patient(planImage), state.Patient(func(step *state.Step, args imageArgs) (state.Plan, error) {
				args.Force = true
				return planImage(step, args)
			})),
		state.Declare(decl.Doc{Name: "docker_image.absent", Summary: "Remove images.", Example: "{name: 'nginx:1.25'}"}, state.Patient(planImageAbsent)),
		state.Declare(decl.Doc{Name: "docker_network.present", Summary: "Keep a network, and replace it when its settings change.", Example: "{name: back, subnet: 10.9.0.0/24}"}, state.Patient(planNetwork)),
		state.Declare(decl.Doc{Name: "docker_network.absent", Summary: "Disconnect a network's containers, and remove it.", Example: "{name: back}"}, state.Patient(planNetworkAbsent)),
	}
}

// about declares a function of one object, which must exist.
func about(name, summary string, find func(engine, string) (*value.Dict, error), run func(engine, *value.Dict) (any, error)) *module.Function {
	return module.Declare(decl.Doc{Name: "docker." + name, Summary: summary, Example: byName}, func(call *module.Call, args nameArg) (any, error) {
		found, err := find(engine{call}, args.Name)
		if found == nil {
			return nil, cmp.Or(err, fmt.Errorf("'%s' does not exist", args.Name))
		}
		return run(engine{call}, found)
	})
}

func whole(_ engine, found *value.Dict) (any, error) { return found, nil }

func transition(action string) func(engine, *value.Dict) (any, error) {
	return func(e engine, before *value.Dict) (any, error) {
		if err := e.post(containerPath(before.GetString("Id"))+"/"+action, nil); err != nil {
			return nil, err
		}
		after, err := e.container(before.GetString("Id"))
		return value.DictOf("result", (runState(after) == running) == (action != "stop"), "state", oldAndNew(runState(before), runState(after))), err
	}
}

// Functions returns the docker functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "docker.version", Summary: "Return Docker's versions."},
			func(call *module.Call, _ module.NoArgs) (any, error) {
				return engine{call}.ask(http.MethodGet, "/version", nil)
			}),
		module.Declare(decl.Doc{Name: "docker.exists", Summary: "Tell whether a container exists.", Example: byName}, func(call *module.Call, args nameArg) (any, error) {
			found, err := engine{call}.container(args.Name)
			return found != nil, err
		}),
		module.Declare(decl.Doc{Name: "docker.pull", Summary: "Pull an image.", Example: "{image: 'nginx:1.27'}"}, func(call *module.Call, args struct {
			Image string `arg:"image,required" help:"The image."`
		}) (any, error) {
			return engine{call}.pull(args.Image)
		}),
		about("inspect_container", "Describe a container.", engine.container, whole),
		about("inspect_image", "Describe an image.", engine.image, whole),
		about("inspect_network", "Describe a network.", engine.network, whole),
		about("state", "Say whether a container is running, paused, restarting or stopped.", engine.container, func(_ engine, found *value.Dict) (any, error) { return runState(found), nil }),
		about("start", "Start a container.", engine.container, transition("start")),
		about("stop", "Stop a container.", engine.container, transition("stop")),
		about("restart", "Restart a container.", engine.container, transition("restart")),
	}
}
