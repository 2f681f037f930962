package hosts

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/value"
)

type ipArg struct {
	IP string `arg:"ip,required" help:"The address."`
}

type pairArgs struct {
	ipArg
	Name string `arg:"alias,required" help:"The host name."`
}

func reading[A any](name, summary, example string, read func(*file, A) any) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary, Example: example}, func(call *module.Call, args A) (any, error) {
		f, err := load(call, nil)
		if err != nil {
			return nil, err
		}
		return read(f, args), nil
	})
}

const pairExample = "{ip: 192.0.2.5, alias: db}"

func editing(name, summary string, edit func(f *file, ip string, names []string)) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary, Example: pairExample}, func(call *module.Call, args pairArgs) (any, error) {
		names := strings.Fields(args.Name)
		f, err := load(call, []string{args.IP}, names...)
		if err != nil {
			return nil, err
		}
		edit(f, args.IP, names)
		return true, f.save()
	})
}

func forEach(edit func(f *file, ip, name string)) func(*file, string, []string) {
	return func(f *file, ip string, names []string) {
		for _, name := range names {
			edit(f, ip, name)
		}
	}
}

// Functions returns the hosts functions.
func Functions() []*module.Function {
	return []*module.Function{
		reading("hosts.list_hosts", "Return the names of every address in the hosts file.", "", list),
		reading("hosts.get_alias", "List an address's names.", "{ip: 127.0.0.1}", func(f *file, a ipArg) any { return f.find(a.IP).names }),
		reading("hosts.has_pair", "Tell whether an address has a name.", pairExample, func(f *file, a pairArgs) any { return f.has(a.IP, a.Name) }),
		reading("hosts.get_ip", "Return a name's first address, or empty text.", "{host: db}", address),
		editing("hosts.add_host", "Add a name to an address.", forEach((*file).add)),
		editing("hosts.rm_host", "Take a name from an address.", forEach((*file).remove)),
		editing("hosts.set_host", "Replace an address's names.", (*file).set),
	}
}

func list(f *file, _ module.NoArgs) any {
	all := value.NewDict()
	for _, e := range f.entries() {
		all.Set(e.ip, value.DictOf("aliases", e.names))
		if e.comment != "" {
			all.GetDict(e.ip).Set("comment", e.comment)
		}
	}
	return all
}

func address(f *file, args struct {
	Host string `arg:"host,required" help:"The host name."`
}) any {
	for _, e := range f.entries() {
		if slices.Contains(e.names, args.Host) {
			return e.ip
		}
	}
	return ""
}
