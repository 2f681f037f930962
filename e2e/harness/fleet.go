// Package harness runs the real binary for tests: a server with its private Postgres, and agents, on loopback and
// from Salt's config files.
//
//	fleet := harness.Start(t, harness.Spec{
//		Files:  map[string]string{"salt/web.sls": "..."},
//		Server: harness.Map{"reactor": ...},
//		Agents: map[string]harness.Map{"web1": nil},
//	})
//	fleet.Hook("deploy/web", harness.Map{"version": "2"})
//	fleet.AwaitFile("scratch/web1/version", "2")
package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Map is settings, or a JSON object.
type Map = map[string]any

// The login that may do everything, through the `file` eauth. The users are in etc/users.
const (
	AdminUser     = "admin"
	AdminPassword = "admin-pass"
)

// Spec describes a fleet. In its files and settings, $ROOT stands for the fleet's folder.
type Spec struct {
	// Files are by path under the folder. States go in salt/, and pillar in pillar/.
	Files map[string]string
	// Server is laid over the server's settings, and a mapping in it over the mapping of that name.
	Server Map
	// Agents holds each agent's own settings, by id. Its grain `scratch` names the folder scratch/ID, for states to
	// write to.
	Agents map[string]Map
	// Env holds NAME=value pairs for the server, the agents and their salt-call.
	Env []string
}

// Fleet is one server and its agents. All are stopped when the test ends, and if it failed their logs are shown.
type Fleet struct {
	Root string
	// URL is the API's address, and Token the admin's, once the server has started.
	URL, Token string
	AgentPort  int
	// Server is the latest server process, and Agents holds each agent's.
	Server *Process
	Agents map[string]*Process
	// Programs is the folder of another build, from which servers and agents are started while it is set.
	Programs string

	t       testing.TB
	spec    Spec
	started []*Process
}

// Start returns a fleet whose server is up, and whose agents are accepted and answer.
func Start(t testing.TB, spec Spec) *Fleet {
	t.Helper()
	f := New(t, spec)
	f.StartServer()
	f.Join(slices.Sorted(maps.Keys(spec.Agents))...)
	return f
}

// New writes a fleet's files, and starts nothing.
func New(t testing.TB, spec Spec) *Fleet {
	t.Helper()
	apiPort := FreePort(t)
	f := &Fleet{t: t, spec: spec, Root: t.TempDir(), AgentPort: FreePort(t), Agents: map[string]*Process{}}
	f.URL = fmt.Sprintf("http://127.0.0.1:%d", apiPort)
	t.Cleanup(f.close)
	f.Write("etc/users", AdminUser+":"+AdminPassword+"\n")
	for path, text := range spec.Files {
		f.Write(path, text)
	}
	f.writeSettings("etc/master", spec.Server, Map{
		"root_dir": "$ROOT/server", "interface": "127.0.0.1", "ret_port": f.AgentPort,
		// A busy machine may take more than the usual five seconds to start a job.
		"timeout":      Patience.Seconds(),
		"file_roots":   Map{"base": []string{"$ROOT/salt"}},
		"pillar_roots": Map{"base": []string{"$ROOT/pillar"}},
		"netapi_enable_clients": strings.Fields(
			"local local_async local_batch local_subset runner runner_async wheel wheel_async"),
		"external_auth": Map{
			"file": Map{"^filename": "$ROOT/etc/users", AdminUser: []string{".*", "@runner", "@wheel", "@jobs"}},
		},
		"rest_cherrypy": Map{"host": "127.0.0.1", "port": apiPort, "disable_ssl": true},
	})
	return f
}

// For returns the same fleet for a subtest, to which its failures then go.
func (f *Fleet) For(t testing.TB) *Fleet {
	same := *f
	same.t, same.started = t, nil
	t.Cleanup(func() { f.Server, f.Token, f.started = same.Server, same.Token, append(f.started, same.started...) })
	return &same
}

func (f *Fleet) close() {
	for _, process := range slices.Backward(f.started) {
		// Deferred, so that one which fails the test does not leave the rest running.
		defer func() {
			if f.t.Failed() {
				f.t.Logf("%s\n%s", process.cmd, process.Stderr())
			}
		}()
		if process != f.Server {
			process.Kill()
		}
	}
	if f.Server != nil {
		f.Server.Stop()
	}
	Until(f.t, "Postgres stops", func() bool { return !IsAlive(f.PostgresPID()) })
}

var handedOut sync.Map

// FreePort returns a loopback port that nothing listens on. It lies below those that the kernel gives to outgoing
// connections, one of which could otherwise take it first.
func FreePort(t testing.TB) int {
	t.Helper()
	const first, count = 10000, 20000
	for range count {
		port := first + rand.IntN(count)
		if _, taken := handedOut.LoadOrStore(port, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			require.NoError(t, listener.Close())
			return port
		}
	}
	require.Fail(t, "no port is free")
	return 0
}

// Path returns a path under the fleet's folder.
func (f *Fleet) Path(path string) string { return filepath.Join(f.Root, path) }

// Write makes a file and its folders. One that starts with "#!/" is executable.
// It replaces the file in one step, since a server or an agent may be reading it.
func (f *Fleet) Write(path, text string) {
	f.t.Helper()
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(text, "#!/") {
		mode = 0o755
	}
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.Path(path)), 0o755))
	require.NoError(f.t, atomicfile.Rewrite(f.Path(path), []byte(strings.ReplaceAll(text, "$ROOT", f.Root)), mode))
}

// Read returns a file's text, or "" if there is no such file.
func (f *Fleet) Read(path string) string {
	f.t.Helper()
	text, err := os.ReadFile(f.Path(path))
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(f.t, err)
	}
	return string(text)
}

// AwaitFile waits until a file holds some text.
func (f *Fleet) AwaitFile(path, part string) {
	f.t.Helper()
	Until(f.t, fmt.Sprintf("%s holds %q", path, part), func() bool { return strings.Contains(f.Read(path), part) })
}

func (f *Fleet) writeSettings(path string, own, usual Map) {
	f.t.Helper()
	for key, item := range own {
		inner, isMap := item.(Map)
		if base, wasMap := usual[key].(Map); isMap && wasMap {
			maps.Copy(base, inner)
		} else {
			usual[key] = item
		}
	}
	text, err := json.MarshalIndent(usual, "", " ")
	require.NoError(f.t, err)
	f.Write(path, string(text))
}

func (f *Fleet) daemon(program, dir string) *Process {
	f.t.Helper()
	cmd := Command(f.t, program, "-c", f.Path(dir))
	if f.Programs != "" {
		cmd.Path = filepath.Join(f.Programs, program)
	}
	cmd.Env = append(cmd.Env, f.spec.Env...)
	process := spawn(f.t, cmd)
	f.started = append(f.started, process)
	return process
}

// StartServer starts the server, or starts it again, and logs in.
func (f *Fleet) StartServer() {
	f.t.Helper()
	f.Server = f.daemon("salt-master", "etc")
	f.AwaitLogin()
}

// CrashServer is kill -9 of the server, and a new start.
func (f *Fleet) CrashServer() {
	f.t.Helper()
	f.Server.Kill()
	f.StartServer()
}

// StartAgent starts an agent, or starts it again, and does not wait for it. It need not be in the Spec.
func (f *Fleet) StartAgent(id string) {
	f.t.Helper()
	require.NoError(f.t, os.MkdirAll(f.Path("scratch/"+id), 0o755))
	f.writeSettings("agents/"+id+"/minion", f.spec.Agents[id], Map{
		"id": id, "root_dir": "$ROOT/agents/" + id, "master": "127.0.0.1", "master_port": f.AgentPort,
		"acceptance_wait_time": 1, "grains": Map{"scratch": "$ROOT/scratch/" + id},
	})
	f.Agents[id] = f.daemon("salt-minion", "agents/"+id)
}

// Join starts new agents, accepts their keys, and waits until they answer.
func (f *Fleet) Join(ids ...string) {
	f.t.Helper()
	for _, id := range ids {
		f.StartAgent(id)
	}
	for _, id := range ids {
		f.AwaitKey(id, "minions_pre")
		f.Wheel("key.accept", Map{"match": id})
	}
	f.AwaitOnline(ids...)
}

// AwaitKey waits until an agent's key is in one of key.list_all's groups.
func (f *Fleet) AwaitKey(id, group string) {
	f.t.Helper()
	Until(f.t, id+" is in "+group, func() bool {
		ids, _ := Dig(f.Wheel("key.list_all", nil), group).([]any)
		return slices.Contains(ids, any(id))
	})
}

// AwaitOnline waits until each agent answers a ping.
func (f *Fleet) AwaitOnline(ids ...string) {
	f.t.Helper()
	for _, id := range ids {
		Until(f.t, id+" answers", func() bool { return f.Local(id, "test.ping")[id] == true })
	}
}

// PostgresPID returns the pid that the private Postgres last wrote down, or 0.
func (f *Fleet) PostgresPID() int {
	f.t.Helper()
	line, _, _ := strings.Cut(f.Read("server/var/lib/brine/postgres/cluster/data/postmaster.pid"), "\n")
	pid, _ := strconv.Atoi(line)
	return pid
}

// IsAlive tells whether a process runs. It takes a zombie for dead: in a container, nothing may ever reap it.
func IsAlive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z")
}

// CLI runs salt, salt-run or salt-key on the server's host.
func (f *Fleet) CLI(program string, args ...string) Result {
	f.t.Helper()
	return f.SpawnCLI(program, args...).Wait()
}

// SpawnCLI is CLI without the wait.
func (f *Fleet) SpawnCLI(program string, args ...string) *Process {
	f.t.Helper()
	return Spawn(f.t, Command(f.t, program, append([]string{"-c", f.Path("etc")}, args...)...))
}

// Call runs salt-call on an agent that has been started.
func (f *Fleet) Call(id string, args ...string) Result {
	f.t.Helper()
	cmd := Command(f.t, "salt-call", append([]string{"-c", f.Path("agents/" + id)}, args...)...)
	cmd.Env = append(cmd.Env, f.spec.Env...)
	return Spawn(f.t, cmd).Wait()
}
