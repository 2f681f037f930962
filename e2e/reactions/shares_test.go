package reactions

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

// stuck renders for as long as the file go is absent.
const stuck = `{% do salt['cmd.run']("sh -c 'until test -e $ROOT/go; do sleep 0.2; done'") %}`

func TestSlowTemplatesAndFloodsHoldUpOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	s := spec(map[string]string{"deploy": mark}, Map{
		"salt/netapi/hook/slow/*": "$ROOT/reactor/slow.sls",
		"noise/*":                 "$ROOT/reactor/slow.sls",
	}, Map{"max_backlog": 40, "render_timeout": 600})
	s.Files["reactor/slow.sls"], s.Agents["noisy"] = stuck, nil
	s.Files["salt/noise.sls"] = "{% for n in range(50) %}{% do salt['event.send']('noise/' ~ n) %}{% endfor %}"
	fleet := harness.Start(t, s)

	fleet.Local("noisy", "state.show_sls", "noise")
	harness.Until(t, "the agent is told to keep its events", func() bool {
		fleet.Call("noisy", "event.send", "noise/more")
		return strings.Contains(fleet.Agents["noisy"].Stderr(), "max_backlog")
	})
	var slow []string
	harness.Until(t, "the caller has used up its share of the slow rule", func() bool {
		reply := fleet.HTTP("POST", fmt.Sprint("/hook/slow/", len(slow)), nil)
		if reply.Status == http.StatusOK {
			slow = append(slow, dig(reply.JSON, "event").(string))
		}
		return reply.Status == http.StatusServiceUnavailable
	})
	assert.GreaterOrEqual(t, len(slow), 40, "the agent's events count in no share of the caller's")
	assert.Equal(t, "succeeded", verdict(fleet, fleet.Hook("deploy", Map{"n": 1, "file": "deployed"})))

	fleet.Write("go", "")
	for _, id := range slow {
		assert.Equal(t, "empty", dig(fleet.AwaitReactions(id), 0, "status"))
	}
	assert.Equal(t, true, fleet.Local("noisy", "test.ping")["noisy"], "what it kept has been taken")
}

func TestAJobDoesNotWaitForTheTemplateBehindIt(t *testing.T) {
	t.Parallel()
	s := spec(nil, Map{"salt/netapi/hook/both": []string{"$ROOT/reactor/mark.sls", "$ROOT/reactor/slow.sls"}},
		Map{"render_timeout": 600})
	s.Files["reactor/slow.sls"] = stuck
	fleet := harness.Start(t, s)
	fleet.Hook("both", Map{"n": 1, "file": "early"})
	fleet.AwaitFile("early", "1")
}

func TestRenderTimeoutEndsAHungFunctionForGood(t *testing.T) {
	t.Parallel()
	s := spec(map[string]string{
		"command": `{% if data.post.hang %}{% do salt['cmd.run']("sh -c 'echo $$ >> $ROOT/pids; exec sleep 600'") %}{% endif %}`,
		// Nothing can interrupt the opening of a pipe that has no writer.
		"pipe": `{% if data.post.hang %}{% do salt['file.read']('$ROOT/pipe') %}{% endif %}`,
	}, nil, Map{"render_timeout": 3})
	s.Files["salt/hung.sls"] = `{% do salt['cmd.run']('sleep 600') %}`
	fleet := harness.Start(t, s)
	require.NoError(t, syscall.Mkfifo(fleet.Path("pipe"), 0o600))
	for _, hook := range []string{"command", "pipe"} {
		hung, next := fleet.Hook(hook, Map{"hang": true}), fleet.Hook(hook, Map{"hang": false})
		assert.Equal(t, "empty", dig(fleet.AwaitReactions(next), 0, "status"))
		assert.Contains(t, dig(fleet.AwaitReactions(hung), 0, "error"), "longer than the limit of 3s")
	}
	pids := marks(fleet, "pids")
	require.Len(t, pids, 1)
	assert.NoDirExists(t, "/proc/"+pids[0])
	assert.Contains(t, fmt.Sprint(fleet.Runner("state.orchestrate", Map{"mods": "hung"})), "longer than the limit of 3s")
}

func TestADatabaseFaultInsideATemplateLeavesTheReactionPending(t *testing.T) {
	t.Parallel()
	url := testdb.New(t)
	fleet := harness.Start(t, spec(map[string]string{"mine": "{% do salt['mine.get']('*', 'x') %}\n" + mark}, nil,
		Map{"database_url": url}))
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	_, err = conn.Exec(t.Context(), `BEGIN; LOCK TABLE mine`)
	require.NoError(t, err)

	event := fleet.Hook("mine", Map{"n": 1, "file": "after"})
	harness.Until(t, "the template's query is ended", func() bool {
		ended, err := conn.Exec(t.Context(),
			`SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = 'mine'::regclass AND NOT granted
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
		require.NoError(t, err)
		return ended.RowsAffected() > 0
	})
	_, err = conn.Exec(t.Context(), `COMMIT`)
	require.NoError(t, err)
	assert.Equal(t, "succeeded", verdict(fleet, event))
	assert.Equal(t, []string{"1"}, marks(fleet, "after"))
}
