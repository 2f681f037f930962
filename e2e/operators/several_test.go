package operators

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func several(target string, functions, arguments list) Map {
	return Map{"client": "local", "tgt": target, "fun": functions, "arg": arguments, "full_return": true}
}

func testSeveralFunctions(t *testing.T, fleet *harness.Fleet) {
	salt := func(words ...string) harness.Result {
		return fleet.CLI("salt", append([]string{"--out=json", "--static"}, words...)...)
	}
	both := salt("*", "test.ping,cmd.run", ",echo hi")
	assert.Zero(t, both.Code)
	assert.Equal(t, Map{"web": Map{"test.ping": true, "cmd.run": "hi"}, "db": list{true, "hi"}}, parsed(t, both))
	assert.Equal(t, Map{"web": Map{"test.echo": "a,b", "cmd.run": "c"}},
		parsed(t, salt("--args-separator=+", "web", "test.echo,cmd.run", "text=a,b", "+", "echo c")))
	assert.Equal(t, 42, salt("web", "test.ping,test.ping").Code)

	twice := salt("web", "cmd.run,cmd.run", "echo bad; exit 3", ",", "echo good")
	assert.Equal(t, 1, twice.Code)
	assert.Equal(t, Map{"web": Map{"cmd.run": "bad"}}, parsed(t, twice), "a later return hides no failure")

	full := dig(fleet.Low(several("web", list{"no.such", "test.echo"}, list{list{}, list{"text=x"}})), "web")
	assert.Equal(t, "x", dig(full, "ret", "test.echo"))
	assert.Equal(t, Map{"no.such": 254.0, "test.echo": 0.0}, dig(full, "retcode"))
	jid := dig(full, "jid").(string)
	assert.Subset(t, fleet.Job(jid), Map{
		"Status": "failed", "Function": list{"no.such", "test.echo"},
		"Arguments": list{list{}, list{Map{"text": "x", "__kwarg__": true}}},
	})
	again := fleet.AwaitJob(dig(fleet.Runner("jobs.retry", Map{"jid": jid}), "jid").(string))
	assert.Equal(t, Map{"no.such": false, "test.echo": true}, dig(again, "Result", "web", "success"))
	assert.Equal(t, Map{"test.ping": true}, dig(fleet.Low(several("web", list{"test.ping"}, nil)), "web", "ret"))

	fleet.Write("runners/both.py", "import salt.client\ndef ask():\n"+
		"    return salt.client.LocalClient().cmd('web', ['test.ping', 'test.echo'], [[], ['x']])\n")
	assert.Equal(t, Map{"web": Map{"test.ping": true, "test.echo": "x"}}, fleet.Runner("both.ask", nil))
}

func testEachFunctionIsJudged(t *testing.T, fleet *harness.Fleet) {
	tester, touch := as(t, fleet, "tester"), list{list{}, list{"touch " + fleet.Path("touched")}}
	status := func(chunk Map) int { return tester.HTTP(http.MethodPost, "/", chunk).Status }
	assert.Equal(t, http.StatusForbidden, status(several("web", list{"test.ping", "cmd.run"}, touch)))
	assert.Equal(t, http.StatusBadRequest, status(several("web", list{"test.ping,cmd.run"}, list{touch})))
	assert.Equal(t, http.StatusBadRequest,
		status(Map{"client": "local", "tgt": "web", "fun": "test.ping,cmd.run", "arg": touch}))
	assert.Contains(t, tester.Runner("salt.execute", Map{"arg": list{"web", "test.ping,cmd.run", touch}}), "comma")

	fleet.Write("salt/say.sls", "say: {cmd.run: [name: \"echo {{ pillar.db_password }} {{ pillar.get('word', '') }}\"]}")
	marked := tester.Low(several("web", list{"test.ping", "state.apply"},
		list{list{}, list{"say", "pillar={word: '; touch " + fleet.Path("touched") + "'}"}}))
	assert.NotZero(t, dig(marked, "web", "retcode", "state.apply"), "their pillar stays text")
	assert.NoFileExists(t, fleet.Path("touched"))

	full := dig(fleet.Low(several("web", list{"pillar.get", "state.apply", "state.single"},
		list{list{"db_password"}, list{"say"}, list{"test.nop", "second"}})), "web")
	assert.Equal(t, Map{"pillar.get": 0.0, "state.apply": 0.0, "state.single": 0.0}, dig(full, "retcode"))
	assert.Equal(t, password, dig(full, "ret", "pillar.get"))
	assert.NotContains(t, fmt.Sprint(dig(full, "ret", "state.apply")), password)
	assert.NotContains(t, fmt.Sprint(fleet.Job(dig(full, "jid").(string))), password)

	private := dig(fleet.Low(several("web", list{"test.ping", "cmd.run"}, list{list{}, list{"id"}})), "web", "jid")
	assert.Equal(t, http.StatusForbidden, tester.HTTP(http.MethodGet, fmt.Sprint("/jobs/", private), nil).Status)

	assert.Equal(t, list{254.0, 0.0},
		dig(fleet.Low(several("db", list{"status.uptime", "test.ping"}, nil)), "db", "retcode"))
	fleet.Local("db", "grains.setvals", Map{"minion_blackout": true,
		"minion_blackout_whitelist": list{"test.ping", "grains.delkey"}})
	dark := dig(fleet.Low(several("db", list{"test.ping", "cmd.run"}, touch)), "db", "ret")
	fleet.Local("db", "grains.delkey", "minion_blackout")
	assert.Equal(t, true, dig(dark, 0))
	assert.Contains(t, dig(dark, 1), "blackout")
	assert.NoFileExists(t, fleet.Path("touched"))
}
