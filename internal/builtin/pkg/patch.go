package pkg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// A patch is an advisory about packages that the host has.
type patch struct {
	pending  bool
	packages []string
}

// parsePatches reads rows of an id, a kind and a package, after an "i" if that package is installed.
func parsePatches(listing string) map[string]patch {
	patches := map[string]patch{}
	for line := range strings.Lines(listing) {
		rest, installed := strings.CutPrefix(line, "i ")
		if fields := strings.Fields(rest); len(fields) == 3 && (installed || line[0] == ' ') {
			known := patches[fields[0]]
			patches[fields[0]] = patch{known.pending || !installed, append(known.packages, fields[2])}
		}
	}
	return patches
}

func (s *system) patches(refresh bool, o options) (map[string]patch, error) {
	m, err := only[dnf](s, "an advisory patch")
	if err == nil {
		err = s.freshen(&refresh, o)
	}
	if err != nil {
		return nil, err
	}
	listing, err := m.do(s.call.Context, o, "updateinfo", "list", "all")
	return parsePatches(listing), err
}

type patchListArgs struct {
	Refresh bool `arg:"refresh" help:"Refresh the repositories' lists first."`
	repoOptions
	_ struct{} `unknown:"warn" unsupported:"root"`
}

func listPatches(withPending bool) func(*system, patchListArgs) (any, error) {
	return func(sys *system, args patchListArgs) (any, error) {
		patches, err := sys.patches(args.Refresh, options{repoOptions: args.repoOptions})
		listed := value.NewDict()
		for _, id := range sortedKeys(patches) {
			if p := patches[id]; withPending || !p.pending {
				listed.Set(id, value.DictOf("installed", !p.pending, "summary", p.packages))
			}
		}
		return listed, err
	}
}

func patchFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(doc("pkg.list_patches", "Describe the advisories that dnf has for the installed packages.", ""),
			function(listPatches(true))),
		module.Declare(doc("pkg.list_installed_patches", "Describe the advisories whose packages are installed.", ""),
			function(listPatches(false))),
	}
}

type patchArgs struct {
	Name         string   `arg:"name,required" help:"The advisory's id."`
	IDs          []string `arg:"advisory_ids" help:"Several ids, in place of name."`
	DownloadOnly bool     `arg:"downloadonly" help:"Put the packages in dnf's cache, and install nothing."`
	Refresh      bool     `arg:"refresh,keyword" help:"Refresh the repositories' lists first."`
	options
	_ struct{} `unknown:"warn" unsupported:"root" ignored:"saltenv"`
}

func patchStates() []*state.Function {
	const example = "{name: 'RHSA-2024:0001'}"
	return []*state.Function{
		state.Declare(doc("pkg.patch_installed", "Upgrade the packages that dnf's advisories name.", example),
			planner(patchInstalled)),
		state.Declare(doc("pkg.patch_downloaded", "Put the packages that advisories name in dnf's cache.", example),
			planner(func(sys *system, args patchArgs) (state.Plan, error) {
				args.DownloadOnly = true
				return patchInstalled(sys, args)
			})),
	}
}

func patchInstalled(sys *system, args patchArgs) (state.Plan, error) {
	if args.IDs == nil {
		args.IDs = []string{args.Name}
	}
	patches, err := sys.patches(args.Refresh, args.options)
	if err != nil {
		return state.Plan{}, err
	}
	if i := slices.IndexFunc(args.IDs, func(id string) bool { return patches[id].packages == nil }); i >= 0 {
		return state.Plan{}, fmt.Errorf(`Advisory id "%s" not found`, args.IDs[i]) //nolint:staticcheck // Salt's words
	}
	ids := slices.DeleteFunc(args.IDs, func(id string) bool { return !patches[id].pending })
	if len(ids) == 0 {
		return state.Plan{Comment: "All specified advisory patches are already installed"}, nil
	}
	upgrade, named := upgradeArgs{
		options: args.options, DownloadOnly: args.DownloadOnly, Flags: value.DictOf("advisory", ids),
	}, strings.Join(ids, ", ")
	pending, err := upgrade.pending(sys, false)
	switch {
	case err != nil:
		return state.Plan{}, err
	case len(pending) == 0 && args.DownloadOnly:
		return state.Plan{Comment: "Advisory patch is not needed or related packages are already downloaded"}, nil
	case len(pending) == 0:
		return state.Plan{}, fmt.Errorf(
			"dnf offers no upgrade for %s: its packages may be held, excluded or in conflict", named)
	}
	return upgrade.plan(sys, pending, "The following advisory patches would be installed: "+named,
		"Advisory patches installed: "+named)
}
