package settings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestAMalformedTargetFailsItsTemplate(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{Files: map[string]string{
		"etc/minion":     "id: db1\nroot_dir: $ROOT/agent\nfile_client: local\nfile_roots: {base: [$ROOT/salt]}\n",
		"salt/wipe.sls":  "{% if not salt.match.compound('db* or or G@keep:true') %}wipe: test.nop{% endif %}",
		"salt/empty.sls": "{% if not salt.match.compound(pillar.get('unset', '')) %}fine: test.nop{% endif %}",
	}})
	apply := func(name string) harness.Result {
		return harness.Spawn(t, harness.Command(t, "salt-call", "-c", fleet.Path("etc"), "state.apply", name)).Wait()
	}
	assert.Contains(t, apply("wipe").Stdout, "Data failed to compile")
	assert.Contains(t, apply("empty").Stdout, "ID: fine")
}
