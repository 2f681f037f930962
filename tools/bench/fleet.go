package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/tools/internal/rig"
)

type object = map[string]any

const (
	agents = 10
	states = 200
	steps  = 20
	// quietTime lets the work of starting end before idle memory is read.
	quietTime = 5 * time.Second
)

var tree = map[string]string{
	// Salt 3006.0 answers 500 to hooks that overlap, unless it has one thread. Brine ignores the last two settings.
	"etc/master.d/bench.conf": `
rest_cherrypy:
  host: 127.0.0.1
  port: $API_PORT
  disable_ssl: true
  webhook_disable_auth: true
  thread_pool: 1
  socket_queue_size: 128
reactor:
  - salt/netapi/hook/deploy: [$ROOT/reactor/deploy.sls]
  - salt/netapi/hook/mark: [$ROOT/reactor/mark.sls]
`,
	"reactor/deploy.sls": `
deploy:
  local.state.apply:
    - tgt: web0
    - args:
      - mods: release
      - queue: True
      - pillar:
          revision: {{ data['post']['revision'] | json }}
`,
	"reactor/mark.sls": `
mark:
  local.file.touch:
    - tgt: {{ data['post']['minion'] }}
    - arg:
      - $ROOT/marks/{{ data['post']['n'] }}
`,
	"pillar/top.sls":   "base:\n  '*':\n    - site\n",
	"pillar/site.sls":  "site: {{ grains['id'] }}.example.org\n",
	"salt/release.sls": "$ROOT/release:\n  file.managed:\n    - contents: {{ pillar['revision'] }}\n",
	"salt/site.j2":     "server_name {{ pillar['site'] }};\nlisten {{ port }};\n",
	"salt/many.sls": `{% for n in range(` + fmt.Sprint(states) + `) %}
{{ grains['scratch'] }}/site{{ n }}.conf:
  file.managed:
    - source: salt://site.j2
    - template: jinja
    - mode: '0644'
    - context:
        port: {{ 8000 + n }}
{% endfor %}
`,
	"salt/orch/chain.sls": `{% for n in range(` + fmt.Sprint(steps) + `) %}
step{{ n }}:
  salt.function:
    - name: test.ping
    - tgt: web{{ n % ` + fmt.Sprint(agents) + ` }}
{% endfor %}
`,
}

const agentConfig = `
id: %[1]s
root_dir: $ROOT/%[1]s
master: 127.0.0.1
master_port: $AGENT_PORT
acceptance_wait_time: 1
enable_fqdns_grains: false
grains: {scratch: $ROOT/%[1]s}
`

// fleet is one product's server and its agents, web0 to web9.
type fleet struct {
	*rig.Site
	ctx                   context.Context
	bin                   string
	serverPIDs, agentPIDs []int
}

func (f *fleet) start() error {
	servers := []string{"salt-master", "salt-api"}
	if _, err := os.Stat(filepath.Join(f.bin, "salt-api")); errors.Is(err, fs.ErrNotExist) {
		servers = servers[:1]
	}
	for _, program := range servers {
		pid, err := f.Start(filepath.Join(f.bin, program), "-c", f.Path("etc"))
		if err != nil {
			return err
		}
		f.serverPIDs = append(f.serverPIDs, pid)
	}
	if err := f.AwaitLogin(f.ctx); err != nil {
		return err
	}
	for n := range agents {
		id := fmt.Sprint("web", n)
		if err := f.Write(id+"/minion", fmt.Sprintf(agentConfig, id)); err != nil {
			return err
		}
		pid, err := f.Start(filepath.Join(f.bin, "salt-minion"), "-c", f.Path(id))
		if err != nil {
			return err
		}
		f.agentPIDs = append(f.agentPIDs, pid)
	}
	err := rig.Until(f.ctx, 300*time.Millisecond, "all agents answer", func() bool {
		return f.AcceptKeys(f.ctx) == nil && f.ping("*", agents) == nil
	})
	retry.Sleep(f.ctx, quietTime)
	return err
}

func (f *fleet) ping(target string, expected int) error {
	return f.Ping(f.ctx, target, "glob", expected)
}
