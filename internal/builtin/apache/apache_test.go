package apache

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/standin"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func benchOn(t *testing.T, family string) *statetest.Bench {
	usual := configDir
	t.Cleanup(func() { configDir = usual })
	configDir = t.TempDir()
	bench := statetest.New(t, States(), Functions())
	bench.Host.Grains = statetest.Grains{Dict: value.DictOf("os_family", family)}
	bench.Observe = statetest.Tree(t, configDir)
	return bench
}

func TestEachKindConverges(t *testing.T) {
	bench := benchOn(t, "Debian")
	for _, c := range []struct{ noun, word, name, link string }{
		{"module", "mod", "rewrite", "mods-enabled/rewrite.load"},
		{"site", "site", "default", "sites-enabled/000-default.conf"},
		{"conf", "conf", "security.conf", "conf-enabled/security.conf"},
	} {
		link := configDir + "/" + c.link
		standin.Script(t, "a2en"+c.word, "mkdir -p $(dirname "+link+") && ln -s $1 "+link)
		standin.Script(t, "a2dis"+c.word, "rm "+link)
		assert.Equal(t, "{'old': None, 'new': '"+c.name+"'}",
			value.Repr(bench.Converges("apache_"+c.noun+".enabled", "name", c.name).Changes))
		assert.Equal(t, "{'old': '"+c.name+"', 'new': None}",
			value.Repr(bench.Converges("apache_"+c.noun+".disabled", "name", c.name).Changes))
	}
	report, err := bench.Call().Invoke("apache.a2enmod", []any{"ssl"}, nil)
	require.NoError(t, err)
	assert.Equal(t, "{'Name': 'Apache2 Enable Mod', 'Mod': 'ssl', 'Status': 'Mod ssl enabled'}", value.Repr(report))
}

func TestWhatIsStillOnIsNotCalledDisabled(t *testing.T) {
	bench := benchOn(t, "Debian")
	standin.Script(t, "a2dissite", "echo not a symbolic link >&2; exit 1")
	require.NoError(t, os.Mkdir(configDir+"/sites-enabled", 0o755))
	require.NoError(t, os.WriteFile(configDir+"/sites-enabled/copied.conf", nil, 0o644))
	assert.Contains(t, bench.Apply("apache_site.disabled", "name", "copied").Comment, "not a symbolic link")
	assert.Equal(t, state.Failed, bench.Apply("apache_site.disabled", "name", "--purge").Verdict)
	assert.Equal(t, state.Failed, benchOn(t, "RedHat").Apply("apache_module.disabled", "name", "ssl").Verdict)
}

func TestSUSEListsItsModules(t *testing.T) {
	bench := benchOn(t, "Suse")
	standin.Printing(t, "a2enmod", "alias ssl")
	assert.Equal(t, state.Succeeded, bench.DryRun("apache_module.enabled", "name", "ssl").Verdict)
	assert.Equal(t, state.Pending, bench.DryRun("apache_module.enabled", "name", "rewrite").Verdict)
}
