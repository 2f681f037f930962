package docker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// members returns the settings of a network's running containers, by their names.
func (e engine) members(network *value.Dict) (*value.Dict, error) {
	found := value.NewDict()
	for _, id := range keysOf(network.GetDict("Containers")) {
		container, err := e.container(id)
		if err != nil {
			return nil, err
		}
		if container != nil {
			found.Set(nameOf(container), nonEmpty(chosen(container, joined(container).GetDict(network.Get("Name")))))
		}
	}
	return found, nil
}

func note(changes *value.Dict, key string, item any) {
	changes.Set(key, value.NewList(append(value.Listify(changes.Get(key)), item)...))
}

func (e engine) removeNetwork(name string, members, changes *value.Dict) error {
	for _, member := range keysOf(members) {
		if err := e.disconnect(member, name); err != nil {
			return err
		}
		note(changes, "disconnected", member)
	}
	return e.delete(networkPath(name))
}

// networkSpec is what a network is created with.
type networkSpec struct {
	Name       string `arg:"name,required" help:"The network's name."`
	Driver     string `arg:"driver,keyword" help:"Its driver."`
	Options    pairs  `arg:"options,keyword" alias:"driver_opts,driver_opt" help:"The driver's options."`
	Labels     labels `arg:"labels,keyword" help:"Labels."`
	Internal   bool   `arg:"internal,keyword" help:"Keep it from the outside."`
	IPv6       bool   `arg:"enable_ipv6,keyword" alias:"ipv6" help:"Enable IPv6."`
	Attachable bool   `arg:"attachable,keyword" help:"Let containers join a swarm's network."`
	Scope      string `arg:"scope,keyword" help:"local, global or swarm."`
	Ingress    bool   `arg:"ingress,keyword" help:"Make it a swarm's routing mesh."`
	Unique     bool   `arg:"check_duplicate,keyword" default:"true" help:"Have a daemon before version 25 refuse a name that is taken."`
	ipamArgs
	spellingArgs
	_ struct{} `ignored:"client_timeout"`
}

func (s networkSpec) body() (*value.Dict, error) {
	ipam, err := s.ipam()
	return nonEmpty(value.DictOf("Name", s.Name, "Driver", s.Driver, "Options", s.Options, "Labels", s.Labels,
		"Internal", s.Internal,
		"EnableIPv6", s.IPv6, "Attachable", s.Attachable, "Scope", s.Scope, "Ingress", s.Ingress, "IPAM", ipam,
		"CheckDuplicate", s.Unique)), err
}

// networkFields returns the fields by which a network could be created again.
func networkFields() []string {
	return []string{"Driver", "Scope", "Options", "Labels", "Internal", "EnableIPv6", "Attachable", "Ingress", "IPAM"}
}

// networkChoices lists what a network has in place of the daemon's defaults, each after the name of its field.
func networkChoices(wanted *value.Dict) (choices []string) {
	usual := map[string]string{"Driver": "bridge", "Scope": "local"}
	if wanted.GetString("Driver") == "overlay" {
		usual["Scope"] = "swarm"
	}
	for field, stock := range usual {
		if given := cmp.Or(wanted.GetString(field), stock); given != stock {
			choices = append(choices, field+" "+given)
		}
	}
	for _, name := range keysOf(wanted.GetDict("Options")) {
		choices = append(choices, "Options "+name)
	}
	for _, address := range chosenAddresses(wanted.GetDict("IPAM")) {
		choices = append(choices, "IPAM "+address)
	}
	slices.Sort(choices)
	return choices
}

// networkDifferences leaves what is not declared to the daemon, which has its own, unless it is a dropped choice.
func networkDifferences(current, wanted *value.Dict, dropped []string) *value.Dict {
	changes, held := value.NewDict(), networkChoices(current)
	for _, key := range networkFields() {
		have, want := current.Get(key), wanted.Get(key)
		same := value.Equal(have, want) || !value.Truth(have) && !value.Truth(want)
		switch key {
		case "Driver", "Scope":
			same = same || want == nil
		case "Options":
			same = !slices.ContainsFunc(keysOf(wanted.GetDict(key)), func(name string) bool {
				return current.GetDict(key).Get(name) != wanted.GetDict(key).Get(name)
			})
		case "IPAM":
			same = sameIPAM(current.GetDict(key), wanted.GetDict(key))
		}
		lifted := slices.ContainsFunc(dropped, func(choice string) bool {
			return strings.HasPrefix(choice, key+" ") && slices.Contains(held, choice)
		})
		if (!same || lifted) && current != nil {
			changes.Set(key, oldAndNew(have, want))
		}
	}
	return changes
}

type networkArgs struct {
	networkSpec
	Containers words `arg:"containers" help:"Containers to connect. When it is replaced, only these are connected again. Stopped ones count too."`
	Reconnect  bool  `arg:"reconnect" default:"true" help:"Without containers, connect its members again when it is replaced."`
}

// networking makes one network match its declaration.
type networking struct {
	engine
	name string
	// current is nil if there is no such network. members and joining have settings by the names of containers.
	current, wanted, differences, members, joining *value.Dict
}

func planNetwork(step *state.Step, args networkArgs) (_ state.Plan, err error) {
	n, subject := networking{engine: engineOf(step.Call), name: args.Name}, "Network '"+args.Name+"'"
	if n.wanted, err = args.body(); err != nil {
		return state.Plan{}, err
	}
	if n.current, err = n.network(args.Name); err != nil {
		return state.Plan{}, err
	}
	if n.members, err = n.engine.members(n.current); err != nil {
		return state.Plan{}, err
	}
	memo, choices := step.Memo("docker_network", args.Name), networkChoices(n.wanted)
	n.differences = networkDifferences(n.current, n.wanted, memo.Dropped(choices))
	if n.joining, err = n.newcomers(step, args); err != nil {
		return state.Plan{}, err
	} else if !n.isDue() && n.joining.Len() == 0 {
		memo.Keep(choices)
		return state.Plan{Comment: subject + " already exists, and is configured as specified"}, nil
	}
	return state.Plan{Comment: subject + " would be set up as specified",
		Changes: nonEmpty(value.DictOf(args.Name, n.differences)), Apply: func() (state.Outcome, error) {
			changes := value.NewDict()
			if n.isDue() {
				if err := n.build(changes); err != nil {
					return state.Outcome{Changes: changes}, err
				}
			}
			memo.Keep(choices)
			if err := n.join(n.joining, changes); err != nil {
				return state.Outcome{Changes: changes}, err
			}
			return state.Outcome{Comment: subject + " was set up as specified", Changes: changes}, nil
		}}, nil
}

func (n networking) isDue() bool { return n.current == nil || n.differences.Len() > 0 }

func (n networking) newcomers(step *state.Step, args networkArgs) (*value.Dict, error) {
	if args.Containers == nil && n.isDue() && args.Reconnect {
		return n.members, nil
	}
	joining := value.NewDict()
	for _, name := range args.Containers {
		container, err := n.container(name)
		if err != nil {
			return nil, err
		}
		if current := joined(container).GetDict(n.name); container == nil {
			step.Warn(fmt.Sprintf("Container '%s' does not exist, and is not connected", name))
		} else if n.isDue() || current == nil {
			joining.Set(nameOf(container), nonEmpty(chosen(container, current)))
		}
	}
	return joining, nil
}

func (n networking) join(containers, changes *value.Dict) (failures error) {
	for _, name := range keysOf(containers) {
		settings := containers.GetDict(name).Clone()
		err := n.connect(name, endpoint{n.name, settings})
		// A fixed address may lie outside the new subnet.
		if _, fixed := settings.Delete("IPAMConfig"); err != nil && fixed {
			err = n.connect(name, endpoint{n.name, settings})
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot connect %s: %w", name, err))
		} else if n.members.Has(name) {
			note(changes, "reconnected", name)
		} else {
			note(changes, "connected", name)
		}
	}
	return failures
}

func (n networking) build(changes *value.Dict) error {
	if n.current == nil {
		err := n.post("/networks/create", n.wanted)
		changes.Update(nonEmpty(value.DictOf("created", err == nil)))
		return err
	}
	gone := value.NewDict()
	if err := n.removeNetwork(n.name, n.members, gone); err != nil {
		return errors.Join(err, n.restore(false, value.Strings(gone.Get("disconnected"))))
	}
	if err := n.post("/networks/create", n.wanted); err != nil {
		return errors.Join(err, n.restore(true, keysOf(n.members)))
	}
	changes.Update(value.DictOf(n.name, n.differences, "recreated", true))
	for _, name := range keysOf(n.members) {
		if !n.joining.Has(name) {
			note(changes, "disconnected", name)
		}
	}
	return nil
}

// restore undoes a replacement that failed, so that a mistake in a declaration does not cut containers off.
func (n networking) restore(removed bool, disconnected []string) (err error) {
	n.engine = n.forCleanup()
	if removed {
		old := value.DictOf("Name", n.name)
		for _, key := range networkFields() {
			old.Set(key, n.current.Get(key))
		}
		err = n.post("/networks/create", nonEmpty(old))
	}
	former := value.NewDict()
	for _, name := range disconnected {
		former.Set(name, n.members.Get(name))
	}
	if err = cmp.Or(err, n.join(former, value.NewDict())); err != nil {
		return fmt.Errorf("the old network could not be put back: %w", err)
	}
	return nil
}

func planNetworkAbsent(step *state.Step, args nameArg) (state.Plan, error) {
	e, subject := engineOf(step.Call), "Network '"+args.Name+"'"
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
