package orchestration

import (
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func follow(t *testing.T, b bench) {
	running := b.SpawnCLI("salt-run", "state.orchestrate",
		b.write("", first+"ask: {salt.approval: []}\nlast: {test.fail_without_changes: []}"))
	harness.Until(t, "the wait is shown", func() bool { return strings.Contains(running.Stderr(), "waiting    ask") })
	running.Signal(syscall.SIGINT)
	detached := running.Wait()
	assert.Contains(t, detached.Stderr, "succeeded  first  (cmd.run")
	jid := regexp.MustCompile(`brine follow (\d+)`).FindStringSubmatch(detached.Stderr)[1]

	attached := harness.Spawn(t, b.brine("follow", jid))
	harness.Until(t, "the wait is shown again", func() bool {
		return strings.Contains(attached.Stderr(), "jobs.approve "+jid+" 'ask'")
	})
	b.Runner("jobs.approve", Map{"jid": jid})
	ended := attached.Wait()
	assert.Equal(t, 1, ended.Code)
	assert.Contains(t, ended.Stderr, "failed     last")
	assert.Contains(t, ended.Stdout, "Failed:    1")
}

func (b bench) brine(command string, args ...string) *exec.Cmd {
	return harness.Command(b.t, "brine", append([]string{command, "-c", b.Path("etc")}, args...)...)
}
