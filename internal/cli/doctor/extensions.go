package doctor

import (
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/host/health"
)

// checkExtensions reports on the engines and returners of a host that is running.
func (e *examination) checkExtensions() {
	entries, err := health.Read(e.cfg.DataDir())
	if err != nil {
		e.note(Warning, "engines", err.Error(), "run as the user that the service runs as")
	}
	for _, each := range entries {
		since := each.Since.Format(time.DateTime)
		switch each.State {
		case health.Failing:
			lastLine := each.Cause[strings.LastIndex(each.Cause, "\n")+1:]
			e.note(Fault, each.Kind, fmt.Sprintf("%s has been failing since %s: %s", each.Name, since, lastLine),
				"the log has the details; it is tried again by itself")
		case health.Standby:
			e.pass(each.Kind, "%s runs on another server", each.Name)
		default:
			e.pass(each.Kind, "%s has been working since %s", each.Name, since)
		}
	}
}
