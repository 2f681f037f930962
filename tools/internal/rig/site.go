// Package rig is what the benchmarks share: a throw-away site on loopback, and meters that read Linux's /proc.
package rig

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// masterConfig suits both brine and Salt. A benchmark adds its own settings in etc/master.d.
const masterConfig = `
root_dir: $ROOT/server
interface: 127.0.0.1
ret_port: $AGENT_PORT
publish_port: $PUBLISH_PORT
enable_fqdns_grains: false
file_roots: {base: [$ROOT/salt]}
pillar_roots: {base: [$ROOT/pillar]}
netapi_enable_clients: [local, local_async, runner, wheel]
external_auth: {file: {'^filename': $ROOT/etc/users, bench: ['.*', '@runner', '@wheel', '@jobs']}}
rest_cherrypy: {host: 127.0.0.1, port: $API_PORT, disable_ssl: true}
`

// stopTimeout is how long a daemon has to end before it is killed.
const stopTimeout = time.Minute

// Site is a temporary folder with a server's config, the daemons that run from it, and a client of its API.
type Site struct {
	Root, URL string
	AgentPort int
	// Transport carries the requests to the API.
	Transport http.Transport

	password, token string
	placeholders    *strings.Replacer
	daemons         []*exec.Cmd
}

// New writes a site's files, by their paths under its folder, and starts nothing.
func New(files map[string]string) (*Site, error) {
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp("", "brine-bench-")
	if err != nil {
		return nil, err
	}
	s := &Site{Root: root, URL: fmt.Sprint("http://127.0.0.1:", ports[0]), AgentPort: ports[1], password: rand.Text()}
	s.placeholders = strings.NewReplacer("$ROOT", root, "$API_PORT", fmt.Sprint(ports[0]),
		"$AGENT_PORT", fmt.Sprint(ports[1]), "$PUBLISH_PORT", fmt.Sprint(ports[2]))
	err = errors.Join(s.Write("etc/master", masterConfig), s.Write("etc/users", "bench:"+s.password+"\n"))
	for path, text := range files {
		err = errors.Join(err, s.Write(path, text))
	}
	if err != nil {
		s.Remove()
		return nil, err
	}
	return s, nil
}

// freePorts looks below the ports that the kernel gives to the agents, one of which could take it during a restart.
func freePorts(count int) (found []int, err error) {
	for port := 9000; port < 10000 && len(found) < count; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			_ = listener.Close()
			found = append(found, port)
		}
	}
	if len(found) < count {
		return nil, fmt.Errorf("fewer than %d ports are free between 9000 and 10000", count)
	}
	return found, nil
}

// Path returns a path under the site's folder.
func (s *Site) Path(path string) string { return filepath.Join(s.Root, path) }

// Write makes a file and its folders. $ROOT, $API_PORT and $AGENT_PORT in its text stand for the site's own.
func (s *Site) Write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(s.Path(path)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(s.Path(path), []byte(s.placeholders.Replace(text)), 0o600)
}

// Start runs a daemon until Stop, and returns its pid. It never sees the caller's DATABASE_URL.
func (s *Site) Start(program string, args ...string) (pid int, err error) {
	log, err := os.OpenFile(s.Path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	daemon := exec.Command(program, args...)
	daemon.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "DATABASE_URL=")
	})
	daemon.Stderr, daemon.SysProcAttr = log, &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		return 0, err
	}
	s.daemons = append(s.daemons, daemon)
	return daemon.Process.Pid, nil
}

// Stop ends the daemons, the newest first, and whatever they leave of their process groups.
func (s *Site) Stop() {
	for _, daemon := range slices.Backward(s.daemons) {
		kill := func() { _ = syscall.Kill(-daemon.Process.Pid, syscall.SIGKILL) } // The group may have ended.
		_ = daemon.Process.Signal(syscall.SIGTERM)
		late := time.AfterFunc(stopTimeout, kill)
		_ = daemon.Wait()
		late.Stop()
		kill()
	}
	s.daemons = nil
}

// Remove stops the site and deletes its folder.
func (s *Site) Remove() {
	s.Stop()
	_ = os.RemoveAll(s.Root)
}

// Explain adds the end of the daemons' log to an error, if there is one.
func (s *Site) Explain(err error) error {
	if err == nil {
		return nil
	}
	log, _ := os.ReadFile(s.Path("log"))
	return fmt.Errorf("%w\nthe log ends with:\n%s", err, log[max(0, len(log)-2000):])
}
