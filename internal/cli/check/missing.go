package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
)

func checkMissingFiles(s *Subject, report reporter) {
	if len(s.Configs) == 0 {
		return
	}
	cfg := s.Configs[0]
	// What git serves cannot be seen offline.
	seesTree := len(s.Trees) > 0 || !value.Truth(cfg.Opts.Get("gitfs_remotes"))
	// Without this, a run in the wrong folder would read nothing, and pass.
	for setting, noun := range map[string]string{"file_roots": "state", "pillar_roots": "pillar"} {
		for _, roots := range cfg.Opts.GetDict(setting).All() {
			for _, root := range value.Strings(roots) {
				found, _ := filepath.Glob(root)
				if len(found) == 0 && cfg.IsSet(setting) && !strings.Contains(root, "__env__") {
					report(s.inConfig(cfg, setting, filepath.Base(root)),
						"the %s tree %s does not exist; --map says where it is", noun, root)
				}
			}
		}
	}
	for _, rule := range s.Rules {
		for _, entry := range rule.Files {
			if len(s.reactorFiles(entry)) == 0 && (seesTree || !strings.HasPrefix(entry, "salt://")) {
				report(s.inConfig(cfg, "reactor", entry), "the reactor file %s, for '%s', does not exist",
					entry, rule.Pattern)
			}
		}
	}
	if !seesTree {
		report(s.inConfig(cfg, "gitfs_remotes", "gitfs_remotes"),
			"the states in git were not checked: name checkouts of them, and the folders of file_roots, as the state trees")
		return
	}
	for _, file := range s.Files {
		s.checkNamedFiles(file, report)
	}
}

// appliedNames returns the SLS files that a file's reactions, steps and states apply.
func (f *File) appliedNames() (names []Reference) {
	applying := []string{"state.apply", "state.sls", "state.orch", "state.orchestrate"}
	for _, call := range f.Calls {
		for _, name := range call.mods() {
			if call.By != nil && slices.Contains(applying, call.Function) && name != "*" {
				names = append(names, Reference{Place: call.Place, Name: name})
			}
		}
	}
	return names
}

// asksWhatExists tells whether a template looks at the tree, as it would before it names a file that may be absent.
func (f *File) asksWhatExists() bool {
	return slices.ContainsFunc(f.Calls, func(call *Call) bool {
		return strings.HasPrefix(call.Function, "cp.list_") || slices.Contains([]string{
			"state.sls_exists", "slsutil.file_exists", "slsutil.dir_exists", "slsutil.findup", "pillar.file_exists",
			"cp.stat_file",
		}, call.Function)
	})
}

func (s *Subject) checkNamedFiles(file *File, report reporter) {
	for _, applied := range file.appliedNames() {
		if len(s.matchSLS(applied.Name)) == 0 {
			report(applied.Place, "the tree has no SLS '%s'", applied.Name)
		}
	}
	if file.asksWhatExists() {
		return
	}
	noun := map[bool]string{false: "tree", true: "pillar"}[file.IsPillar]
	for _, included := range file.Includes {
		listed := s.catalogueFor(file, included.Env)
		if listed != nil && !listed.hasSLS(included.Name) && (included.orName == "" || !listed.hasSLS(included.orName)) {
			report(included.Place, "the %s has no SLS '%s'%s", noun, included.Name, suggest.Hint(included.Name, listed.names))
		}
	}
	for _, lost := range file.lost {
		report(Place{lost.File, lost.Line}, "the %s has no template '%s'", noun, lost.Name)
	}
	for _, d := range file.Declarations {
		for _, each := range d.uses(file.Env) {
			if !each.isOpen && !slices.ContainsFunc(each.sources, s.mayExist) {
				report(each.Place, "the tree has no %s", strings.Join(namesOf(each.sources), ", nor "))
			}
		}
	}
}

func (s *Subject) mayExist(source fetch.Source) bool {
	listed := s.catalogues[catalogueKey{env: source.Env}]
	return listed == nil || listed.hasPath(source.Path)
}

func namesOf(sources []fetch.Source) (names []string) {
	for _, source := range sources {
		names = append(names, source.String())
	}
	return names
}
