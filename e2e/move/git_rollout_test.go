package move

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

func TestARolloutKeepsToItsCommitAndGoesBackToTheOneBefore(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	pushRelease(t, repo, "1")
	settings, database := servingGit(repo), testdb.New(t)
	settings["database_url"] = database
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web1": nil, "web2": nil}, Server: settings})
	seen := func() []string { return []string{fleet.Read("scratch/web1/seen"), fleet.Read("scratch/web2/seen")} }
	push := func(version string) {
		pushRelease(t, repo, version)
		fleet.Runner("fileserver.update", nil)
	}
	startAndAwaitApproval := func() string {
		jid := harness.Dig(fleet.Low(Map{
			"client": "runner_async", "fun": "state.orchestrate_single", "arg": []string{"salt.rollout", "app"},
			"kwarg": Map{"tgt": "web*", "sls": "app", "rollback": "previous", "approval": true},
		}), "jid").(string)
		harness.Until(t, "the second wave waits", func() bool {
			require.NotEqual(t, "failed", fleet.Job(jid)["Status"], fleet.Job(jid))
			return fleet.Job(jid)["Status"] == "waiting"
		})
		return jid
	}
	jid := startAndAwaitApproval()
	push("2")
	fleet.Runner("jobs.approve", Map{"jid": jid})
	assert.Equal(t, "succeeded", fleet.AwaitJob(jid)["Status"])
	assert.Equal(t, []string{"1 1 1", "1 1 1"}, seen())

	// This is what retention leaves of that run in time.
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `
		DELETE FROM git_pins; DELETE FROM git_revisions; DELETE FROM run_steps; DELETE FROM runs;
		DELETE FROM tasks WHERE ended_at IS NOT NULL; DELETE FROM jobs WHERE ended_at IS NOT NULL`)
	require.NoError(t, err)

	jid = startAndAwaitApproval()
	assert.Equal(t, []string{"2 2 2", "1 1 1"}, seen())
	fleet.Runner("jobs.rollback", Map{"jid": jid})
	assert.Equal(t, "failed", fleet.AwaitJob(jid)["Status"])
	assert.Equal(t, []string{"1 1 1", "1 1 1"}, seen())
}
