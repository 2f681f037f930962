package check

import "github.com/brine-sh/brine/internal/data/value"

// checkWatchOnSteps finds a watch that only orders: a step has nothing to do on a change, so it runs regardless.
func checkWatchOnSteps(s *Subject, report reporter) {
	const advice = "%s does not make a salt.* step depend on changes: the step always runs; use %s"
	for _, file := range s.Files {
		for _, d := range file.Declarations {
			for watch, meant := range map[string]string{"watch": "onchanges", "watch_any": "onchanges_any"} {
				if d.Module == "salt" && d.Args.Has(watch) {
					report(d.At(watch), advice, watch, meant)
				}
			}
			for _, item := range value.Listify(d.Args.Get("watch_in")) {
				if watcher, _ := item.(*value.Dict); watcher.Has("salt") {
					report(d.At("watch_in"), advice, "watch_in", "onchanges_in")
				}
			}
		}
	}
}
