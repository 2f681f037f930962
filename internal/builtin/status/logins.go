package status

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// logins goes by w's own headings: whether it has a column for the remote host depends on how it was built.
func logins(call *module.Call, _ module.NoArgs) (any, error) {
	out, err := shell.Output(call.Context, "w")
	found := value.NewList()
	var headings []string
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if strings.HasPrefix(line, "USER") && headings == nil {
			headings = strings.Fields(strings.ToLower(strings.ReplaceAll(line, "@", "")))
		} else if last := len(headings) - 1; headings != nil && len(fields) >= last {
			login := value.DictOf(headings[last], strings.Join(fields[last:], " "))
			for i, heading := range headings[:last] {
				login.Set(heading, fields[i])
			}
			found.Append(login)
		}
	}
	return found, err
}
