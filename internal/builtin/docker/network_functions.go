package docker

import (
	"errors"
	"net/http"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type networkIDArg struct {
	Network string `arg:"network_id,required" alias:"name,net_id" help:"The network's name or id."`
}

type memberArgs struct {
	Container string `arg:"container,required" help:"The container."`
	networkIDArg
}

// networkFunctions has those for volumes too.
func networkFunctions() []*module.Function {
	const network, member, volume = "{network_id: back}", "{container: web, network_id: back}", "{name: data}"
	return []*module.Function{
		declare("inspect_network", "Describe a network.", network, func(e engine, args networkIDArg) (any, error) {
			return existing(e.network, args.Network)
		}),
		declare("networks", "Describe networks.", "{names: back}", networks),
		declare("connected", "List the running containers on a network.", "{name: back}", connected),
		declare("create_network", "Create a network.", "{name: back, subnet: 10.9.0.0/24}",
			func(e engine, args networkSpec) (any, error) {
				body, err := args.body()
				if err != nil {
					return nil, err
				}
				return e.object(http.MethodPost, "/networks/create", body)
			}).Order("name,skip_translate,ignore_collisions,validate_ip_addrs,client_timeout"),
		declare("remove_network", "Remove a network.", network, func(e engine, args networkIDArg) (any, error) {
			found, err := existing(e.network, args.Network)
			if err != nil {
				return nil, err
			}
			return true, e.delete(networkPath(found.GetString("Id")))
		}),
		declare("connect_container_to_network", "Connect a container to a network.", member, func(e engine, args struct {
			memberArgs
			endpointArgs
		}) (any, error) {
			return true, e.connect(args.Container, endpoint{args.Network, args.config()})
		}),
		declare("disconnect_container_from_network", "Disconnect a container from a network.", member,
			func(e engine, args memberArgs) (any, error) { return true, e.disconnect(args.Container, args.Network) }),
		declare("disconnect_all_containers_from_network", "Disconnect a network's running containers, and list them.",
			network, disconnectAll),

		about("inspect_volume", "Describe a volume.", engine.volume, whole),
		declare("volumes", "Describe volumes.", "{filters: {dangling: true}}", func(e engine, args struct {
			Filters *value.Dict `arg:"filters" help:"Docker's filters, such as dangling."`
		}) (any, error) {
			return e.object(http.MethodGet, withQuery("/volumes", "filters", filtersOf(args.Filters)), nil)
		}),
		declare("create_volume", "Create a volume.", volume, func(e engine, args volumeSpec) (any, error) {
			return e.createVolume(args)
		}),
		declare("remove_volume", "Remove a volume with its data.", volume, func(e engine, args nameArg) (any, error) {
			return true, e.delete(volumePath(args.Name))
		}),
	}
}

func networks(e engine, args struct {
	Names words `arg:"names" help:"Only those whose names hold one of these."`
	IDs   words `arg:"ids" help:"Only those with these ids."`
}) (any, error) {
	listed, err := e.list(withQuery("/networks", "filters", nonEmpty(value.DictOf("name", args.Names, "id", args.IDs))))
	for _, network := range listed {
		// A listing leaves the members out.
		whole, err := e.network(network.GetString("Id"))
		if err != nil {
			return nil, err
		}
		network.Set("Containers", whole.GetDict("Containers").Clone())
	}
	return listed, err
}

func disconnectAll(e engine, args networkIDArg) (any, error) {
	network, missing := existing(e.network, args.Network)
	members, err := e.members(network)
	for _, name := range keysOf(members) {
		err = errors.Join(err, e.disconnect(name, args.Network))
	}
	return members.Keys(), errors.Join(missing, err)
}

func connected(e engine, args struct {
	nameArg
	Verbose bool `arg:"verbose" help:"Return each one's addresses, by its name."`
}) (any, error) {
	network, err := existing(e.network, args.Name)
	found := value.NewDict()
	for _, id := range keysOf(network.GetDict("Containers")) {
		details := network.GetDict("Containers").GetDict(id).Clone()
		name, _ := details.Delete("Name")
		details.Set("Id", id)
		found.Set(name, details)
	}
	if args.Verbose {
		return found, err
	}
	return found.Keys(), err
}
