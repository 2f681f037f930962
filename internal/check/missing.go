package check

import (
	"path/filepath"
	"slices"

	"github.com/brine-sh/brine/internal/value"
)

func checkMissingFiles(s *Subject, report reporter) {
	for _, cfg := range s.Configs[:min(len(s.Configs), 1)] {
		// Without this, a run in the wrong folder would read nothing, and pass.
		for _, roots := range cfg.Opts.GetDict("file_roots").All() {
			for _, root := range value.Strings(roots) {
				if found, _ := filepath.Glob(root); len(found) == 0 && cfg.IsSet("file_roots") && filepath.Base(root) != "__env__" {
					report(s.inConfig(cfg, "file_roots", filepath.Base(root)), "the state tree %s does not exist; --map says where it is", root)
				}
			}
		}
		for _, rule := range s.Rules {
			for _, entry := range rule.Files {
				if len(s.reactorFiles(entry)) == 0 {
					report(s.inConfig(cfg, "reactor", entry), "the reactor file %s, for '%s', does not exist", entry, rule.Pattern)
				}
			}
		}
	}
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
