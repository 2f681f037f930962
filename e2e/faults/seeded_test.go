package faults_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-sh/brine/e2e/harness"
)

var (
	faultCount = flag.Int("faults", 40, "how many faults the seeded test makes")
	seed       = flag.Uint64("seed", 1, "picks the faults and their order")
)

// The agent "steady" is never killed, so all of its tasks must return.
var agentIDs = []string{"steady", "web1", "web2"}

// Each piece of work writes to one log as it begins and ends. Those whose number ends in 7 then fail.
var workFiles = map[string]string{
	"work": "#!/bin/sh\necho \"begin $1\" >> $SHARED/log\nsleep 0.05\necho \"end $1\" >> $SHARED/log\ncase $1 in *7) exit 1;; esac\n",
	"reactor/command.sls": `
command:
  local.cmd.run:
    - tgt: {{ data.post.agent }}
    - ttl: 3600
    - arg: ["$ROOT/work command-{{ data.post.n }}"]
`,
	"reactor/run.sls": `
run:
  runner.state.orchestrate:
    - args:
      - mods: run
      - pillar: {number: {{ data.post.n }}}
`,
	"salt/second.sls": "$ROOT/work second-{{ pillar.number }}: cmd.run\n",
	"reactor/rollout.sls": `
rollout:
  runner.state.orchestrate:
    - args:
      - mods: rollout
      - pillar: {number: {{ data.post.n }}}
`,
	"salt/wave.sls": "$ROOT/work {{ pillar.part }}-{{ grains.id }}-{{ pillar.number }}-0: cmd.run\n",
	// In every other rollout the second wave is unhealthy.
	"salt/health.sls": `
{% set sick = grains.id == 'web1' and pillar.number % 16 == 2 %}
health: test.{{ 'fail' if sick else 'succeed' }}_without_changes
`,
	"salt/rollout.sls": `
waves:
  salt.rollout:
    - tgt: '*'
    - sls: wave
    - ttl: 3600
    - waves: 1
    - check: health
    - pillar: {part: wave, number: {{ pillar.number }}}
    - rollback: {pillar: {part: back, number: {{ pillar.number }}}}
`,
	"salt/run.sls": `
{% set n = pillar.number %}
first:
  salt.function: [name: cmd.run, tgt: web1, ttl: 3600, arg: ["$ROOT/work first-{{ n }}-0"]]
announce:
  salt.function: [name: event.send, tgt: steady, ttl: 3600, arg: ["passed/{{ n }}"], require: [salt: first]]
hear:
  salt.wait_for_event: [name: "passed/{{ n }}", id_list: [steady], timeout: 3600, require: [salt: announce]]
pause:
  salt.runner: [name: test.sleep, arg: [0], require: [salt: hear]]
second:
  salt.state: [sls: second, tgt: web2, ttl: 3600, pillar: {number: {{ n }}}, require: [salt: pause]]
third:
  cmd.run: [name: "$ROOT/work third-{{ n }}-0", require: [salt: second]]
`,
}

var workSettings = Map{"reactor": []Map{
	{"salt/netapi/hook/command": []string{"$ROOT/reactor/command.sls"}},
	{"salt/netapi/hook/run": []string{"$ROOT/reactor/run.sls"}},
	{"salt/netapi/hook/rollout": []string{"$ROOT/reactor/rollout.sls"}},
}}

// The seed fixes the faults, their order and their spacing; what they happen to hit is up to the machine.
func TestWorkSurvivesSeededFaults(t *testing.T) {
	t.Logf("%d faults, seed %d", *faultCount, *seed)
	c := startCluster(t, workFiles, workSettings, agentIDs...)
	flow := startFlow(c)
	defer flow.stop()
	made := makeFaults(c, rand.New(rand.NewPCG(*seed, 0)), *faultCount)
	harness.Until(t, "the last hooks are acknowledged", func() bool {
		c.reviveAll()
		return flow.wound()
	})
	awaitQuiet(c)
	t.Logf("faults: %v", made)
	checkHooks(c, flow.acknowledged)
	checkJobs(c)
}

type fault struct {
	name string
	// share is how many of each round of faults are of this kind.
	share int
	make  func()
}

func makeFaults(c *cluster, random *rand.Rand, count int) map[string]int {
	var paused sync.WaitGroup
	defer paused.Wait()
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(random.Int64N(int64(most-least)))
	}
	anyServer := func() *server { return c.servers[random.IntN(2)] }
	cut := func(p *proxy) { p.cutAnswers(between(20*time.Millisecond, 250*time.Millisecond)) }
	pause := func(least, most time.Duration) {
		wake, lasting := anyServer().pause(), between(least, most)
		paused.Go(func() { time.Sleep(lasting); wake() })
	}
	kinds := []fault{
		{"server killed", 5, func() { anyServer().process.Kill() }},
		{"agent killed", 6, func() { c.agents[agentIDs[1+random.IntN(2)]].process.Kill() }},
		{"Postgres killed", 2, func() { c.database.crash() }},
		{"failover to a synchronous standby", 1, c.failOver},
		{"answers to agents cut", 7, func() { cut(anyServer().toAgents) }},
		{"answers to hooks cut", 6, func() { cut(anyServer().toAPI) }},
		{"answers from Postgres cut", 8, func() { cut(anyServer().toDatabase) }},
		{"server paused briefly", 4, func() { pause(100*time.Millisecond, 1500*time.Millisecond) }},
		{"server paused until given up", 1, func() { pause(11*time.Second, 14*time.Second) }},
	}
	made := map[string]int{}
	var round []fault
	for range count {
		if len(round) == 0 {
			for _, kind := range kinds {
				for range kind.share {
					round = append(round, kind)
				}
			}
			random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		}
		round[0].make()
		made[round[0].name]++
		round = round[1:]
		time.Sleep(between(0, 300*time.Millisecond))
		c.reviveAll()
		time.Sleep(between(100*time.Millisecond, 600*time.Millisecond))
	}
	return made
}

// flow posts numbered hooks to either server, and repeats each under its key until it is acknowledged.
type flow struct {
	cluster  *cluster
	mutex    sync.Mutex
	last     int
	stopping bool
	// acknowledged holds each hook's event, by its number.
	acknowledged map[int]string
}

func startFlow(c *cluster) *flow {
	f := &flow{cluster: c, acknowledged: map[int]string{}}
	for range 3 {
		go func() {
			for n, more := f.next(); more; n, more = f.next() {
				f.send(n)
				time.Sleep(150 * time.Millisecond)
			}
		}()
	}
	return f
}

func (f *flow) next() (n int, more bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.stopping {
		f.last++
	}
	return f.last, !f.stopping
}

func (f *flow) send(n int) {
	path := "/hook/command"
	if n%4 == 1 {
		path = "/hook/run"
	} else if n%8 == 2 {
		path = "/hook/rollout"
	}
	body := fmt.Sprintf(`{"n": %d, "agent": %q}`, n, agentIDs[n%len(agentIDs)])
	for try := n / 4; f.cluster.t.Context().Err() == nil; try++ {
		if event := post("http://"+f.cluster.servers[try%2].toAPI.address()+path, fmt.Sprint(n), body); event != "" {
			f.mutex.Lock()
			defer f.mutex.Unlock()
			f.acknowledged[n] = event
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// post returns the event's id, or "" if the hook was not acknowledged.
func post(url, key, body string) string {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	request.Close = true
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json"}, "Idempotency-Key": {key},
	}
	answer, err := (&http.Client{Timeout: time.Second}).Do(request)
	if err != nil {
		return ""
	}
	defer answer.Body.Close()
	var said struct{ Event string }
	if json.NewDecoder(answer.Body).Decode(&said) != nil || answer.StatusCode != http.StatusOK {
		return ""
	}
	return said.Event
}

func (f *flow) stop() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.stopping = true
}

// wound stops the flow, and tells whether all that it began to send has been acknowledged.
func (f *flow) wound() bool {
	f.stop()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return len(f.acknowledged) == f.last
}
