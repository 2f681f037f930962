package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

func checkMissingFiles(s *Subject, report reporter) {
	if len(s.Configs) == 0 {
		return
	}
	cfg := s.Configs[0]
	// What git serves cannot be seen offline.
	seesTree := len(s.Trees) > 0 || !value.Truth(cfg.Opts.Get("gitfs_remotes"))
	// Without this, a run in the wrong folder would read nothing, and pass.
	for _, roots := range cfg.Opts.GetDict("file_roots").All() {
		for _, root := range value.Strings(roots) {
			found, _ := filepath.Glob(root)
			if len(found) == 0 && cfg.IsSet("file_roots") && filepath.Base(root) != "__env__" {
				report(s.inConfig(cfg, "file_roots", filepath.Base(root)),
					"the state tree %s does not exist; --map says where it is", root)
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
	s.checkAppliedFiles(report)
}

func (s *Subject) checkAppliedFiles(report reporter) {
	applying := []string{"state.apply", "state.sls", "state.orch", "state.orchestrate"}
	for _, file := range s.Files {
		for _, call := range file.Calls {
			for _, name := range call.mods() {
				if call.By != nil && slices.Contains(applying, call.Function) && name != "*" && len(s.matchSLS(name)) == 0 {
					report(call.Place, "the tree has no SLS '%s'", name)
				}
			}
		}
	}
}
