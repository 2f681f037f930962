package faults_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// recoveryLimit leaves a busy machine some room over the 15 s that are promised. It is short of the 30 s after which
// commits and idle transactions time out by themselves.
const recoveryLimit = 25 * time.Second

// site is one server, whose agent logs the number of each hook.
type site struct {
	*harness.Fleet
	t *testing.T
}

func siteSpec(url string) harness.Spec {
	return harness.Spec{
		Files: map[string]string{
			"log.sls": "log: {local.cmd.run: [tgt: web1, arg: ['echo {{ data.post.n }} >> $ROOT/log']]}",
		},
		Server: Map{"database_url": url, "reactor": []Map{{"salt/netapi/hook/log": "$ROOT/log.sls"}}},
		Agents: map[string]Map{"web1": nil},
	}
}

func startSite(t *testing.T, url string) site {
	s := site{harness.Start(t, siteSpec(url)), t}
	s.Hook("log", Map{"n": "before"})
	return s
}

func (s site) readiness() int { return s.HTTP(http.MethodGet, "/readyz", nil).Status }

// expectRecovery repeats a hook until it is stored, and wants it and the one from before the fault each to act once.
func (s site) expectRecovery() {
	began := time.Now()
	harness.Until(s.t, "a hook is stored", func() bool {
		status := s.HTTP(http.MethodPost, "/hook/log", Map{"n": "after"}, "Idempotency-Key", "after").Status
		require.Contains(s.t, []int{http.StatusOK, http.StatusServiceUnavailable}, status)
		return status == http.StatusOK
	})
	s.t.Logf("a hook was stored after %.1f s", time.Since(began).Seconds())
	assert.Less(s.t, time.Since(began), recoveryLimit)
	harness.Until(s.t, "the server is ready", func() bool { return s.readiness() == http.StatusOK })
	s.AwaitFile("log", "before")
	s.AwaitFile("log", "after")
	assert.ElementsMatch(s.t, []string{"before", "after"}, strings.Fields(s.Read("log")))
}

func TestConnectionsThatGoSilentAreReplacedAndTheirLocksFreed(t *testing.T) {
	t.Parallel()
	db := startDatabase(t, t.TempDir())
	name := newProxy(t, "unix", db.socket())
	s := startSite(t, urlThrough(name.address()))

	// Once this lock is freed, a transaction of the server's takes it, and is cut off while it holds it.
	holder, err := db.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = holder.Rollback(context.Background()) }()
	_, err = holder.Exec(t.Context(), `LOCK deliveries`)
	require.NoError(t, err)
	go func() {
		_, _ = s.Try(http.MethodPost, "/hook/log", Map{"n": "after"}, "Idempotency-Key", "after", "X-Auth-Token", s.Token)
	}()
	db.until("the hook waits", `SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'deliveries'::regclass`)
	name.silence()
	silencedAt := time.Now()
	require.NoError(t, holder.Rollback(t.Context()))

	s.expectRecovery()
	db.until("the old backends have gone", `
		SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name LIKE 'brine %' AND backend_start < $1`, silencedAt)
	db.until("the server holds its lock again, and River has renewed its lease", `
		SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory') AND EXISTS (SELECT FROM river_leader WHERE expires_at > $1)`,
		time.Now().Add(15*time.Second))
}

func TestConnectionsLeaveADatabaseThatHasBecomeReadOnly(t *testing.T) {
	t.Parallel()
	old := startDatabase(t, t.TempDir())
	name := newProxy(t, "unix", old.socket())
	s := startSite(t, urlThrough(name.address()))
	standby := old.startStandby()
	old.set("default_transaction_read_only", "on")
	standby.promote()

	// The name still leads to the old one.
	harness.Until(t, "the log says why", func() bool { return strings.Contains(s.Server.Stderr(), "read-only") })
	assert.Equal(t, http.StatusServiceUnavailable, s.readiness())
	assert.Equal(t, http.StatusServiceUnavailable, s.HTTP(http.MethodPost, "/hook/other", nil).Status)
	name.leadTo(standby.socket())
	s.expectRecovery()
}

func TestAPrimaryIsLeftOnceItsStandbyHasTakenItsPlace(t *testing.T) {
	t.Parallel()
	old := startDatabase(t, t.TempDir())
	name := newProxy(t, "unix", old.socket())
	s := startSite(t, urlThrough(name.address()))
	standby := old.startStandby()
	standby.promote()

	assert.Equal(t, http.StatusServiceUnavailable, s.readiness(), "the old primary answers, but no commit ends")
	name.leadTo(standby.socket())
	s.expectRecovery()
}

func TestTheSecondHostOfAURLTakesOverFromOneThatIsSilent(t *testing.T) {
	t.Parallel()
	old := startDatabase(t, t.TempDir())
	standby := old.startStandby()
	first, second := newProxy(t, "unix", old.socket()), newProxy(t, "unix", standby.socket())
	s := startSite(t, urlThrough(first.address(), second.address()))
	first.leadTo("")
	first.silence()
	old.destroy()
	assert.Equal(t, http.StatusServiceUnavailable, s.readiness())
	standby.promote()
	s.expectRecovery()
}
