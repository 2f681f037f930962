package operators

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type (
	Map  = harness.Map
	list = []any
)

var dig = harness.Dig

const password = "a-long-pillar-password"

func TestOperators(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Files: map[string]string{
			"etc/users":      "admin:admin-pass\ntester:pass\ncopier:pass\npinger:pass\n",
			"pillar/top.sls": "base: {'*': [db]}", "pillar/db.sls": "db_password: " + password,
		},
		Server: Map{
			"file_recv": true, "file_recv_max_size": 2, "runner_dirs": list{"$ROOT/runners"},
			"publisher_acl":           Map{"nobody": list{"test.ping", Map{"web": list{"grains.*"}}, "@jobs"}},
			"publisher_acl_blacklist": Map{"modules": list{"disk.*"}},
			"sudo_acl":                true,
			"external_auth": Map{"file": Map{
				"^filename": "$ROOT/etc/users", "admin": list{".*", "@runner", "@wheel"},
				"tester": list{"test.*", "state.apply", "@jobs", Map{"@runner": list{"salt.execute"}}},
				"pinger": list{"test.ping"},
				"copier": list{Map{"web": list{"cp.recv"}}},
			}},
		},
		Agents: map[string]Map{
			"web": nil, "db": {"multifunc_ordered": true, "disable_modules": list{"status"}},
		},
	})
	// The last one restarts the server.
	for _, test := range []struct {
		name string
		run  func(*testing.T, *harness.Fleet)
	}{
		{"several functions", testSeveralFunctions}, {"each function is judged", testEachFunctionIsJudged},
		{"salt-cp", testCopy}, {"salt-cp --chunked", testCopyChunked}, {"uploads are private", testUploadsArePrivate},
		{"cp.push", testPush}, {"cp.push refusals", testPushRefusals},
		{"publisher_acl", testPublishers}, {"blacklist", testBlacklist},
		{"pause on an agent", testPauseOnAnAgent}, {"soft kill on an agent", testSoftKillOnAnAgent},
		{"soft kill of a parallel state", testSoftKillReachesAParallelState},
		{"soft kill of a run", testSoftKillOfARun}, {"pause of a run", testPauseOfARun},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, fleet.For(t)) })
	}
}

func parsed(t *testing.T, result harness.Result) (document any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &document), "%+v", result)
	return document
}

// as returns the same fleet under another login.
func as(t *testing.T, fleet *harness.Fleet, user string) *harness.Fleet {
	t.Helper()
	other := *fleet
	reply, err := fleet.Try(http.MethodPost, "/login", Map{"username": user, "password": "pass", "eauth": "file"})
	require.NoError(t, err)
	other.Token = dig(reply.JSON, "return", 0, "token").(string)
	return &other
}
