// Package pkg covers the system's packages.
package pkg

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	debversion "github.com/knqyf263/go-deb-version"
	rpmversion "github.com/knqyf263/go-rpm-version"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/glob"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/value"
)

// Functions returns the pkg functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "pkg.version", Summary: "Return a package's installed version, or empty text. For several names or a glob, return a mapping."}, version),
		module.Declare(decl.Doc{Name: "pkg.version_cmp", Summary: "Return -1, 0 or 1 as one version is older than another, the same or newer.", Example: "{pkg1: '1.9', pkg2: '1.10'}"}, compare),
	}
}

// installed returns each package's versions, joined by commas.
func installed(ctx context.Context, family, arch string) (map[string]string, error) {
	var query []string
	switch family {
	case "Debian":
		query = []string{"dpkg-query", "--show", "--showformat", `${db:Status-Status} ${Package}:${Architecture} ${Version}\n`}
	case "RedHat", "Suse":
		query = []string{"rpm", "--query", "--all", "--queryformat", `installed %{NAME} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n`}
	default:
		return nil, fmt.Errorf("brine cannot list packages on the os_family '%s'", family)
	}
	listing, err := shell.Output(ctx, query...)
	versions := map[string]string{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[0] == "installed" {
			name := strings.TrimSuffix(strings.TrimSuffix(fields[1], ":all"), ":"+arch)
			versions[name] = strings.TrimPrefix(versions[name]+","+fields[2], ",")
		}
	}
	return versions, err
}

func version(call *module.Call, args struct {
	Names []any    `arg:"names,rest" help:"Packages, or globs."`
	_     struct{} `unknown:"warn" unsupported:"versions_as_list"`
}) (any, error) {
	versions, err := installed(call.Context, call.Grains().GetString("os_family"), call.Grains().GetString("osarch"))
	names, found := value.Strings(value.Tuple(args.Names)), map[string]string{}
	if len(names) == 1 && !glob.IsPattern(names[0]) {
		return versions[names[0]], err
	}
	for _, pattern := range names {
		if !glob.IsPattern(pattern) {
			found[pattern] = ""
		}
		for name, text := range versions {
			if glob.Match(pattern, name) {
				found[name] = text
			}
		}
	}
	return found, err
}

func compare(call *module.Call, args struct {
	First       string   `arg:"pkg1,required" alias:"ver1" help:"A version."`
	Second      string   `arg:"pkg2,required" alias:"ver2" help:"Another version."`
	IgnoreEpoch bool     `arg:"ignore_epoch" help:"Leave out what comes before a colon."`
	_           struct{} `unknown:"warn"`
}) (any, error) {
	first, second := args.First, args.Second
	if args.IgnoreEpoch {
		first, second = first[strings.Index(first, ":")+1:], second[strings.Index(second, ":")+1:]
	}
	switch family := call.Grains().GetString("os_family"); {
	case first == "" || second == "":
		// A package that is not installed has no version, which is older than any.
		return cmp.Compare(first, second), nil
	case family == "RedHat" || family == "Suse":
		if !strings.Contains(first, "-") || !strings.Contains(second, "-") {
			// A version with no release stands for all of its releases.
			first, _, _ = strings.Cut(first, "-")
			second, _, _ = strings.Cut(second, "-")
		}
		return rpmversion.NewVersion(first).Compare(rpmversion.NewVersion(second)), nil
	}
	one, firstErr := debversion.NewVersion(first)
	other, secondErr := debversion.NewVersion(second)
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return nil, fmt.Errorf("'%s' and '%s' cannot be compared: %w", first, second, err)
	}
	return cmp.Compare(one.Compare(other), 0), nil
}
