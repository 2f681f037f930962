package statetag

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
)

// Counts sums up a state run as Salt's summary does: each state is ok or failed, and either may have changed something.
// Unlike there, what a dry run would change is not counted as changed.
type Counts struct{ OK, Failed, Changed, WouldChange int }

// Add counts one state's result, and tells whether it failed.
func (c *Counts) Add(result *value.Dict) (failed bool) {
	verdict := result.Get("result")
	if failed = verdict != nil && !value.Truth(verdict); failed {
		c.Failed++
	} else {
		c.OK++
	}
	if verdict == nil {
		c.WouldChange++
	} else if value.Truth(result.Get("changes")) {
		c.Changed++
	}
	return failed
}

func (c Counts) String() string {
	text := fmt.Sprintf("%d ok, %d failed, %d changed", c.OK, c.Failed, c.Changed)
	if c.WouldChange > 0 {
		text += fmt.Sprintf(", %d would change", c.WouldChange)
	}
	return text
}
