package dashboard

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestLiveOutputIsShownAsText(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Agents: map[string]Map{"web1": nil, "web2": nil},
		Files: map[string]string{
			"salt/release.sls": "deploy: {salt.state: [tgt: 'web*', sls: build]}",
			"salt/build.sls": `
compile:
  cmd.run:
    - name: |
        seq 30; echo '<img src=x onerror=alert(1)>'; echo a warning >&2
        until [ -e $ROOT/go ] || [ ! -d $ROOT ]; do sleep 0.05; done
        echo linking; sleep 60
`,
		},
	})
	b := asAdmin(t, fleet)
	jid := harness.Dig(fleet.Low(Map{"client": "runner_async", "fun": "state.orchestrate", "arg": "release"}), "jid")
	b.visit("/runs/" + jid.(string))
	b.await("#output", "<img src=x onerror=alert(1)>")
	b.await("#output .stderr", "a warning")
	assert.Zero(t, b.count("#output img"))
	fleet.Write("go", "")
	b.await("#output article:first-of-type", "linking")
	assert.Contains(t, b.text("#output h3"), "compile (cmd.run)")
	if *screenshots != "" {
		b.photograph(filepath.Join(*screenshots, "output"))
	}

	b.follow("web1")
	b.await("#output", "linking")
	fleet.Runner("jobs.cancel", Map{"jid": jid})
	b.await("#output", "cut short")
	assert.Contains(t, b.text("#output"), "linking")
}
