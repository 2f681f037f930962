package hosts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// States returns the host states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "host.present", Summary: "Give a name an address in the hosts file. Other lines stay as they were " +
				"written.",
			Example: "{name: db, ip: 192.0.2.5}",
		}, planPresent),
		state.Declare(decl.Doc{
			Name: "host.absent", Summary: "Take a name from an address in the hosts file.",
			Example: "{name: db, ip: 192.0.2.5}",
		}, planAbsent),
		state.Declare(decl.Doc{
			Name: "host.only", Summary: "Give an address these names and no others.",
			Example: "{name: 127.0.1.1, hostnames: [web1.example.com, web1]}",
		}, planOnly),
	}
}

type hostArgs struct {
	Name string   `arg:"name,required" help:"The host name."`
	IPs  []string `arg:"ip,required" help:"Its address, or a list of them."`
}

func (a hostArgs) subject() string { return fmt.Sprintf("%s (%s)", a.Name, strings.Join(a.IPs, ", ")) }

func planPresent(step *state.Step, args struct {
	hostArgs
	Comment string `arg:"comment" help:"A comment for the address's line."`
	Clean   bool   `arg:"clean" help:"Take the name from every other address."`
}) (state.Plan, error) {
	names := strings.Fields(args.Name)
	f, err := load(step.Call, args.IPs, names...)
	if err != nil {
		return state.Plan{}, err
	}
	changes, comment := value.NewDict(), oneLine(args.Comment)
	note := func(kind, ip, what string) {
		if !changes.Has(kind) {
			changes.Set(kind, value.NewDict())
		}
		changes.GetDict(kind).Set(ip, value.NewList(what))
	}
	for _, name := range names {
		for _, ip := range args.IPs {
			if !f.has(ip, name) {
				f.add(ip, name)
				note("added", ip, args.Name)
			}
			if comment != "" && f.find(ip).comment != comment {
				f.comment(ip, comment)
				note("comment_added", ip, comment)
			}
		}
		for _, other := range f.entries() {
			if stray := slices.Contains(other.names, name) && !slices.Contains(args.IPs, other.ip); stray && args.Clean {
				f.remove(other.ip, name)
				note("removed", other.ip, args.Name)
			} else if stray {
				step.Warn(
					fmt.Sprintf(
						"Host %s is also present for %s. Set 'clean' to remove it, or add that address to 'ip'.",
						name, other.ip))
			}
		}
	}
	if changes.Len() == 0 {
		return state.Plan{Comment: "Host " + args.subject() + " already present"}, nil
	}
	return state.Will("Host "+args.subject()+" would be added", "Added host "+args.subject(), changes, f.save), nil
}

func planAbsent(step *state.Step, args hostArgs) (state.Plan, error) {
	f, err := load(step.Call, nil)
	if err != nil || !slices.ContainsFunc(args.IPs, func(ip string) bool { return f.has(ip, args.Name) }) {
		return state.Plan{Comment: "Host " + args.subject() + " already absent"}, err
	}
	for _, ip := range args.IPs {
		f.remove(ip, args.Name)
	}
	return state.Will("Host "+args.subject()+" needs to be removed", "Removed host "+args.subject(),
		value.DictOf("host", args.Name), f.save), nil
}

func planOnly(step *state.Step, args struct {
	IP    string   `arg:"name,required" help:"The address."`
	Names []string `arg:"hostnames,required" help:"Its names, in order. With none, its lines are removed."`
}) (state.Plan, error) {
	names := strings.Fields(strings.Join(args.Names, " "))
	f, err := load(step.Call, []string{args.IP}, names...)
	if err != nil {
		return state.Plan{}, err
	}
	old, wanted := strings.Join(f.find(args.IP).names, " "), strings.Join(names, " ")
	if old == wanted {
		return state.Plan{Comment: fmt.Sprintf("IP address %s already set to %q", args.IP, wanted)}, nil
	}
	f.set(args.IP, names)
	change := fmt.Sprintf("%s from %q to %q", args.IP, old, wanted)
	return state.Will("Would change "+change, "successfully changed "+change,
		value.DictOf(args.IP, value.DictOf("old", old, "new", wanted)), f.save), nil
}
