package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
)

type object = map[string]any

var serverFiles = map[string]string{
	"etc/master": `
root_dir: $ROOT/server
interface: 127.0.0.1
ret_port: $AGENT_PORT
timeout: 300
max_pending_keys: 100000
file_roots: {base: [$ROOT/salt]}
pillar_roots: {base: [$ROOT/pillar]}
netapi_enable_clients: [local, wheel]
external_auth: {file: {'^filename': $ROOT/etc/users, load: ['.*', '@wheel', '@jobs']}}
rest_cherrypy: {host: 127.0.0.1, port: $API_PORT, disable_ssl: true}
reactor:
  - salt/minion/new-*/start: [$ROOT/reactor/first.sls]
  - salt/netapi/hook/ping: [$ROOT/reactor/ping.sls]
`,
	"etc/users":         "load:$PASSWORD\n",
	"reactor/first.sls": "first:\n  local.state.highstate:\n    - tgt: {{ data.id }}\n",
	"reactor/ping.sls":  "ping:\n  local.test.ping:\n    - tgt: agent-0\n",
	"pillar/top.sls":    "base: {'*': [site]}\n",
	"pillar/site.sls":   "site: {{ grains.id }}.example.org\n",
	"salt/top.sls":      "base: {'*': [site]}\n",
	"salt/site.j2":      "server_name {{ pillar.site }};\nlisten {{ port }};\n",
	"salt/site.sls": `
{% for port in range(8000, 8010) %}
{{ grains.scratch }}/site{{ port }}.conf:
  file.managed: [source: salt://site.j2, template: jinja, context: {port: {{ port }}}]
{% endfor %}
`,
}

// server is the process under test, and a client of its API.
type server struct {
	binary, root       string
	apiPort, agentPort int
	password, token    string
	process            *exec.Cmd
	client             *http.Client
}

func newServer(binary string) (s *server, err error) {
	s = &server{binary: binary, password: rand.Text(), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: hookSenders}}}
	if s.apiPort, s.agentPort, err = freePorts(); err != nil {
		return nil, err
	}
	if s.root, err = os.MkdirTemp("", "brine-load-"); err != nil {
		return nil, err
	}
	fill := strings.NewReplacer("$ROOT", s.root, "$API_PORT", fmt.Sprint(s.apiPort), "$AGENT_PORT", fmt.Sprint(s.agentPort), "$PASSWORD", s.password)
	for path, text := range serverFiles {
		path = filepath.Join(s.root, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(fill.Replace(text)), 0o600))
	}
	return s, err
}

// freePorts looks below the ports that the kernel gives to the agents, one of which could take it during a restart.
func freePorts() (first, second int, err error) {
	var found []int
	for port := 9000; port < 10000; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			_ = listener.Close()
			if found = append(found, port); len(found) == 2 {
				return found[0], found[1], nil
			}
		}
	}
	return 0, 0, errors.New("no two ports are free between 9000 and 10000")
}

func (s *server) agentAddress() string { return fmt.Sprint("127.0.0.1:", s.agentPort) }

func (s *server) databaseURL() string {
	return "postgres:///postgres?user=brine&port=5432&host=" + filepath.Join(s.root, "server/var/lib/brine/postgres/cluster")
}

func (s *server) start(ctx context.Context) error {
	log, err := os.OpenFile(filepath.Join(s.root, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	process := exec.Command(s.binary, "server", "-c", filepath.Join(s.root, "etc"))
	process.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "DATABASE_URL=") })
	process.Stderr = log
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	return until(ctx, "the server takes a login", func() bool {
		var answer struct{ Return []struct{ Token string } }
		if s.post(ctx, "/login", object{"username": "load", "password": s.password, "eauth": "file"}, &answer) != nil {
			return false
		}
		s.token = answer.Return[0].Token
		return true
	})
}

func (s *server) stop() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGTERM) // It may have ended.
		_ = s.process.Wait()
		s.process = nil
	}
}

func (s *server) remove() {
	s.stop()
	_ = os.RemoveAll(s.root)
}

func (s *server) lastWords() error {
	log, _ := os.ReadFile(filepath.Join(s.root, "log"))
	return fmt.Errorf("the server's log ends with:\n%s", log[max(0, len(log)-2000):])
}

func (s *server) post(ctx context.Context, path string, body, answer any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprint("http://127.0.0.1:", s.apiPort, path), bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "X-Auth-Token": {s.token}}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("POST %s: %s: %.300s", path, response.Status, text)
	} else if err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(text, answer)
}

// ping fails unless just that many agents answer.
func (s *server) ping(ctx context.Context, target string, expected int) error {
	var answer struct{ Return []object }
	if err := s.post(ctx, "/", []object{{"client": "local", "tgt": target, "tgt_type": "compound", "fun": "test.ping"}}, &answer); err != nil {
		return err
	}
	answered := 0
	for _, result := range answer.Return[0] {
		if result == true {
			answered++
		}
	}
	if answered != expected {
		return fmt.Errorf("%d of %d agents answered a ping", answered, expected)
	}
	return nil
}

func (s *server) acceptAll(ctx context.Context) error {
	return s.post(ctx, "/", []object{{"client": "wheel", "fun": "key.accept", "match": "*"}}, nil)
}

func until(ctx context.Context, what string, holds func() bool) error {
	for !holds() {
		if !retry.Sleep(ctx, 100*time.Millisecond) {
			return fmt.Errorf("waiting until %s: %w", what, ctx.Err())
		}
	}
	return nil
}
