package hosts

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type ipArg struct {
	IP string `arg:"ip,required" help:"The address."`
}

type pairArgs struct {
	ipArg
	Names []string `arg:"alias,required" help:"The host name, or several."`
}

func (a pairArgs) names() []string { return strings.Fields(strings.Join(a.Names, " ")) }

func reading[A any](name, summary, example string, read func(*file, A) any) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary, Example: example},
		func(call *module.Call, args A) (any, error) {
			f, err := load(call, nil)
			if err != nil {
				return nil, err
			}
			return read(f, args), nil
		})
}

const pairExample = "{ip: 192.0.2.5, alias: db}"

func editing(name, summary string, edit func(f *file, ip, name string)) *module.Function {
	return module.Declare(decl.Doc{Name: name, Summary: summary, Example: pairExample},
		func(call *module.Call, args pairArgs) (any, error) {
			f, err := load(call, []string{args.IP}, args.names()...)
			if err != nil {
				return nil, err
			}
			for _, name := range args.names() {
				edit(f, args.IP, name)
			}
			return true, f.save()
		})
}

// Functions returns the hosts functions.
func Functions() []*module.Function {
	return []*module.Function{
		reading("hosts.list_hosts", "Return the names of every address in the hosts file.", "", list),
		reading("hosts.get_alias", "List an address's names.", "{ip: 127.0.0.1}", func(f *file, a ipArg) any {
			return f.find(a.IP).names
		}),
		reading("hosts.has_pair", "Tell whether an address has a name, or all of a list.", pairExample, hasPair),
		reading("hosts.get_ip", "Return a name's first address, or empty text.", "{host: db}", address),
		editing("hosts.add_host", "Add a name to an address.", (*file).add),
		editing("hosts.rm_host", "Take a name from an address.", (*file).remove),
		module.Declare(decl.Doc{
			Name: "hosts.set_host", Summary: "Replace an address's names.", Example: pairExample,
		}, setHost),
		module.Declare(decl.Doc{
			Name:    "hosts.set_comment",
			Summary: "Set the comment of an address's line, or return False if it has no line.",
			Example: "{ip: 192.0.2.5, comment: primary}",
		}, setComment),
	}
}

func hasPair(f *file, args pairArgs) any {
	return len(args.names()) > 0 &&
		!slices.ContainsFunc(args.names(), func(name string) bool { return !f.has(args.IP, name) })
}

func setHost(call *module.Call, args struct {
	pairArgs
	Comment string `arg:"comment" help:"A comment for its line."`
}) (any, error) {
	f, err := load(call, []string{args.IP}, args.names()...)
	if err != nil {
		return nil, err
	}
	f.set(args.IP, args.names())
	if args.Comment != "" {
		f.comment(args.IP, args.Comment)
	}
	return true, f.save()
}

func setComment(call *module.Call, args struct {
	ipArg
	Comment string `arg:"comment,required" help:"The comment."`
}) (any, error) {
	f, err := load(call, nil)
	if err != nil || f.find(args.IP).ip == "" {
		return false, err
	}
	f.comment(args.IP, args.Comment)
	return true, f.save()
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
