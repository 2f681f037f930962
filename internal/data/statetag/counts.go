package statetag

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
)

// Counts sums up a state run as the summary on a terminal does: each state is ok, failed or not run, and may besides
// have changed something. Unlike there, what a dry run would change is not counted as changed.
type Counts struct{ OK, Failed, NotRun, Changed, WouldChange int }

// Add counts one state's result, and tells whether it failed.
func (c *Counts) Add(result *value.Dict) (failed bool) {
	verdict := result.Get("result")
	if verdict == nil {
		c.WouldChange++
	} else if value.Truth(result.Get("changes")) {
		c.Changed++
	}
	switch {
	case NotRun(result):
		c.NotRun++
	case verdict == nil || value.Truth(verdict):
		c.OK++
	default:
		c.Failed++
		return true
	}
	return false
}

func (c Counts) String() string {
	text := fmt.Sprintf("%d ok, %d failed, %d changed", c.OK, c.Failed, c.Changed)
	if c.WouldChange > 0 {
		text += fmt.Sprintf(", %d would change", c.WouldChange)
	}
	if c.NotRun > 0 {
		text += fmt.Sprintf(", %d not run", c.NotRun)
	}
	return text
}
