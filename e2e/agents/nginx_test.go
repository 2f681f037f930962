package agents_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// nginxConfig is stock, but for its paths and for an idle limit on the API of one second in place of 60.
const nginxConfig = `
daemon off; master_process off; pid $ROOT/nginx.pid; error_log stderr; events {}
http {
  access_log $ROOT/access.log; client_body_temp_path $ROOT; proxy_temp_path $ROOT;
  fastcgi_temp_path $ROOT; uwsgi_temp_path $ROOT; scgi_temp_path $ROOT;
  server {
    listen 127.0.0.1:%d ssl; ssl_certificate $ROOT/nginx.pem; ssl_certificate_key $ROOT/nginx.key;
    location / { proxy_pass https://127.0.0.1:%d; }
  }
  server {
    listen %s;
    location / { proxy_pass %s; proxy_read_timeout 1s; }
  }
}`

func TestThroughAStockNginx(t *testing.T) {
	t.Parallel()
	agentPort, api := harness.FreePort(t), fmt.Sprint("127.0.0.1:", harness.FreePort(t))
	f := harness.New(t, harness.Spec{
		Agents: map[string]harness.Map{"web1": {"master_port": agentPort, "server_ca": "$ROOT/nginx.pem"}},
		Server: harness.Map{
			"reactor": []any{harness.Map{"salt/netapi/hook/deploy": []string{"$ROOT/deploy.sls"}}}, "file_recv": true,
		},
		Files: map[string]string{"deploy.sls": `
deploy:
  local.cmd.run:
    - tgt: web1
    - arg: ['echo run >>$ROOT/runs; until grep -q " 504 " $ROOT/access.log; do sleep 0.1; done']
`},
	})
	printed, err := exec.Command("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=nginx",
		"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f.Path("nginx.key"), "-out", f.Path("nginx.pem")).CombinedOutput()
	require.NoError(t, err, string(printed))
	f.Write("nginx.conf", fmt.Sprintf(nginxConfig, agentPort, f.AgentPort, api, f.URL))
	cmd := exec.Command("/usr/sbin/nginx", "-e", "stderr", "-c", f.Path("nginx.conf"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	nginx := harness.Spawn(t, cmd)
	harness.Until(t, "nginx listens", func() bool {
		require.False(t, nginx.Ended(), nginx.Stderr())
		conn, err := net.Dial("tcp", api)
		return err == nil && conn.Close() == nil
	})
	f.StartServer()
	f.Join("web1")

	// The second result goes in parts from the start.
	for _, lines := range []int{400_000, 300_000} {
		var want strings.Builder
		for n := range lines {
			fmt.Fprintln(&want, n+1)
		}
		got := f.Local("web1", "cmd.run", fmt.Sprint("seq ", lines))["web1"]
		require.True(t, got == strings.TrimSpace(want.String()), "%.200s", got)
	}
	assert.Equal(t, 1, strings.Count(f.Read("access.log"), `" 413 `))

	// A new process has yet to learn of the limit, and a push cannot be rewound.
	f.Write("large", strings.Repeat("0123456789", 300_000))
	pushed := f.Call("web1", "cp.push", f.Path("large"), "upload_path=large")
	assert.Zero(t, pushed.Code, pushed.Stderr)
	assert.True(t, f.Read("large") == f.Read("server/var/cache/brine/server/minions/web1/files/large"))

	// The manual's curl line outlasts the idle limit, and deploys once.
	curl := exec.Command("curl", "--fail-with-body", "--retry", "60", "--retry-delay", "1", "-H", "Idempotency-Key: 1",
		"-H", "X-Auth-Token: "+f.Token, "--json", "{}", "http://"+api+"/hook/deploy?wait=600")
	curl.Env = append(os.Environ(), "no_proxy=*")
	printed, err = curl.CombinedOutput()
	require.NoError(t, err, string(printed))
	assert.Contains(t, string(printed), `"verdict": "succeeded"`)
	assert.Equal(t, "run\n", f.Read("runs"))
}
