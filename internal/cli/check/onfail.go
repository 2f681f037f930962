package check

import (
	"slices"

	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
)

// checkOnFail finds a handler that never runs, since the failure that it waits for ends the run.
func checkOnFail(s *Subject, report reporter) {
	const advice = "%s never fires for '%s', whose failure ends the run under failhard; give it failhard: False"
	for _, file := range s.Files {
		for _, d := range file.Declarations {
			if d.Args.Has("onfail_in") && s.failsHard(d) {
				report(d.At("onfail_in"), advice, "onfail_in", sketch.Mask(d.ID))
			}
			for _, kind := range []string{"onfail", "onfail_any", "onfail_all"} {
				for _, watched := range s.namedBy(file, d.Args.Get(kind)) {
					if s.failsHard(watched) {
						report(d.At(kind), advice, kind, sketch.Mask(watched.ID))
					}
				}
			}
		}
	}
}

// failsHard leaves out a parallel state, whose failure comes when the run has gone on.
func (s *Subject) failsHard(d *Declaration) bool {
	if d.Module != "salt" && value.Truth(d.Args.Get("parallel")) {
		return false
	}
	if own, isGiven := d.Args.Lookup("failhard"); isGiven {
		return sketch.IsKnown(own) && value.Truth(own)
	}
	return !d.Partial && slices.ContainsFunc(s.Configs, func(cfg *config.Config) bool {
		// An agent's setting has no say in an orchestration.
		return value.Truth(cfg.Opts.Get("failhard")) && (d.Module != "salt" || cfg.Role == config.Server)
	})
}

// namedBy returns the states that a list of requisites names, in a file and in those that it includes.
func (s *Subject) namedBy(file *File, requisites any) (named []*Declaration) {
	for _, item := range value.Listify(requisites) {
		module, name := "id", sketch.Mask(item)
		if pair, ok := item.(*value.Dict); ok && pair.Len() == 1 {
			module, name = value.Str(pair.Keys()[0]), sketch.Mask(pair.Values()[0])
		}
		for _, other := range append(s.withIncludes([]string{file.slsName()}), file) {
			for _, d := range other.Declarations {
				isNamed := name != "…" && (name == sketch.Mask(d.ID) || name == sketch.Mask(d.Name()))
				if module == "sls" && name == other.slsName() || isNamed && (module == "id" || module == d.Module) {
					named = append(named, d)
				}
			}
		}
	}
	return named
}
