package dashboard

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

// The history is longer than one search reads, and the server has a root_prefix.
func TestPagingFindsEachMatchOnce(t *testing.T) {
	t.Parallel()
	url := testdb.New(t)
	fleet := harness.New(t, harness.Spec{Server: Map{"database_url": url, "rest_cherrypy": Map{"root_prefix": "/salt"}}})
	fleet.URL += "/salt"
	fleet.StartServer()
	db, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), `
		INSERT INTO events (id, tag, data, origin, chain, depth, periodic, happened_at)
		SELECT id, CASE WHEN n <= 70 THEN 'rare' ELSE 'usual' END, '{}', 'hook', id, 0, false,
		       now() - CASE WHEN n <= 10 THEN interval '2 h' ELSE '0' END
		FROM generate_series(1, 25010) n, LATERAL (SELECT lpad(n::text, 32, '0')::uuid) i (id);
		INSERT INTO jobs (jid, kind, function, args, kwargs, target, target_type, metadata, username, missing, ttl, batch, batch_wait,
		                  failhard, status, unfinished, chain, depth, ended_at)
		SELECT to_char(now() AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISS') || lpad(n::text, 6, '0'), 'module',
		       CASE WHEN n <= 70 THEN 'rare.call' ELSE 'test.ping' END, '[]', '{}', '"*"', 'glob', 'null', 'user' || n % 2, '{}', '0', 0, '0',
		       false, CASE WHEN n <= 60 THEN 'failed' ELSE 'succeeded' END, 0, gen_random_uuid(), 0, now()
		FROM generate_series(1, 25010) n;
		INSERT INTO tasks (jid, agent, status, ended_at) SELECT jid, 'web1', 'expired', now() FROM jobs ORDER BY jid LIMIT 55;
		INSERT INTO tasks (jid, agent, status, success, ended_at)
		SELECT jid, 'web2', 'returned', status = 'succeeded', now() FROM jobs ORDER BY jid LIMIT 6000;
		UPDATE jobs SET function = 'old.call',
		                jid = to_char(now() AT TIME ZONE 'UTC' - interval '2 h', 'YYYYMMDDHH24MISSUS')
		WHERE jid = (SELECT max(jid) FROM jobs);
		INSERT INTO agents (id, version) VALUES ('web2', 999);
		INSERT INTO agents (id, key_state, grains, trusted_grains, version)
		VALUES ('web1', 'accepted', '{}', '{"aws":{"tags":{"class":"production"}}}', 1000)`)
	require.NoError(t, err)

	rows, older := regexp.MustCompile(`<tr id="[^"]+"`), regexp.MustCompile(`rel="next" href="([^"]+)"`)
	for first, want := range map[string]int{
		"events?tag=rare": 70, "jobs?function=rare.*": 70, "jobs?function=rare.call&user=user1": 35,
		"jobs?status=failed": 60,
		"jobs?agent=web1":    55, "jobs?user=user1&function=rare.*": 35, "jobs?function=rare.call": 70,
		"jobs?until=2020-01-01T00:00": 0, "jobs?status=failed&agent=WEB": 60, "jobs?function=rare&user=user": 70,
		"jobs?agent=web*&function=rare": 70, "jobs?agent=web2&function=rare": 70, "jobs?last=1h&function=rare": 70,
		"jobs?last=1h&function=old": 0, "jobs?last=6h&function=old": 1,
		"events?tag=rare&last=1h": 60, "events?tag=rare&last=6h&all=1": 70, "events?until=2020-01-01T00:00": 0,
		"events?until=" + time.Now().UTC().Add(-time.Hour).Format(time.RFC3339): 10,
	} {
		found, count := map[string]bool{}, 0
		list, _, _ := strings.Cut(first, "?")
		for address := first; address != ""; {
			page := fleet.HTTP(http.MethodGet, "/ui/"+address, nil)
			require.Equal(t, http.StatusOK, page.Status, page.Text)
			for _, row := range rows.FindAllString(page.Text, -1) {
				found[row], count = true, count+1
			}
			address = ""
			if older.MatchString(page.Text) {
				address = list + html.UnescapeString(older.FindStringSubmatch(page.Text)[1])
			}
		}
		assert.Equal(t, []int{want, want}, []int{len(found), count}, first)
	}
	overview := fleet.HTTP(http.MethodGet, "/ui", nil).Text
	assert.Regexp(t, `(?s)<strong>25,010</strong>.*<strong>60</strong>`, overview)
	assert.Contains(t, overview, `href="/salt/ui/jobs"`)
	assert.Contains(t, fleet.HTTP(http.MethodGet, "/ui/agents?target=G@aws:tags:class:production", nil).Text,
		"class: production")
	assert.Contains(t, fleet.HTTP(http.MethodGet, "/ui/jobs?since=yesterday", nil).Text, "must be a time such as")
}
