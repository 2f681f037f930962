package pkg

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

func showRecords(sys *system, args struct {
	Names   []any    `arg:"names,rest" help:"Packages, or globs."`
	Filter  []string `arg:"filter,keyword" help:"Only these fields, in any case."`
	Refresh bool     `arg:"refresh,keyword" help:"Refresh the repositories' lists first."`
}) (any, error) {
	m, familyErr := only[apt](sys, "pkg.show")
	globs, err := packageNames{Names: args.Names}.globs(sys)
	if err = cmp.Or(familyErr, err); err == nil {
		err = sys.freshen(&args.Refresh, options{})
	}
	if err != nil || len(globs) == 0 {
		return value.NewDict(), err
	}
	listing, err := m.output(sys.call.Context, append([]string{"apt-cache", "show", "--"}, globs...)...)
	if err != nil && !strings.Contains(err.Error(), "No packages found") {
		return nil, err
	}
	return parseShown(listing, splitNames(strings.ToLower(strings.Join(args.Filter, ",")))), nil
}

// parseShown gives each field's first line, by package and version.
func parseShown(listing string, wanted []string) *value.Dict {
	found := value.NewDict()
	for record := range strings.SplitSeq(listing, "\n\n") {
		fields, name, version := value.NewDict(), "", ""
		for line := range strings.Lines(record) {
			key, text, isField := strings.Cut(line, ":")
			switch text = strings.TrimSpace(text); {
			case key == "Package":
				name = text
			case key == "Version":
				version = text
			case isField && line[0] != ' ' && (len(wanted) == 0 || slices.Contains(wanted, strings.ToLower(key))):
				fields.Set(key, text)
			}
		}
		if name == "" || version == "" {
			continue
		}
		if !found.Has(name) {
			found.Set(name, value.NewDict())
		}
		versions := found.GetDict(name)
		merged := versions.GetDict(version).Clone()
		merged.Update(fields)
		versions.Set(version, merged)
	}
	return found
}

func parseArch(sys *system, args struct {
	Name string `arg:"name,required" help:"The package, with or without an architecture."`
}) (any, error) {
	name, arch := sys.splitArch(args.Name)
	return value.DictOf("name", name, "arch", value.OrNone(arch)), nil
}

func (apt) splitArch(name string) (string, string) {
	name, arch, _ := strings.Cut(name, ":")
	return name, arch
}

func (dnf) splitArch(name string) (string, string) {
	const known = "noarch x86_64 amd64 athlon geode ia32e i386 i486 i586 i686 ia64 aarch64 armv5tel armv5tejl " +
		"armv6l armv7l armv7hl ppc ppc64 ppc64le ppc64iseries ppc64pseries riscv64 s390 s390x"
	if at := strings.LastIndex(name, "."); at > 0 && slices.Contains(strings.Fields(known), name[at+1:]) {
		return name[:at], name[at+1:]
	}
	return name, ""
}
