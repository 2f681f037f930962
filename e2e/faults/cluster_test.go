package faults_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/store/postgres"
)

type Map = harness.Map

// cluster is two servers on one durable Postgres, and agents that list both. Every connection goes through a proxy.
type cluster struct {
	t        *testing.T
	root     string
	database *pgxpool.Pool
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
	socket := c.startPostgres()
	for i := range c.servers {
		c.servers[i] = c.startServer(socket, files, settings)
	}
	for i, id := range agents {
		c.startAgent(id, c.servers[i%2], c.servers[1-i%2])
	}
	c.until("all agents are online", `SELECT count(*) = $1 FROM presence WHERE online AND agent = ANY ($2)`, len(agents), agents)
	return c
}

func (c *cluster) startPostgres() (socket string) {
	running, err := postgres.Start(c.t.Context(), postgres.Options{Dir: filepath.Join(c.root, "postgres")}, slog.New(slog.DiscardHandler))
	require.NoError(c.t, err)
	c.t.Cleanup(running.Close)
	c.database, err = pgxpool.New(c.t.Context(), running.URL)
	require.NoError(c.t, err)
	c.t.Cleanup(c.database.Close)
	address, err := url.Parse(running.URL)
	require.NoError(c.t, err)
	return filepath.Join(address.Query().Get("host"), ".s.PGSQL.5432")
}

func (c *cluster) startServer(socket string, files map[string]string, settings Map) *server {
	s := &server{toDatabase: newProxy(c.t, "unix", socket)}
	spec := harness.Spec{Files: map[string]string{}, Server: Map{
		"database_url": "postgres://brine@" + s.toDatabase.address() + "/postgres?sslmode=disable",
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
		reply, _ := s.Try("POST", "/login", Map{"username": harness.AdminUser, "password": harness.AdminPassword, "eauth": "file"})
		s.Token, _ = harness.Dig(reply.JSON, "return", 0, "token").(string)
		return s.Token != ""
	})
	return s
}

func (c *cluster) startAgent(id string, first, second *server) {
	dir := filepath.Join(c.root, id)
	settings, err := json.Marshal(Map{"id": id, "root_dir": dir, "master": []string{first.toAgents.address(), second.toAgents.address()}})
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

// killPostgres is kill -9 of the postmaster and its children. It returns once the next one has recovered.
func (c *cluster) killPostgres() {
	text, err := os.ReadFile(filepath.Join(c.root, "postgres/cluster/data/postmaster.pid"))
	require.NoError(c.t, err)
	postmaster, _, _ := strings.Cut(string(text), "\n")
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%s/task/%[1]s/children", postmaster))
	for _, each := range append([]string{postmaster}, strings.Fields(string(children))...) {
		pid, err := strconv.Atoi(each)
		require.NoError(c.t, err)
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have just ended.
	}
	c.database.Reset()
	c.until("Postgres is back", `SELECT pg_backend_pid() > 0`)
}

// until waits for a query to give true.
func (c *cluster) until(what, sql string, args ...any) {
	c.t.Helper()
	harness.Until(c.t, what, func() (holds bool) {
		return c.database.QueryRow(c.t.Context(), sql, args...).Scan(&holds) == nil && holds
	})
}

func rowsOf[T any](c *cluster, sql string, args ...any) []T {
	c.t.Helper()
	rows, err := c.database.Query(context.Background(), sql, args...)
	require.NoError(c.t, err)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	require.NoError(c.t, err)
	return found
}
