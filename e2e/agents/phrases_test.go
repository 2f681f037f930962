package agents_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

// A synchronous reply has no retcode, so Jenkins' plugin and salt-netapi-client tell failure by Salt's phrases.
func TestFailuresLeadWithSaltsPhrases(t *testing.T) {
	t.Parallel()
	f := harness.Start(t, harness.Spec{Agents: map[string]object{"web1": nil}, Files: map[string]string{
		"pillar/top.sls":       "base: {'*': [picky]}",
		"pillar/picky.sls":     "{% if pillar.get('break') %}{{ nope }}{% endif %}",
		"salt/top.sls":         "{{ nope }}",
		"salt/broken.sls":      "{{ nope }}",
		"salt/_modules/app.py": "import os\ndef divide(): return 1 / 0\ndef die(): os._exit(3)\n",
		"salt/_runners/app.py": "def divide(): return 1 / 0\n",
	}})
	f.Local("web1", "saltutil.sync_modules", "base")
	const exception = "^The minion function caused an exception: "
	for want, call := range map[string][]any{
		exception + "on purpose":                 {"test.exception", "on purpose"},
		exception + "(?s:.*)ZeroDivisionError":   {"app.divide"},
		exception + "app.die: Python ended":      {"app.die"},
		exception + ".*no such file":             {"file.read", "/no/such/file"},
		`^'test.pnig' is not available\. Or did`: {"test.pnig"},
		"^Passed invalid arguments to test.echo": {"test.echo"},
		"^ERROR: Specified cwd 'here' either":    {"cmd.run", "true", "cwd=here"},
		`^\[Rendering SLS 'base:broken' failed`:  {"state.apply", "broken"},
		`^\[Rendering SLS '[\w:]*' failed`:       {"state.template", f.Path("salt/broken.sls")},
		`^\[No matching sls found for 'absent'`:  {"state.apply", "absent"},
		`^\[Pillar failed to render with the following messages: Rendering SLS 'picky' failed`: {
			"state.apply", "absent", "pillar={break: true}",
		},
		"comment:Unable to render top file: (?s:.*)result:false": {"state.highstate"},
	} {
		assert.Regexp(t, want, fmt.Sprint(f.Local("web1", call[0].(string), call[1:]...)["web1"]))
	}
	f.Runner("saltutil.sync_runners", nil)
	assert.Regexp(t, "^Exception occurred in runner app.divide: ", f.Runner("app.divide", nil))
}
