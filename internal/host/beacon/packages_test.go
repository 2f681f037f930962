package beacon

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func TestPackagesReportChangesOfStatus(t *testing.T) {
	var installed, latest string
	answering := func(name string, answer *string) *module.Function {
		return &module.Function{
			Doc: decl.Doc{Name: name}, Run: func(*module.Call, []any, *value.Dict) (any, error) { return *answer, nil },
		}
	}
	host := &module.Host{
		Opts: value.NewDict(), Functions: module.NewRegistry([]*module.Function{
			answering("pkg.version", &installed), answering("pkg.latest_version", &latest),
		}),
	}
	watcher, err := newPackages([]any{value.DictOf("pkgs", value.NewList("zsh"))})
	require.NoError(t, err)
	var reported []string
	for _, versions := range [][2]string{{"", "1"}, {"1", ""}, {"1", ""}, {"1", "2"}, {"", "2"}} {
		installed, latest = versions[0], versions[1]
		readings, err := watcher.Check(module.NewCall(t.Context(), host, module.Job{}))
		require.NoError(t, err)
		for _, reading := range readings {
			reported = append(reported, value.Repr(reading.Data))
		}
	}
	assert.Equal(t, []string{
		"{'pkg': 'zsh', 'version': '1', 'status': 'installed'}",
		"{'pkg': 'zsh', 'version': '2', 'status': 'upgrade'}",
		"{'pkg': 'zsh', 'version': None, 'status': 'not-installed'}",
	}, reported)
}
