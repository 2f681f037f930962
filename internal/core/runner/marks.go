package runner

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
)

// passOnReports are the runners whose results hold what agents reported: grains, mine data, returns and events.
var passOnReports = []string{"cache.grains", "cache.mine", "jobs.*", "manage.*", "mine.*", "salt.execute", "state.*"}

// markAgentsText marks a runner's result on its way to a template. Other runners give the server's own text, which
// in a compiled pillar has that agent's grains within it.
func markAgentsText(function string, result any) any {
	if slices.ContainsFunc(passOnReports, func(pattern string) bool { return glob.Match(pattern, function) }) {
		return value.MarkFrom(value.FromMachine, result)
	}
	return value.ExportSelf(result)
}
