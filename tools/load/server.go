package main

import (
	"context"

	"github.com/brine-sh/brine/tools/internal/rig"
)

type object = map[string]any

var serverFiles = map[string]string{
	"etc/master.d/load.conf": `
timeout: 300
max_pending_keys: 100000
reactor:
  - salt/minion/new-*/start: [$ROOT/reactor/first.sls]
  - salt/netapi/hook/ping: [$ROOT/reactor/ping.sls]
`,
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
	*rig.Site
	binary string
	pid    int
}

func (s *server) databaseURL() string {
	return "postgres:///postgres?user=brine&port=5432&host=" + s.Path("server/var/lib/brine/postgres/cluster")
}

func (s *server) start(ctx context.Context) (err error) {
	if s.pid, err = s.Start(s.binary, "server", "-c", s.Path("etc")); err != nil {
		return err
	}
	return s.AwaitLogin(ctx)
}

func (s *server) ping(ctx context.Context, target string, expected int) error {
	return s.Ping(ctx, target, "compound", expected)
}
