package reactions

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

// pair is two servers on one database and one tree. The agent polls the first.
type pair [2]*Fleet

func startPair(t *testing.T, rules, settings Map) pair {
	first := spec(nil, rules, settings)
	first.Server["database_url"] = testdb.New(t)
	a, b := harness.Start(t, first), harness.New(t, first)
	b.Write("etc/master", strings.ReplaceAll(b.Read("etc/master"), b.Path("reactor"), a.Path("reactor")))
	b.StartServer()
	return pair{a, b}
}

// push sends numbered hooks, to each server in turn.
func (p pair) push(hook string, count int, body Map) (events []string) {
	for n := range count {
		body["n"] = n
		events = append(events, p[n%2].Hook(hook, body))
	}
	return events
}

func TestTwoServersOnOneDatabase(t *testing.T) {
	t.Parallel()
	p := startPair(t, Map{
		"salt/netapi/hook/mark":    marking(nil),
		"salt/netapi/hook/push/*":  marking(Map{"debounce": 2, "key": "post:file"}),
		"salt/netapi/hook/limited": marking(Map{"rate_limit": Map{"count": 2, "per": 3600}}),
		"salt/netapi/hook/paced":   marking(Map{"rate_limit": Map{"per": 1}}),
	}, nil)
	for name, test := range map[string]func(*testing.T, pair){
		"jobs are made in the order of their tag": testOrder,
		"many pushes make one deploy":             testDebounce,
		"a rate limit":                            testRateLimit,
		"added rules":                             testAddedRules,
		"kill -9 in a burst":                      testKillInBurst,
	} {
		t.Run(name, func(t *testing.T) { test(t, pair{p[0].For(t), p[1].For(t)}) })
	}
}

func testOrder(t *testing.T, p pair) {
	sent, next := len(p.push("mark", 40, Map{"file": "order"})), 0
	command := regexp.MustCompile(`echo (\d+) >> \S+/order"`)
	for announcement := range p[0].Events("salt/job/*/new") {
		if found := command.FindStringSubmatch(announcement); found != nil {
			require.Equal(t, strconv.Itoa(next), found[1])
			next++
			if next == sent {
				break
			}
		}
	}
	assert.Equal(t, sent, next)
}

func testDebounce(t *testing.T, p pair) {
	events := p.push("push/a", 30, Map{"file": "site"})
	last := p[0].Hook("push/b", Map{"file": "site", "n": "last"})
	other := p[1].Hook("push/a", Map{"file": "other", "n": 1})
	passed := p[1].Hook("push/a", Map{"file": "site", "pass": true})
	p[1].CrashServer()

	for _, event := range []string{events[0], last, other, passed} {
		assert.Equal(t, "succeeded", verdict(p[0], event))
	}
	// On a busy machine, a pause between two pushes may let one through.
	deployed := marks(p[0], "site")
	assert.Less(t, len(deployed), 10)
	assert.Equal(t, "last", deployed[len(deployed)-1])
	assert.Equal(t, []string{"1"}, marks(p[0], "other"))
	stats := dig(p[0].Runner("reactor.stats", nil), p[0].Path("reactor/mark.sls"))
	assert.EqualValues(t, 31-len(deployed), dig(stats, "suppressed", "debounce"), stats)
	t.Log(brine(t, p[0], "trace", events[0]).Stdout)

	p[0].Write("reactor/mark.sls", "a: {local.test.ping: [tgt: web1]}")
	assert.Contains(t, dig(p[0].AwaitReactions(p[0].Hook("push/a", nil)), 0, "error"), "the event has no 'post:file'")
	p[0].Write("reactor/mark.sls", mark)
}

func testRateLimit(t *testing.T, p pair) {
	events := p.push("limited", 6, Map{"file": "limited"})
	for i, want := range []string{"dispatched", "dispatched", "suppressed", "suppressed", "suppressed"} {
		assert.Equal(t, want, dig(p[0].AwaitReactions(events[i]), 0, "status"), i)
	}
	assert.Contains(t, dig(p[0].AwaitReactions(events[4]), 0, "error"),
		"rate_limit held it back, and the later event "+events[5])
	assert.Equal(t, "running", dig(p[1].HTTP("GET", "/traces/"+events[2], nil).JSON, "verdict"))

	events = p.push("paced", 6, Map{"file": "paced"})
	assert.Equal(t, "succeeded", verdict(p[0], events[5]))
	assert.Contains(t, marks(p[0], "paced"), "5")
}

func testAddedRules(t *testing.T, p pair) {
	rule := Map{"event": "salt/netapi/hook/added", "reactors": "salt://absent.sls"}
	reacts := func() bool { return len(p[1].AwaitReactions(p[1].Hook("added", nil))) > 0 }
	assert.Equal(t, true, dig(p[0].Runner("reactor.add", rule), "status"))
	assert.Equal(t, Map{"status": false, "comment": "Reactor already exists."}, p[1].Runner("reactor.add", rule))
	p[1].CrashServer()
	assert.True(t, reacts())
	assert.Contains(t, p[1].Runner("reactor.list", nil), Map{"salt/netapi/hook/added": []any{"salt://absent.sls"}})
	assert.Equal(t, true, dig(p[0].Runner("reactor.delete", Map{"event": rule["event"]}), "status"))
	harness.Until(t, "the other server drops the rule", func() bool { return !reacts() })
}

func testKillInBurst(t *testing.T, p pair) {
	const senders, each = 4, 30
	var sending sync.WaitGroup
	events := make([]string, senders*each)
	for sender := range senders {
		sending.Go(func() {
			for n := sender * each; n < (sender+1)*each; n++ {
				// As a real sender would, it tries again at the other server.
				for try := n; events[n] == "" && try < n+1000; try++ {
					reply, _ := p[try%2].Try(http.MethodPost, "/hook/mark", Map{"file": "burst", "n": n},
						"Idempotency-Key", fmt.Sprint(n), "X-Auth-Token", p[0].Token)
					events[n], _ = dig(reply.JSON, "event").(string)
				}
			}
		})
	}
	p[0].AwaitFile("burst", "\n")
	p[1].Server.Kill()
	sending.Wait()
	for _, event := range events {
		require.Equal(t, "succeeded", verdict(p[0], event))
	}
	got := marks(p[0], "burst")
	slices.Sort(got)
	assert.Len(t, got, len(events))
	assert.Len(t, slices.Compact(got), len(events))
	p[1].StartServer()
}

func TestAScheduleFiresOnceAmongServers(t *testing.T) {
	t.Parallel()
	began := time.Now()
	p := startPair(t, nil, Map{"schedule": Map{
		"tick":  Map{"function": "event.send", "args": []string{"tick"}, "seconds": 1},
		"start": Map{"function": "event.send", "kwargs": Map{"tag": "start"}, "hours": 1, "run_on_start": true},
		"slow":  Map{"function": "test.sleep", "args": []int{600}, "seconds": 1},
		"off":   Map{"function": "event.send", "args": []string{"start"}, "seconds": 1, "enabled": false},
	}})
	count := int(time.Since(began).Seconds()) + 4
	awaitEvents(t, p[1], "tick", count)
	assert.GreaterOrEqual(t, time.Since(began).Seconds(), float64(count), "turns came faster than the interval")
	assert.Contains(t, awaitEvents(t, p[1], "brine/schedule/skipped", 1)[0]["reason"], "maxrunning")

	p[0].Server.Kill()
	p[1].Runner("event.send", Map{"tag": "start", "data": Map{"by": "hand"}})
	assert.Equal(t, "hand", awaitEvents(t, p[1], "start", 2)[1]["by"])
	awaitEvents(t, p[1], "tick", int(time.Since(began).Seconds())+1)
}
