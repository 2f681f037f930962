package docker

import (
	"net/http"
	"slices"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type nameArg struct {
	Name string `arg:"name,required" help:"Its name or id."`
}

const byName = "{name: web}"

// States returns the docker states.
func States() []*state.Function {
	all := []*state.Function{
		state.DeclareWatching(decl.Doc{
			Name: "docker_container.running",
			Summary: "Run a container, and replace it when its image or settings change. The new container is " +
				"created before the old one is stopped, so a declaration that Docker refuses leaves the old one " +
				"running. To learn the daemon's defaults it may create and remove a second container, in a dry run " +
				"too. Changes hide the values of environment variables, logging options, " +
				"health checks and mounts. Salt's and docker-py's forms of arguments are both read, whatever " +
				"skip_translate says. The daemon checks addresses, whatever validate_ip_addrs says. Proxies in " +
				"~/.docker/config.json are not passed on.",
			Example: "{name: web, image: 'nginx:1.27', port_bindings: ['8080:80']}",
		}, state.Patient(planRunning), state.Patient(watchRunning)),
		state.DeclareWatching(decl.Doc{
			Name: "docker_container.run", Summary: "Run a container once, and report its output and exit code.",
			Example: "{name: migrate, image: 'app:2', command: migrate, auto_remove: true}",
		}, planRun, planRun),
		state.DeclareWatching(decl.Doc{Name: "docker_container.stopped", Summary: "Stop containers.", Example: byName},
			state.Patient(planStopped), state.Patient(planStopped)),
		state.Declare(decl.Doc{Name: "docker_container.absent", Summary: "Remove a container.", Example: byName},
			state.Patient(planAbsent)),
		state.DeclareWatching(decl.Doc{
			Name: "docker_image.present", Summary: "Pull, load or build an image. Registry logins come from keys " +
				"that end in docker-registries, in the pillar or the settings, or else from ~/.docker/config.json. " +
				"Credential helpers are not run. A build hands the daemon every login, and uses the classic builder, " +
				"not BuildKit.", Example: "{name: nginx, tag: '1.27'}",
		}, state.Patient(planImage), state.Patient(watchImage)),
		state.Declare(decl.Doc{
			Name: "docker_image.absent", Summary: "Remove images. An image's other names are kept.",
			Example: "{name: 'nginx:1.25'}",
		}, state.Patient(planImageAbsent)),
		state.Declare(decl.Doc{
			Name: "docker_network.present", Summary: "Keep a network, and replace it when its settings change.",
			Example: "{name: back, subnet: 10.9.0.0/24}",
		}, state.Patient(planNetwork)),
		state.Declare(decl.Doc{
			Name: "docker_network.absent", Summary: "Disconnect a network's containers, and remove it.",
			Example: "{name: back}",
		}, state.Patient(planNetworkAbsent)),
		state.Declare(decl.Doc{Name: "docker_volume.present", Summary: "Keep a volume.", Example: "{name: data}"},
			state.Patient(planVolume)),
		state.Declare(decl.Doc{
			Name: "docker_volume.absent", Summary: "Remove a volume with its data.", Example: "{name: data}",
		}, state.Patient(planVolumeAbsent)),
	}
	for _, function := range all {
		function.Plan, function.Watch = allowCollisions(function, function.Plan), allowCollisions(function, function.Watch)
	}
	return all
}

func allowCollisions(function *state.Function, plan state.Planner) state.Planner {
	if plan == nil {
		return nil
	}
	return func(step *state.Step, kwargs *value.Dict) (state.Plan, error) {
		return plan(step, withoutCollisions(function.Signature(), kwargs))
	}
}

// withoutCollisions drops, under ignore_collisions, the aliases of arguments that are given by their main names too.
func withoutCollisions(signature *decl.Signature, kwargs *value.Dict) *value.Dict {
	if spelling, _ := decl.Pick[spellingArgs](kwargs); !spelling.IgnoreCollisions {
		return kwargs
	}
	kept := kwargs.Clone()
	for _, param := range signature.Params {
		for _, alias := range param.Aliases {
			if kept.Has(param.Name) {
				kept.Delete(alias)
			}
		}
	}
	return kept
}

// Functions returns the docker functions.
func Functions() []*module.Function {
	return slices.Concat(containerFunctions(), stateChangeFunctions(), imageFunctions(), networkFunctions(),
		daemonFunctions(), clientFunctions(), fileFunctions())
}

func declare[A any](name, summary, example string, run func(engine, A) (any, error)) *module.Function {
	function := module.Declare(decl.Doc{Name: "docker." + name, Summary: summary, Example: example},
		func(call *module.Call, args A) (any, error) { return run(engineOf(call), args) })
	bound := function.Run
	function.Run = func(call *module.Call, args []any, kwargs *value.Dict) (any, error) {
		return bound(call, args, withoutCollisions(function.Signature(), kwargs))
	}
	return function
}

// about declares a function of one object, which must exist.
func about(
	name, summary string, find func(engine, string) (*value.Dict, error), run func(engine, *value.Dict) (any, error),
) *module.Function {
	return declare(name, summary, byName, func(e engine, args nameArg) (any, error) {
		found, err := existing(func(name string) (*value.Dict, error) { return find(e, name) }, args.Name)
		if err != nil {
			return nil, err
		}
		return run(e, found)
	})
}

func whole(_ engine, found *value.Dict) (any, error) { return found, nil }

func daemonFunctions() []*module.Function {
	return []*module.Function{
		declare("version", "Return Docker's versions.", "", version),
		declare("info", "Describe the daemon.", "", func(e engine, _ module.NoArgs) (any, error) {
			return e.object(http.MethodGet, "/info", nil)
		}),
		about("inspect", "Describe a container, image, volume or network.", engine.anything, whole),
		declare(
			"prune",
			"Remove what is not in use. Unless a kind other than volumes is named, that is containers, images, "+
				"networks and the build cache.",
			"{images: true, until: 24h}", prune),
	}
}
