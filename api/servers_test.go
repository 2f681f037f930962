package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

func TestServersThatShareADatabase(t *testing.T) {
	t.Parallel()
	database := testdb.New(t)
	spec := harness.Spec{Server: object{"database_url": database}}
	one, other := start(t, spec, object{}), start(t, spec, object{})
	here := client{t, one, ""}.as("admin")
	there := client{t, other, here.token}

	events := there.subscribe("&tag=salt/netapi/*")
	id := one.Hook("a", object{})
	assert.Equal(t, id, dig(events.next().data, "id"))

	restore := cutOff(t, database)
	there.expect(http.StatusServiceUnavailable, http.MethodGet, "/jobs", nil)
	there.expect(http.StatusServiceUnavailable, http.MethodPost, "/login", credentials("admin"))
	restore()
	for _, server := range []client{here, there} {
		harness.Until(t, "the server recovers", func() bool {
			return server.do(http.MethodGet, "/jobs", nil).Status == http.StatusOK
		})
	}
	var reply harness.Reply
	harness.Until(t, "a hook is taken", func() bool {
		reply = here.do(http.MethodPost, "/hook/b", object{})
		return reply.Status == http.StatusOK
	})
	assert.Equal(t, dig(reply.JSON, "event"), dig(events.next().data, "id"), "the stream outlasts the outage")

	harness.Until(t, "the logout is taken", func() bool {
		return here.do(http.MethodPost, "/logout", nil).Status == http.StatusOK
	})
	harness.Until(t, "the other server refuses", func() bool {
		status := there.do(http.MethodGet, "/jobs", nil).Status
		require.NotEqual(t, http.StatusOK, status)
		return status == http.StatusUnauthorized
	})
}

// cutOff ends every connection to a test's database, and refuses new ones until restore is called.
func cutOff(t *testing.T, database string) (restore func()) {
	address, err := url.Parse(database)
	require.NoError(t, err)
	name := strings.TrimPrefix(address.Path, "/")
	address.Path = "/postgres"
	conn, err := pgx.Connect(t.Context(), address.String())
	require.NoError(t, err)
	execute := func(sql string, args ...any) {
		_, err := conn.Exec(t.Context(), sql, args...)
		require.NoError(t, err)
	}
	allow := `ALTER DATABASE ` + pgx.Identifier{name}.Sanitize() + ` ALLOW_CONNECTIONS `
	execute(allow + `false`)
	execute(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = $1`, name)
	return func() {
		execute(allow + `true`)
		require.NoError(t, conn.Close(t.Context()))
	}
}
