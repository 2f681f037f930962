package pkg

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

const refreshSummary = "Refresh the repositories' lists. On apt return each source: True if it was fetched, None if " +
	"it was current, and otherwise False. On dnf return True if there are upgrades, or else None."

func refreshLists(sys *system, args struct {
	options
	FailHard    bool     `arg:"failhard,keyword" help:"apt: fail if any repository cannot be reached."`
	CheckUpdate bool     `arg:"check_update,keyword" default:"true" help:"dnf: False looks for no upgrades, and returns True."`
	_           struct{} `unknown:"warn" unsupported:"root"`
}) (any, error) {
	args.failHard = args.FailHard
	printed, err := sys.refresh(sys.call.Context, args.options)
	if err != nil {
		return nil, err
	}
	sys.setRefreshed(true)
	m, isDnf := sys.manager.(dnf)
	if !isDnf {
		return fetchedSources(printed), nil
	}
	if !args.CheckUpdate {
		return true, nil
	}
	checked, err := shell.Run(sys.call.Context, m.command(args.options, []string{"--quiet", "-y", "check-update"}))
	const thereAreUpgrades = 100
	switch {
	case err != nil || checked.Code == 0:
		return nil, err
	case checked.Code == thereAreUpgrades:
		return true, nil
	}
	return nil, fmt.Errorf("%s ended with status %d: %s", m.program, checked.Code, secret.HideLogins(complaint(checked)))
}

// fetchedSources reads what apt-get update printed, such as "Get:1 http://deb.debian.org/debian sid InRelease [1 kB]".
func fetchedSources(printed string) *value.Dict {
	outcomes := map[string]any{"Get": true, "Hit": nil, "Ign": false, "Err": false}
	size := regexp.MustCompile(` \[[^[]+B\]$`)
	sources := value.NewDict()
	for line := range strings.Lines(printed) {
		label, source, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
		verb, _, _ := strings.Cut(label, ":")
		if outcome, known := outcomes[verb]; known {
			sources.Set(size.ReplaceAllString(source, ""), outcome)
		}
	}
	return sources
}
