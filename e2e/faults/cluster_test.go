package faults_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type Map = harness.Map

// cluster is two servers on one durable Postgres, and agents that list both. Every connection goes through a proxy.
type cluster struct {
	t        *testing.T
	root     string
	database *database
	servers  [2]*server
	agents   map[string]*daemon
}

type server struct {
	*daemon
	*harness.Fleet
	toAPI, toAgents, toDatabase *proxy
}

// daemon is a program that is started again whenever it has ended, as under systemd.
type daemon struct {
	t            *testing.T
	program, dir string
	process      *harness.Process
	logs         []string
}

func newDaemon(t *testing.T, program, dir string) *daemon {
	d := &daemon{t: t, program: program, dir: dir}
	d.revive()
	t.Cleanup(func() {
		log := strings.Join(append(d.logs, d.process.Stderr()), "--- started again\n")
		for _, sign := range []string{"DATA RACE", "panic", "fatal error"} {
			if at := strings.Index(log, sign); at >= 0 {
				assert.Fail(t, "a log holds "+sign, "%s: %.6000s", dir, log[at:])
			}
		}
		if t.Failed() {
			t.Logf("%s ends with\n%s", dir, log[max(0, len(log)-6000):])
		}
	})
	return d
}

func (d *daemon) revive() {
	if d.process != nil {
		if !d.process.Ended() {
			return
		}
		d.logs = append(d.logs, d.process.Stderr())
	}
	d.process = harness.Spawn(d.t, harness.Command(d.t, d.program, "-c", d.dir))
}

// pause stops the process, until the function that it returns is called.
func (d *daemon) pause() (wake func()) {
	paused := d.process
	signal := func(signal syscall.Signal) {
		if !paused.Ended() {
			_ = syscall.Kill(paused.PID(), signal) // It may have just ended.
		}
	}
	signal(syscall.SIGSTOP)
	wake = func() { signal(syscall.SIGCONT) }
	d.t.Cleanup(wake)
	return wake
}

// startCluster returns once all agents are online. In files, $SHARED stands for a folder that all processes share.
func startCluster(t *testing.T, files map[string]string, settings Map, agents ...string) *cluster {
	c := &cluster{t: t, root: t.TempDir(), agents: map[string]*daemon{}}
	c.database = startDatabase(t, filepath.Join(c.root, "postgres"))
	for i := range c.servers {
		c.servers[i] = c.startServer(files, settings)
	}
	for i, id := range agents {
		c.startAgent(id, c.servers[i%2], c.servers[1-i%2])
	}
	c.database.until("all agents are online", `SELECT count(*) = $1 FROM presence WHERE online AND agent = ANY ($2)`,
		len(agents), agents)
	return c
}

func (c *cluster) startServer(files map[string]string, settings Map) *server {
	s := &server{toDatabase: newProxy(c.t, "unix", c.database.socket())}
	spec := harness.Spec{Files: map[string]string{}, Server: Map{
		"database_url": urlThrough(s.toDatabase.address()),
		"auto_accept":  true, "rest_cherrypy": Map{"webhook_disable_auth": true},
	}}
	maps.Copy(spec.Server, settings)
	for path, text := range files {
		spec.Files[path] = strings.ReplaceAll(text, "$SHARED", c.root)
	}
	s.Fleet = harness.New(c.t, spec)
	s.toAPI = newProxy(c.t, "tcp", strings.TrimPrefix(s.URL, "http://"))
	s.toAgents = newProxy(c.t, "tcp", fmt.Sprint("127.0.0.1:", s.AgentPort))
	s.daemon = newDaemon(c.t, "salt-master", s.Path("etc"))
	harness.Until(c.t, "a login succeeds", func() bool {
		reply, _ := s.Try("POST", "/login", Map{
			"username": harness.AdminUser, "password": harness.AdminPassword, "eauth": "file",
		})
		s.Token, _ = harness.Dig(reply.JSON, "return", 0, "token").(string)
		return s.Token != ""
	})
	return s
}

func (c *cluster) startAgent(id string, first, second *server) {
	dir := filepath.Join(c.root, id)
	settings, err := json.Marshal(Map{
		"id": id, "root_dir": dir, "master": []string{first.toAgents.address(), second.toAgents.address()},
	})
	require.NoError(c.t, err)
	require.NoError(c.t, os.MkdirAll(dir, 0o755))
	require.NoError(c.t, os.WriteFile(filepath.Join(dir, "minion"), settings, 0o644))
	c.agents[id] = newDaemon(c.t, "salt-minion", dir)
}

func (c *cluster) reviveAll() {
	for _, each := range c.servers {
		each.revive()
	}
	for _, each := range c.agents {
		each.revive()
	}
}

// failOver loses the primary's machine under load, with no word to the servers. For a moment their URL then leads to
// the synchronous standby as such.
func (c *cluster) failOver() {
	standby := c.database.startStandby()
	for _, each := range c.servers {
		each.toDatabase.leadTo(standby.socket())
		each.toDatabase.silence()
	}
	c.database.destroy()
	standby.promote()
	c.database = standby
	standby.until("a server has found the new primary", `SELECT max(heartbeat) > $1 FROM servers`, time.Now())
}

func rowsOf[T any](c *cluster, sql string, args ...any) []T {
	c.t.Helper()
	rows, err := c.database.Query(context.Background(), sql, args...)
	require.NoError(c.t, err)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	require.NoError(c.t, err)
	return found
}
