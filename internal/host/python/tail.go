package python

import (
	"io"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/lang/module"
)

// The long tail is the code of installed extensions, and then of Salt's own package. It answers for the names that
// neither brine nor the tree has.

// daemonFiles are those of Salt's own files that work on its daemons, their keys and their caches, or that start
// commands past brine's guards. Here they would act on nothing and report success, so they are never loaded.
var daemonFiles = map[string]string{
	kindBeacons: "salt_proxy",
	kindEngines: "reactor thorium",
	kindModules: "beacons cmdmod config cp event key match mine minion pillar publish ret saltcheck saltutil " +
		"salt_proxy schedule state sysmod",
	kindPillar:    "extra_minion_data_in_pillar git_pillar virtkey",
	kindRenderers: "pydsl",
	kindReturners: "local_cache",
	kindRunners: "auth cache doc event fileserver git_pillar jobs manage mine pillar queue reactor saltutil ssh " +
		"state thin winrepo",
	kindStates: "beacon salt_proxy saltmod saltutil schedule",
}

// tailFiles lists the long tail's files of a kind, the strongest first.
func (b *Bridge) tailFiles(call *module.Call, kind string) []*file {
	installed := b.surveyOf(call)
	if len(installed.packages) == 0 {
		return nil
	}
	code := b.libraryOf(call)
	code.mu.Lock()
	defer code.mu.Unlock()
	if code.tail == nil {
		code.tail = &library{files: map[string][]*file{}}
	}
	if _, listed := code.tail.files[kind]; !listed {
		code.tail.files[kind] = nil
		for _, each := range installed.packages {
			left := b.places.disabled[kind]
			if each.name == saltPackage {
				left = slices.Concat(left, strings.Fields(daemonFiles[kind]))
			}
			for _, folder := range each.folders[kind] {
				for _, path := range stampFolder(io.Discard, folder, 1) {
					if !slices.Contains(left, stemOf(path)) {
						code.tail.add(kind, path, &each)
					}
				}
			}
		}
	}
	return code.tail.files[kind]
}

// tailCandidates returns the long tail's files that may define a function, without running any. Those that have
// loaded come first, so that the many files that decline to be pkg are not imported for each call.
func (b *Bridge) tailCandidates(call *module.Call, kind, name string) []*file {
	owner, function, _ := strings.Cut(name, ".")
	var loaded, others []*file
	for _, f := range b.tailFiles(call, kind) {
		switch {
		case !slices.Contains(f.names(), owner):
		case f.described() != nil:
			loaded = append(loaded, f)
		case f.outline().defines(function) || f.outline().makesFunctions():
			others = append(others, f)
		}
	}
	return append(loaded, others...)
}

// tailNames lists the functions of the long tail that load on this host, in the modules that the call asks about.
func (b *Bridge) tailNames(call *module.Call, kind string) (names []string) {
	wanted, call := module.TakeNarrowing(call)
	if wanted.IsEmpty() {
		return nil
	}
	for _, f := range b.tailFiles(call, kind) {
		if slices.ContainsFunc(f.names(), wanted.Includes) {
			names = append(names, b.describe(call, f).fullNames()...)
		}
	}
	return names
}
