package reactions

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestAPosterLearnsWhyTheirOwnChainFailed(t *testing.T) {
	t.Parallel()
	s := spec(map[string]string{
		"restart": "go: {local.cmd.run: [tgt: web1, arg: ['echo {{ data.post.service }} {{ data.user }} >> $ROOT/did']]}",
		"command": "a: {local.cmd.run: [tgt: web1, arg: ['echo out of disk; exit 3 # PRIVATE']]}\n" +
			"b: {local.test.echo: [tgt: 'web1 or PRIVATE*', tgt_type: compound, arg: [PRIVATE]]}\n" +
			"c: {local.cmd.run_all: [tgt: web1, arg: ['echo PRIVATE; exit 4']]}",
		"run":   "go: {runner.state.orch: [args: [mods: run]]}",
		"later": "go: {local.event.send: [tgt: web1, arg: [later, {word: PRIVATE}]]}",
	}, Map{"later": "salt://later.sls"}, Map{"webhooks": Map{"restart": Map{
		"verify": "token", "schema": Map{"properties": Map{"service": Map{"enum": []string{"api"}, "default": "api"}}},
	}}})
	s.Files["salt/later.sls"] = "{{ data[data.data.word] }}"
	s.Files["salt/run.sls"] = "migrate: {salt.state: [tgt: web1, sls: migrate]}"
	s.Files["salt/migrate.sls"] = "fine: {cmd.run: [name: echo PRIVATE]}\n" +
		"schema: {cmd.run: [name: 'echo no login with {{ pillar.db_password }} >&2; exit 5']}"
	s.Files["pillar/top.sls"], s.Files["pillar/db.sls"] = "base: {'*': [db]}", "db_password: PRIVATE-password"
	fleet := harness.Start(t, s)
	token := func(name, rule string) string {
		return strings.TrimSpace(brine(t, fleet, "token", "create", name, rule).Stdout)
	}
	ci, other, junior := token("ci", "@hook"), token("other", "@hook"), token("junior", "{'@hook': [restart]}")
	as := func(token, method, path string, body any) harness.Reply {
		return fleet.HTTP(method, path, body, "X-Auth-Token", token)
	}

	t.Log("an action needs a login, its rule and a body that fits")
	assert.Equal(t, http.StatusUnauthorized, as("", "POST", "/hook/restart", Map{"service": "db"}).Status)
	assert.Equal(t, http.StatusForbidden, as(junior, "POST", "/hook/restart/below", Map{}).Status)
	assert.Equal(t, Map{"success": false, "status": 422.0, "return": "'service' must be one of api", "field": "service"},
		as(ci, "POST", "/hook/restart/below", Map{"service": "db"}).JSON)
	assert.Equal(t, http.StatusOK, as(junior, "POST", "/hook/restart?wait", nil).Status)
	assert.Equal(t, "api token:junior\n", fleet.Read("did"))
	assert.Regexp(t, `(?s)restart \w{8}-.*restart/below`, fleet.HTTP("GET", "/audit?action=post_hook", nil).Text)

	for hook, cause := range map[string]string{
		"command": "(cmd.run) ended as failed on web1: retcode 3: out of disk",
		"run":     "schema: retcode 5: no login with **********",
		"later":   "salt://later.sls: it failed",
	} {
		reply := as(ci, "POST", "/hook/"+hook+"?wait", nil)
		require.Equal(t, http.StatusFailedDependency, reply.Status, reply.Text)
		assert.Contains(t, reply.Text, cause)
		path := "/traces/" + dig(reply.JSON, "event").(string)
		assert.Regexp(t, `PRIVATE|\*{10}`, fleet.HTTP("GET", path, nil).Text, "there is something to withhold")
		traced := as(ci, "GET", path, nil)
		assert.NotContains(t, reply.Text+traced.Text, "PRIVATE")
		jid := dig(traced.JSON, "root", "children", 0, "children", 0, "id").(string)
		assert.Equal(t, http.StatusForbidden, as(ci, "GET", "/jobs/"+jid, nil).Status)
		assert.NotContains(t, as(other, "GET", path, nil).Text, "web1")
	}

	command := harness.Command(t, "brine", "hook", "command", "--wait", "--url", fleet.URL)
	command.Env = append(command.Environ(), "BRINE_TOKEN="+ci)
	result := harness.Spawn(t, command).Wait()
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stdout, "✗ web1 retcode 3: out of disk")
	assert.NotContains(t, result.Stdout+result.Stderr, "PRIVATE")
}
