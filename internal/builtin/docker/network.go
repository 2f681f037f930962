package docker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

// endpoint is a container's place on one network, with its settings in the API's terms.
type endpoint struct {
	network string
	config  *value.Dict
}

type endpoints []endpoint

// UnmarshalValue implements decl.Unmarshaler. An item is a name, or a mapping from a name to its options.
func (all *endpoints) UnmarshalValue(v any) error {
	for _, item := range value.Listify(v) {
		networks, ok := item.(*value.Dict)
		if !ok {
			networks = value.DictOf(item, nil)
		}
		for name, listed := range networks.All() {
			options := value.NewDict()
			for _, option := range value.Listify(listed) {
				mapping, ok := option.(*value.Dict)
				if !ok {
					return errors.New("must give each network's options as mappings")
				}
				options.Update(mapping)
			}
			o, _, err := decl.Bind[struct {
				Aliases words  `arg:"aliases" help:"Other names on the network."`
				IPv4    string `arg:"ipv4_address" help:"A fixed address."`
				IPv6    string `arg:"ipv6_address" help:"A fixed address."`
			}](nil, options)
			if err != nil {
				return err
			}
			addresses := given(value.DictOf("IPv4Address", o.IPv4, "IPv6Address", o.IPv6))
			*all = append(*all, endpoint{value.Str(name), given(value.DictOf("Aliases", []string(o.Aliases), "IPAMConfig", addresses))})
		}
	}
	return nil
}

func joined(container *value.Dict) *value.Dict {
	return container.GetDict("NetworkSettings").GetDict("Networks")
}

// differences is empty if no networks are declared: docker_network.present may manage them instead.
func (all endpoints) differences(container *value.Dict) *value.Dict {
	changes := value.NewDict()
	for name := range joined(container).All() {
		if len(all) > 0 && !slices.ContainsFunc(all, func(each endpoint) bool { return each.network == name }) {
			changes.Set(name, oldAndNew("connected", "not connected"))
		}
	}
	for _, each := range all {
		if current := joined(container).GetDict(each.network); current == nil {
			changes.Set(each.network, oldAndNew("not connected", "connected"))
		} else if !covers(current, each.config) {
			changes.Set(each.network, oldAndNew(chosen(current), each.config))
		}
	}
	return changes
}

// chosen returns the part of an endpoint's settings that a user can choose.
func chosen(config *value.Dict) *value.Dict {
	return given(value.DictOf("Aliases", config.Get("Aliases"), "IPAMConfig", config.Get("IPAMConfig")))
}

func (e engine) connect(container string, to endpoint) error {
	return e.post(networkPath(to.network)+"/connect", value.DictOf("Container", container, "EndpointConfig", to.config))
}

func (e engine) disconnect(container, network string) error {
	return e.post(networkPath(network)+"/disconnect", value.DictOf("Container", container))
}

// members returns the settings of a network's running containers, by their names.
func (e engine) members(network *value.Dict) (*value.Dict, error) {
	found := value.NewDict()
	for id := range network.GetDict("Containers").All() {
		container, err := e.container(value.Str(id))
		if err != nil {
			return nil, err
		}
		if container != nil {
			found.Set(network.GetDict("Containers").GetDict(id).Get("Name"), chosen(joined(container).GetDict(network.Get("Name"))))
		}
	}
	return found, nil
}

func note(changes *value.Dict, key string, item any) {
	changes.Set(key, value.NewList(append(value.Listify(changes.Get(key)), item)...))
}

func (e engine) removeNetwork(name string, members, changes *value.Dict) error {
	for member := range members.All() {
		if err := e.disconnect(value.Str(member), name); err != nil {
			return err
		}
		note(changes, "disconnected", member)
	}
	return e.delete(networkPath(name))
}

type poolArgs struct {
	Subnet  string `arg:"subnet" help:"The subnet."`
	IPRange string `arg:"iprange" alias:"ip_range" help:"The part of it to hand out."`
	Gateway string `arg:"gateway" help:"Its gateway."`
}

type networkArgs struct {
	Name       string `arg:"name,required" help:"The network's name."`
	Containers words  `arg:"containers" help:"The containers to be connected, and no others."`
	Reconnect  bool   `arg:"reconnect" default:"true" help:"Without containers, connect its members again when it is replaced."`
	Driver     string `arg:"driver" help:"Its driver."`
	Options    pairs  `arg:"driver_opts" alias:"options" help:"The driver's options."`
	Labels     pairs  `arg:"labels" help:"Labels."`
	Internal   bool   `arg:"internal" help:"Keep it from the outside."`
	IPv6       bool   `arg:"enable_ipv6" alias:"ipv6" help:"Enable IPv6."`
	Attachable bool   `arg:"attachable" help:"Let containers join a swarm's network."`
	poolArgs
	Pools []poolArgs `arg:"ipam_pools" help:"Several subnets, each with any iprange and gateway."`
	_     struct{}   `ignored:"check_duplicate,ignore_collisions,validate_ip_addrs" unsupported:"skip_translate,ipam,ipam_driver,ipam_opts,aux_addresses,scope,ingress"`
}

func (a networkArgs) body() *value.Dict {
	pools := value.NewList()
	for _, pool := range append(a.Pools, a.poolArgs) {
		if pool != (poolArgs{}) {
			pools.Append(given(value.DictOf("Subnet", pool.Subnet, "IPRange", pool.IPRange, "Gateway", pool.Gateway)))
		}
	}
	return value.DictOf("Name", a.Name, "Driver", a.Driver, "Options", map[string]string(a.Options), "Labels", map[string]string(a.Labels),
		"Internal", a.Internal, "EnableIPv6", a.IPv6, "Attachable", a.Attachable, "IPAM", given(value.DictOf("Config", pools)))
}

func (a networkArgs) differences(current *value.Dict) *value.Dict {
	changes := value.NewDict()
	for key, want := range a.body().All() {
		if have := current.Get(key); current != nil && (!covers(have, want) || want == false && have == true) {
			changes.Set(key, oldAndNew(have, want))
		}
	}
	return changes
}

func planNetwork(step *state.Step, args networkArgs) (state.Plan, error) {
	e, subject := engine{step.Call}, "Network '"+args.Name+"'"
	current, err := e.network(args.Name)
	members, membersErr := e.members(current)
	if err = cmp.Or(err, membersErr); err != nil {
		return state.Plan{}, err
	}
	differences := args.differences(current)
	build := current == nil || differences.Len() > 0
	join, leave, err := args.rewiring(e, members, build)
	if err != nil || !build && join.Len()+leave.Len() == 0 {
		return state.Plan{Comment: subject + " already exists, and is configured as specified"}, err
	}
	return state.Plan{Comment: subject + " would be set up as specified", Changes: given(value.DictOf(args.Name, differences)), Apply: func() (state.Outcome, error) {
		outcome := state.Outcome{Changes: value.NewDict()}
		if build {
			if err := args.build(e, current, members, outcome.Changes); err != nil {
				return outcome, err
			}
		}
		var failures error
		for name := range leave.All() {
			if !build {
				failures = errors.Join(failures, e.disconnect(value.Str(name), args.Name))
			}
			note(outcome.Changes, "disconnected", name)
		}
		for name := range join.All() {
			if err := e.connect(value.Str(name), endpoint{args.Name, join.GetDict(name)}); err != nil {
				failures = errors.Join(failures, err)
			} else {
				note(outcome.Changes, map[bool]string{true: "reconnected", false: "connected"}[members.Has(name)], name)
			}
		}
		if failures == nil {
			outcome.Comment = subject + " was set up as specified"
		}
		return outcome, failures
	}}, nil
}

// rewiring returns the containers to connect, with their settings, and those that do not belong.
func (a networkArgs) rewiring(e engine, members *value.Dict, rebuilt bool) (join, leave *value.Dict, err error) {
	switch {
	case a.Containers == nil && rebuilt && a.Reconnect:
		return members, nil, nil
	case a.Containers == nil && rebuilt:
		return nil, members, nil
	case a.Containers == nil:
		return nil, nil, nil
	}
	join, leave = value.NewDict(), members.Clone()
	for _, name := range a.Containers {
		container, err := e.container(name)
		if container == nil {
			return nil, nil, cmp.Or(err, state.NotYet(fmt.Errorf("container '%s' does not exist", name)))
		}
		leave.Delete(container.GetString("Name")[1:])
		if current := joined(container).GetDict(a.Name); rebuilt || current == nil {
			join.Set(name, chosen(current))
		}
	}
	return join, leave, nil
}

func (a networkArgs) build(e engine, current, members, changes *value.Dict) error {
	action := "created"
	if current != nil {
		if err := e.removeNetwork(a.Name, members, changes); err != nil {
			return err
		}
		action = "recreated"
		changes.Set("removed", true)
	}
	if err := e.post("/networks/create", given(a.body())); err != nil {
		return err
	}
	changes.Clear()
	changes.Update(given(value.DictOf(a.Name, a.differences(current), action, true)))
	return nil
}

func planNetworkAbsent(step *state.Step, args nameArg) (state.Plan, error) {
	e, subject := engine{step.Call}, "Network '"+args.Name+"'"
	current, err := e.network(args.Name)
	if current == nil {
		return state.Plan{Comment: subject + " already absent"}, err
	}
	members, err := e.members(current)
	return state.Plan{Comment: subject + " will be removed", Apply: func() (state.Outcome, error) {
		changes := value.NewDict()
		if err := e.removeNetwork(args.Name, members, changes); err != nil {
			return state.Outcome{Changes: changes}, err
		}
		changes.Set("removed", true)
		return state.Outcome{Comment: subject + " was removed", Changes: changes}, nil
	}}, err
}
