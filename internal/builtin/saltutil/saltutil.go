// Package saltutil manages the agent itself: its running jobs, its custom code, and what it has cached.
package saltutil

import (
	"slices"

	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the saltutil functions.
func Functions() []*module.Function {
	return slices.Concat(jobFunctions(), refreshFunctions(), syncFunctions())
}
