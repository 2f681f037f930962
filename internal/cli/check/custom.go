package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/python"
)

// addCustom notes the names that one of the users' Python files goes by. All of its functions count as present.
func (s *Subject) addCustom(folder, path string) {
	if s.custom[folder] == nil {
		s.custom[folder] = map[string]bool{}
	}
	if !slices.Contains(s.code, path) {
		s.code = append(s.code, path)
	}
	code, _ := s.text(path) // One that cannot be read goes by its file's name.
	for _, name := range python.NamesOf(filepath.Base(strings.TrimSuffix(strings.TrimSuffix(path, ".py"),
		"/__init__")), code) {
		s.custom[folder][name] = true
	}
}

func (s *Subject) addCustomFolders() {
	settings := map[string]string{
		"modules": "module_dirs", "states": "states_dirs", "runners": "runner_dirs", "pillar": "pillar_dirs",
		"renderers": "render_dirs", "grains": "grains_dirs", "utils": "utils_dirs", "engines": "engines_dirs",
		"returners": "returner_dirs", "tops": "top_dirs",
	}
	for _, cfg := range s.Configs {
		for kind, setting := range settings {
			for _, dir := range append(value.Strings(cfg.Opts.Get(setting)),
				filepath.Join(cfg.Opts.GetString("extension_modules"), kind)) {
				paths, _ := filepath.Glob(filepath.Join(s.here(dir), "*.py")) // A malformed name holds no file.
				for _, path := range paths {
					s.addCustom("_"+kind, path)
				}
			}
		}
	}
}

// isCustom tells whether a function's module is among the users' own in a folder.
func (s *Subject) isCustom(folder, function string) bool {
	module, _, _ := strings.Cut(function, ".")
	return s.custom[folder][module]
}
