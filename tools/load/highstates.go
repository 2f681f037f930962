package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/brine-sh/brine/tools/internal/rig"
)

const (
	// Each pillar file gives 4 kB, and each state file ten states.
	pillarFiles, stateFiles = 48, 30
	oneByOne                = 100
)

// realSizedFiles is a tree of 300 templated files, and a pillar of 190 kB in which each agent's id occurs throughout.
// All agents manage the same files, so that only the first highstate changes anything.
func realSizedFiles() map[string]string {
	files := maps.Clone(serverFiles)
	files["pillar/layout.jinja"] = `{% set layout = ` +
		`salt['grains.filter_by']({'default': {'home': '/srv', 'owner': 'app'}}) %}`
	files["salt/layout.jinja"] = `{% set layout = ` +
		`salt['grains.filter_by']({'default': {}}, merge=salt['pillar.get']('team0:unit0')) %}`
	files["salt/unit.j2"] = "{% from 'layout.jinja' import layout %}listen {{ layout.port }} for {{ name }}\n"
	addTree := func(root, prefix string, count int, text string) {
		files[root+"/top.sls"] = "base:\n  '*':\n"
		for i := range count {
			name := fmt.Sprint(prefix, i)
			files[root+"/top.sls"] += "    - " + name + "\n"
			files[root+"/"+name+".sls"] = "{% from 'layout.jinja' import layout %}" + strings.ReplaceAll(text, "NAME", name)
		}
	}
	addTree("pillar", "team", pillarFiles, `
NAME:
{% for n in range(30) %}
  unit{{ n }}:
    home: {{ layout.home }}/unit{{ n }}/{{ grains.id }}
    owner: {{ layout.owner }}
    port: {{ 9000 + n }}
    probe: https://unit{{ n }}.service.example.org/status/v2/ready
{% endfor %}`)
	addTree("salt", "role", stateFiles, `
{% for n in range(10) %}
NAME-unit-{{ n }}:
  file.managed:
    - name: $ROOT/managed/NAME-{{ n }}.conf
    - source: salt://unit.j2
    - template: jinja
    - makedirs: true
{% endfor %}`)
	return files
}

// realSizedWork measures highstates that change nothing: first one at a time, and then on every agent at once.
func (t *trial) realSizedWork() {
	t.timed(fmt.Sprint(t.highstates, " offer keys, are accepted, get pillar"), 1, t.joining("agent-", t.highstates))
	applyOne := func() error { return t.highstate("agent-0", 1) }
	t.timed("the highstate that writes the files", 1, applyOne)

	sizeBefore := t.databaseSize()
	serverBefore := rig.CPUTime(t.server.pid)
	t.timed("one that changes nothing", oneByOne, applyOne)
	t.print("the server's part of that CPU", "%9.1f ms",
		rig.Milliseconds((rig.CPUTime(t.server.pid)-serverBefore)/oneByOne))
	t.print("the database's growth for each", "%9.1f kB", float64(t.databaseSize()-sizeBefore)/1000/oneByOne)

	var hooks []time.Duration
	t.timed(fmt.Sprint(t.joined, " at once"), 1, func() error {
		ctx, applied := context.WithCancel(t.ctx)
		var sender errgroup.Group
		sender.Go(func() (err error) {
			hooks, err = t.timeHooks(ctx)
			return err
		})
		err := t.highstate("*", t.joined)
		applied()
		return errors.Join(err, sender.Wait())
	})
	if t.err != nil {
		return
	}
	t.print("an unrelated hook meanwhile, p99", "%9.1f ms", rig.Milliseconds(hooks[len(hooks)*99/100]))
	t.memory()
}

// highstate fails unless all of the target's tasks succeed. It leaves their results in the database.
func (t *trial) highstate(target string, expected int) error {
	var job struct{ JID string }
	chunk := object{"client": "local_async", "tgt": target, "fun": "state.highstate"}
	if err := t.server.Call(t.ctx, chunk, &job); err != nil {
		return err
	}
	if err := t.await("the highstate has ended", `SELECT ended_at IS NOT NULL FROM jobs WHERE jid = $1`,
		job.JID); err != nil {
		return err
	}
	var succeeded int
	err := t.database.QueryRow(t.ctx, `SELECT count(*) FROM tasks WHERE jid = $1 AND success`, job.JID).Scan(&succeeded)
	if err == nil && succeeded != expected {
		err = fmt.Errorf("%d highstates succeeded, not %d", succeeded, expected)
	}
	return err
}

// databaseSize counts only live rows, as a database that is vacuumed comes to.
func (t *trial) databaseSize() (size int64) {
	if t.err == nil {
		_, t.err = t.database.Exec(t.ctx, `VACUUM FULL`)
	}
	if t.err == nil {
		t.err = t.database.QueryRow(t.ctx, `SELECT pg_database_size(current_database())`).Scan(&size)
	}
	return size
}

// timeHooks sends up to 20 hooks a second until ctx ends, and returns their times, sorted. It uses curl, since a
// sender in this process would wait behind all the agents.
func (t *trial) timeHooks(ctx context.Context) (times []time.Duration, err error) {
	curl := exec.CommandContext(ctx, "curl", "--silent", "--rate", "20/s", "--json", "{}",
		"--header", t.server.TokenHeader(),
		"--write-out", "%{stderr}%{http_code} %{time_total}s\n", t.server.URL+"/hook/unmatched?n=[1-1000000]")
	var printed strings.Builder
	curl.Stderr = &printed
	if err := curl.Run(); ctx.Err() == nil {
		return nil, fmt.Errorf("curl ended early: %w: %s", err, printed.String())
	}
	for line := range strings.Lines(printed.String()) {
		taken, err := time.ParseDuration(strings.TrimSpace(strings.TrimPrefix(line, "200 ")))
		if err != nil {
			return nil, fmt.Errorf("a hook was answered with %s", line)
		}
		times = append(times, taken)
	}
	slices.Sort(times)
	return times, nil
}
