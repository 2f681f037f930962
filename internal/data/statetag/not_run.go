package statetag

import "github.com/brine-sh/brine/internal/data/value"

// NotRun tells whether a result is False only because its state or step was kept from running. That is no failure of
// its own.
func NotRun(result *value.Dict) bool {
	return result.Get("result") == false && result.Get("__state_ran__") == false
}
