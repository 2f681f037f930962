package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

// TestThePagesOfAJobARunAndAnEvent tells its stories on one fleet, in one browser.
func TestThePagesOfAJobARunAndAnEvent(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Agents: map[string]Map{"web1": nil, "web2": nil},
		Server: Map{
			"reactor": []Map{{"salt/netapi/hook/push": []string{"salt://push.sls"}}}, "pillar_safe_render_error": false,
		},
		Files: map[string]string{
			"salt/push.sls": "ping: {local.test.ping: [tgt: web1]}",
			"salt/app.sls": `
prepare: {cmd.run: [name: 'echo ran >> {{ grains.scratch }}/runs']}
health: {cmd.run: [name: 'test ! -e {{ grains.scratch }}/broken']}`,
			"salt/gate.sls": `
go live: {salt.approval: [name: 'Ship 2.4.0 to all of Europe? 🚀', timeout: {{ pillar.get('timeout', 600) }}]}
announce: {salt.function: [name: test.ping, tgt: web1]}`,
		},
	})
	b := asAdmin(t, fleet)
	for name, story := range map[string]func(*testing.T, *harness.Fleet, *browser){
		"diff": aDiffHasALineForEachSide, "output": outputReadsAsItWasPrinted, "render": aFaultInAFileIsShownWithItsLine,
		"retry of a job": aJobIsRetriedWhole, "retry of a run": aRetryOfARunKeepsWhatSucceeded,
		"replay": aReplayIsLinkedBothWays, "nested approval": aNestedApprovalIsFound,
		"late decision": aLateDecisionLearnsOfTheFirst, "cancel": aCancellationNamesItsAuthor,
		"not run": stepsThatNeverRanAreNoFailures,
	} {
		t.Run(name, func(t *testing.T) { story(t, fleet.For(t), &browser{t, b.ctx, b.base}) })
	}
}

func startOn(fleet *harness.Fleet, target, function string, args ...any) string {
	started := fleet.Low(Map{"client": "local_async", "tgt": target, "fun": function, "arg": args})
	return harness.Dig(started, "jid").(string)
}

func startRun(fleet *harness.Fleet, sls string, kwargs Map) string {
	return harness.Dig(fleet.Low(Map{
		"client": "runner_async", "fun": "state.orchestrate", "arg": []string{sls}, "kwarg": kwargs,
	}), "jid").(string)
}

// open shows a job's page, once it has a status.
func (b *browser) open(jid, status string) {
	b.t.Helper()
	b.visit("/jobs/" + jid)
	b.await("#status", status)
}

func (b *browser) press(selector string) {
	b.t.Helper()
	b.load(chromedp.Click(chromedp.CSS(selector)))
}

// shownID is the id of the job or event whose page this is.
func (b *browser) shownID() string { return evaluate[string](b, `location.pathname.split("/").pop()`) }

func aDiffHasALineForEachSide(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("salt/version.sls", "{{ grains.scratch }}/version: {file.managed: [source: salt://version.txt]}")
	fleet.Write("salt/version.txt", "2.0.0")
	fleet.Write("scratch/web1/version", "1.0.0")
	assert.Regexp(t, `-1.0.0\n +\\ No newline at end of file\n +\+2.0.0\n`,
		fleet.CLI("salt", "web1", "state.apply", "version", "test=True").Stdout)

	b.open(startOn(fleet, "web1", "state.apply", "version"), "succeeded")
	assert.Equal(t, "-1.0.0\n", b.text(".removed"))
	assert.Equal(t, "+2.0.0\n", b.text(".added"))
	b.fits("job-diff")
}

func outputReadsAsItWasPrinted(t *testing.T, fleet *harness.Fleet, b *browser) {
	const colours = `printf '\033[1;31mFAIL\033[0m <b>cart</b> \033[32mok\033[0m \033[33mslow \033[34mblue ` +
		`\033[35mpink \033[36mcyan\033[0m\033[2K\033]0;title\007 🚀 Zoë\n'`
	fleet.Write("colours.sh", colours)
	fleet.Write("salt/loud.sls", fmt.Sprintf("tests: {cmd.run: [name: sh %s]}", fleet.Path("colours.sh")))
	const want = "FAIL <b>cart</b> ok slow blue pink cyan 🚀 Zoë"
	for _, call := range [][2]string{{"cmd.run", colours}, {"cmd.run_all", colours}, {"state.apply", "loud"}} {
		jid := startOn(fleet, "web1", call[0], call[1])
		b.open(jid, "succeeded")
		assert.Contains(t, b.text(".outcome"), want, call[0])
		assert.Equal(t, "FAIL", b.text(".ink-red.ink-bold"))
		assert.NotEqual(t, evaluate[string](b, `getComputedStyle(main).color`),
			evaluate[string](b, `getComputedStyle(document.querySelector(".ink-green")).color`))
		assert.NotContains(t, fleet.CLI("brine", "trace", jid).Stdout, "[1;31m")
	}
	b.fits("job-colours")

	fleet.Write("salt/long.sls", `build: {cmd.run: [name: "seq -f 'line %g of a build that has much to say' 3000"]}`)
	b.open(startOn(fleet, "web1", "state.apply", "long"), "succeeded")
	assert.NotContains(t, b.text("main"), "line 1500 ")
	b.fits("job-long")
	b.follow("Read it all as text")
	assert.Equal(t, 3000, strings.Count(b.text("body"), "much to say\n"))
	b.open(startOn(fleet, "web1", "cmd.run", "seq 30000"), "succeeded")
	b.follow("Text")
	assert.Len(t, strings.Fields(b.text("body")), 30000)

	t.Log("data inside data keeps its characters and its lines, and an argument hides nothing")
	data := Map{"commit": Map{"message": "Ship it 🚀\n\nZoë says 好"}}
	b.visit("/events/" + fleet.Hook("push", data))
	assert.Regexp(t, `message: \|-\n +Ship it 🚀\n\n +Zoë says 好`, b.text("#payload"))
	b.follow("Text")
	assert.Contains(t, b.text("body"), "Ship it 🚀")
	b.open(startOn(fleet, "web1", "test.arg", []any{data}, "\x1b]0;unseen\a"), "succeeded")
	b.do(chromedp.Click(chromedp.CSS("#arguments summary")))
	assert.Contains(t, b.text(".outcome"), "Ship it 🚀\n")
	assert.Regexp(t, `(?s)Ship it 🚀\n.*␛\]0;unseen␇`, b.text("#arguments"))
}

func aFaultInAFileIsShownWithItsLine(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("salt/bad.sls", "first: test.nop\n\n{{ no_such_name }}: test.nop\n")
	showsFault := func(jid, place string) {
		b.open(jid, "failed")
		assert.Contains(t, b.text(".outcome"), place)
		assert.NotRegexp(t, `\\n|outputter`, b.text(".outcome"))
	}
	showsFault(startRun(fleet, "bad", Map{}), "bad.sls:3")
	assert.Contains(t, b.text("#repeats"), "all of state.orchestrate again")
	b.fits("run-unrendered")
	showsFault(startOn(fleet, "web1", "state.apply", "bad"), "bad.sls:3")

	fleet.Write("pillar/top.sls", "base: {web1: [shop]}")
	defer fleet.Write("pillar/top.sls", "")
	fleet.Write("pillar/shop.sls", "port: 80\nhost: {{ no_such_name }}\n")
	showsFault(startOn(fleet, "web1", "state.apply", "app"), "shop.sls:2")
	b.fits("job-pillar")
	b.visit("/jobs/" + startOn(fleet, "web1", "pillar.items"))
	b.await(".outcome", "shop.sls:2")
	assert.NotContains(t, b.text(".outcome"), `\n`)
}
