package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/brine-sh/brine/tools/internal/rig"
)

// rows are measured in this order. Each checks the result of its work, so that a wrong answer is never a fast one.
var rows = []struct {
	name    string
	measure func(*fleet) (float64, error)
}{
	{"server_mib", func(f *fleet) (float64, error) { return memory(f.serverPIDs), nil }},
	{"agent_mib", func(f *fleet) (float64, error) { return memory(f.agentPIDs) / agents, nil }},
	{"ping_one_ms", timed(20, func(f *fleet, _ int) error { return f.ping("web0", 1) })},
	{"ping_ten_ms", timed(10, func(f *fleet, _ int) error { return f.ping("*", agents) })},
	{"hook_to_state_ms", timed(10, deploy)},
	{"noop_200_states_ms", timed(3, converge)},
	{"orchestrate_20_steps_ms", timed(3, orchestrate)},
	{"call_local_ms", timed(5, callLocal)},
	{"reactions_per_s", reactionsPerSecond},
	{"hooks_per_s", hooksPerSecond},
}

// memory includes what the daemons started: Postgres, or Salt's workers.
func memory(pids []int) (total float64) {
	for _, pid := range pids {
		total += rig.Memory(rig.Family(pid)...)
	}
	return total
}

// timed does the work once to warm up, as round 0, and then gives the median of some more rounds.
func timed(rounds int, work func(f *fleet, round int) error) func(*fleet) (float64, error) {
	const rest = 50 * time.Millisecond
	return func(f *fleet) (float64, error) {
		round := -1
		next := func() error {
			round++
			return work(f, round)
		}
		if _, err := rig.MedianTime(1, rest, next); err != nil {
			return 0, err
		}
		taken, err := rig.MedianTime(rounds, rest, next)
		return rig.Milliseconds(taken), err
	}
}

func deploy(f *fleet, round int) error {
	revision := fmt.Sprint("r", round)
	if err := f.Post(f.ctx, "/hook/deploy", object{"revision": revision}, nil); err != nil {
		return err
	}
	return rig.Until(f.ctx, time.Millisecond, "the release is written", func() bool {
		text, _ := os.ReadFile(f.Path("release"))
		return string(text) == revision+"\n"
	})
}

type stateResults map[string]struct {
	Result  bool
	Changes object
}

// check fails unless there are just that many states, and all succeeded, with changes or without.
func (results stateResults) check(count int, changed bool) error {
	if len(results) != count {
		return fmt.Errorf("%d states ran, not %d", len(results), count)
	}
	for id, state := range results {
		if !state.Result || (len(state.Changes) > 0) != changed {
			return fmt.Errorf("%s gave %+v", id, state)
		}
	}
	return nil
}

func converge(f *fleet, round int) error {
	var byAgent map[string]stateResults
	chunk := object{"client": "local", "tgt": "web1", "fun": "state.apply", "arg": []string{"many"}, "timeout": 120}
	if err := f.Call(f.ctx, chunk, &byAgent); err != nil {
		return err
	}
	return byAgent["web1"].check(states, round == 0)
}

func orchestrate(f *fleet, _ int) error {
	var run struct{ Data map[string]stateResults }
	err := f.Call(f.ctx, object{"client": "runner", "fun": "state.orchestrate", "mods": "orch.chain"}, &run)
	if err != nil {
		return err
	}
	var results stateResults
	for _, results = range run.Data { // Its one key is the server's id.
	}
	return results.check(steps, true)
}

func callLocal(f *fleet, _ int) error {
	call := exec.CommandContext(f.ctx, filepath.Join(f.bin, "salt-call"), "-c", f.Path("web2"), "--local", "test.ping")
	printed, err := call.Output()
	if err == nil && !bytes.Contains(printed, []byte("True")) {
		return fmt.Errorf("salt-call printed %q", printed)
	}
	return err
}

func reactionsPerSecond(f *fleet) (float64, error) {
	const hooks, senders = 300, 8
	if err := os.Mkdir(f.Path("marks"), 0o755); err != nil {
		return 0, err
	}
	began := time.Now()
	var sending errgroup.Group
	sending.SetLimit(senders)
	for n := range hooks {
		sending.Go(func() error {
			return f.Post(f.ctx, "/hook/mark", object{"minion": fmt.Sprint("web", n%agents), "n": n}, nil)
		})
	}
	if err := sending.Wait(); err != nil {
		return 0, err
	}
	err := rig.Until(f.ctx, 10*time.Millisecond, "every reaction has made its file", func() bool {
		marks, _ := os.ReadDir(f.Path("marks"))
		return len(marks) == hooks
	})
	return hooks / time.Since(began).Seconds(), err
}

var wrkRate = regexp.MustCompile(`Requests/sec:\s+([\d.]+)`)

// hooksPerSecond uses wrk, since a client in Go would take much of the CPU that the server is measured on.
func hooksPerSecond(f *fleet) (float64, error) {
	script := "wrk.method = 'POST'\nwrk.headers['Content-Type'] = 'application/json'\n" +
		`wrk.body = '{"ref": "refs/heads/main", "padding": "` + strings.Repeat("x", 1000) + `"}'`
	if err := f.Write("post.lua", script); err != nil {
		return 0, err
	}
	wrk := exec.CommandContext(f.ctx, "wrk", "-t1", "-c32", "-d5s", "-s", f.Path("post.lua"), f.URL+"/hook/unmatched")
	printed, err := wrk.CombinedOutput()
	rate := wrkRate.FindSubmatch(printed)
	if err != nil || rate == nil || bytes.Contains(printed, []byte("Non-2xx")) {
		return 0, fmt.Errorf("wrk ended with %s, and printed:\n%s", wrk.ProcessState, printed)
	}
	return strconv.ParseFloat(string(rate[1]), 64)
}
