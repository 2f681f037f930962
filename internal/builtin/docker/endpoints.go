package docker

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

type endpointArgs struct {
	Aliases   words      `arg:"aliases,keyword" help:"Other names on the network."`
	Links     colonPairs `arg:"links,keyword" help:"Names for other containers, as name:alias."`
	IPv4      string     `arg:"ipv4_address,keyword" help:"A fixed IPv4 address."`
	IPv6      string     `arg:"ipv6_address,keyword" help:"A fixed IPv6 address."`
	LinkLocal words      `arg:"link_local_ips,keyword" help:"Link-local addresses."`
	Options   pairs      `arg:"driver_opt,keyword" help:"Options for the network's driver."`
}

func (a endpointArgs) config() *value.Dict {
	addresses := nonEmpty(value.DictOf("IPv4Address", a.IPv4, "IPv6Address", canonical(a.IPv6),
		"LinkLocalIPs", a.LinkLocal))
	return nonEmpty(value.DictOf("Aliases", a.Aliases, "Links", a.Links, "IPAMConfig", addresses, "DriverOpts", a.Options))
}

// canonical spells an address or a subnet as the daemon does.
func canonical(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	if subnet, err := netip.ParsePrefix(text); err == nil {
		return subnet.Masked().String()
	}
	return text
}

// endpoint is a container's place on one network, with its settings in the API's terms.
type endpoint struct {
	network string
	config  *value.Dict
}

type endpoints []endpoint

// UnmarshalValue implements decl.Unmarshaler. An item is a name, or a mapping from a name to its options.
func (all *endpoints) UnmarshalValue(v any) error {
	*all = endpoints{}
	for _, item := range items(v) {
		networks, ok := item.(*value.Dict)
		if !ok {
			networks = value.DictOf(item, nil)
		}
		for name, listed := range networks.All() {
			options, err := merged(listed)
			if err != nil {
				return fmt.Errorf("has options for %s, which %w", value.Str(name), err)
			}
			args, _, err := decl.Bind[endpointArgs](nil, options)
			if err != nil {
				return err
			}
			*all = append(*all, endpoint{value.Str(name), args.config()})
		}
	}
	return nil
}

// on returns the settings for one network, or nil.
func (all endpoints) on(network string) *value.Dict {
	for _, each := range all {
		if each.network == network {
			return each.config
		}
	}
	return nil
}

// wiring is the networks that a container is to be on.
type wiring struct {
	endpoints
	// exclusive says that it is to be on no others. Without it, docker_network.present may add some.
	exclusive bool
}

func joined(container *value.Dict) *value.Dict {
	return container.GetDict("NetworkSettings").GetDict("Networks")
}

func (w wiring) differences(container *value.Dict) *value.Dict {
	changes := value.NewDict()
	for _, name := range keysOf(joined(container)) {
		if w.exclusive && w.on(name) == nil && name != "none" && name != "host" {
			changes.Set(name, oldAndNew("connected", "not connected"))
		}
	}
	for _, each := range w.endpoints {
		current := joined(container).GetDict(each.network)
		if current == nil {
			changes.Set(each.network, oldAndNew("not connected", "connected"))
		} else if compare(chosen(container, each.config), chosen(container, current)).Len() > 0 {
			changes.Set(each.network, oldAndNew(nonEmpty(chosen(container, current)), each.config))
		}
	}
	return changes
}

// chosen returns the part of an endpoint's settings that a user can choose. Older daemons add aliases of their own.
func chosen(container, config *value.Dict) *value.Dict {
	aliases := slices.DeleteFunc(value.Strings(config.Get("Aliases")), func(alias string) bool {
		return alias == short(container.GetString("Id")) || alias == container.GetDict("Config").GetString("Hostname")
	})
	return value.DictOf("Aliases", aliases, "Links", config.Get("Links"),
		"IPAMConfig", nonEmpty(config.GetDict("IPAMConfig")), "DriverOpts", config.Get("DriverOpts"))
}

func (e engine) connect(container string, to endpoint) error {
	return e.post(networkPath(to.network)+"/connect", value.DictOf("Container", container, "EndpointConfig", to.config))
}

func (e engine) disconnect(container, network string) error {
	return e.post(networkPath(network)+"/disconnect", value.DictOf("Container", container))
}

// rewire joins new networks before it leaves old ones, so that a refusal does not cut the container off.
func (e engine) rewire(container *value.Dict, wanted wiring) error {
	id, due := container.GetString("Id"), wanted.differences(container)
	for _, each := range wanted.endpoints {
		if due.Has(each.network) {
			if err := e.rejoin(container, each); err != nil {
				return err
			}
		}
	}
	for _, network := range keysOf(due) {
		if wanted.on(network) == nil {
			if err := e.disconnect(id, network); err != nil {
				return err
			}
		}
	}
	return nil
}

// rejoin puts the old settings back if the new ones are refused.
func (e engine) rejoin(container *value.Dict, to endpoint) error {
	id, old := container.GetString("Id"), joined(container).GetDict(to.network)
	if old == nil {
		return e.connect(id, to)
	}
	if err := e.disconnect(id, to.network); err != nil {
		return err
	}
	err := e.connect(id, to)
	if err != nil {
		return errors.Join(err, e.forCleanup().connect(id, endpoint{to.network, nonEmpty(chosen(container, old))}))
	}
	return nil
}
