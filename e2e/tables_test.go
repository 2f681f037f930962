package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func testTables(t *testing.T, fleet *Fleet) {
	config := []string{"-c", fleet.Path("etc")}
	piped := func(args ...string) Result {
		return harness.Spawn(t, harness.Command(t, "brine", append(args, config...)...)).Wait()
	}
	shows := func(pattern string, args ...string) {
		screen, terminal := openTerminal(t)
		cmd := harness.Command(t, "brine", append(args, config...)...)
		cmd.Env, cmd.Stdout = append(cmd.Env, "TERM=xterm"), terminal
		require.Zero(t, harness.Spawn(t, cmd).Wait().Code)
		harness.Until(t, "the terminal shows "+pattern, func() bool {
			return regexp.MustCompile(pattern).MatchString(screen())
		})
	}
	require.Zero(t, piped("token", "create", "tabled", "test.ping", "@jobs").Code)
	shows(`^NAME +CREATED +BY +EXPIRES +LAST USED +RULES\r\n`+
		`(.*\n)*tabled +[\d-]+ [\d:]+ +\S+ +never +never +test.ping, @jobs`, "token", "list")
	shows(`"name": "tabled"`, "token", "list", "--out=json")
	assert.Contains(t, piped("token", "list").Stdout, "  name: tabled\n")

	fleet.HTTP("POST", "/login", Map{"eauth": "file", "username": "two\nlines\x1b[2J", "password": "wrong"})
	shows(`^TIME +USER +FROM +ACTION +OUTCOME +JOB +DETAIL\r\n.* file:two.lines.\[2J +127.0.0.1 +login +refused +- `,
		"audit", "--action=login")
	shows(`^Nothing is recorded`, "audit", "--by=nobody-at-all")
	assert.Contains(t, piped("audit", "--action=create_token").Stdout, "- action: create_token\n")
}
