package docker_test

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

func web(more ...any) []any { return append([]any{"name", "web", "image", "app:1"}, more...) }

func TestContainers(t *testing.T) {
	b, f := setUp(t)
	const running = "docker_container.running"
	created := b.Converges(running, web("port_bindings", []any{"127.0.0.1:8080-8081:80-81", "53/udp"}, "environment", []any{value.DictOf("KEY", "s3cret")},
		"restart_policy", "on-failure:3", "binds", "/a:/b:ro", "mem_limit", "1g", "command", "run 'a b'")...)
	assert.Equal(t, "{'old': None, 'new': 'running'}", value.Repr(created.Changes.Get("state")))
	assert.Equal(t, []any{object{"HostIp": "127.0.0.1", "HostPort": "8081"}}, at(f.container("web"), "HostConfig", "PortBindings")["81/tcp"])

	before := b.Observe()
	assert.Contains(t, b.Apply(running, web("mem_limit", "1k")...).Comment, "Minimum memory limit")
	assert.Contains(t, b.Apply(running, web("port_bindings", "http")...).Comment, "not a port")
	assert.False(t, b.Apply("docker_container.absent", "name", "db", "force", true).Changed(), "db only begins its id")
	assert.Equal(t, before, b.Observe())

	replaced := b.Converges(running, web()...)
	assert.Equal(t, "{'old': ['KEY=<redacted>'], 'new': []}", value.Repr(replaced.Changes.GetDict("container").GetDict("Config").Get("Env")))
	assert.Contains(t, b.Converges(running, web("image", "app:2")...).Changes.Keys(), "image")
	assert.Len(t, f.Containers, 1)

	b.Converges("docker_container.stopped", "name", "web")
	assert.Equal(t, []any{"state"}, b.Converges(running, web("image", "app:2")...).Changes.Keys())
	assert.Contains(t, b.Apply("docker_container.absent", "name", "web").Comment, "set 'force'")
	b.Converges("docker_container.absent", "name", "web", "force", true)
	assert.Contains(t, b.Apply(running, web("command", "false")...).Comment, "does not stay running; its exit code is 3")
}

func TestImages(t *testing.T) {
	b, f := setUp(t)
	b.Converges("docker_image.present", "name", "r.example.com/team/app", "tag", 2)
	login, _ := base64.URLEncoding.DecodeString(f.login)
	assert.Contains(t, string(login), `"password":"s3cret"`)
	b.Converges("docker_image.present", "name", "app")
	assert.Empty(t, f.login, "a login goes only to its own registry")
	assert.False(t, b.Apply("docker_image.present", "name", "app", "force", true).Changed())
	assert.Contains(t, b.Apply("docker_image.present", "name", "broken").Comment, "no space left")
	b.Converges("docker_image.absent", "name", "app")

	b.Host.Opts.Set("docker.url", "unix://"+t.TempDir()+"/none")
	assert.Equal(t, state.Pending, b.DryRun("docker_image.present", "name", "app").Verdict)
	assert.Contains(t, b.Apply("docker_image.present", "name", "app").Comment, "cannot reach Docker")
}

func TestNetworks(t *testing.T) {
	b, f := setUp(t)
	b.Converges("docker_network.present", "name", "back", "subnet", "10.9.0.0/24")
	b.Converges("docker_container.running", web()...)
	onBack := web("networks", []any{value.DictOf("back", []any{value.DictOf("aliases", "www")})})
	assert.Equal(t, []any{"container"}, b.Converges("docker_container.running", onBack...).Changes.Keys())
	assert.Equal(t, "['web']", value.Repr(b.Converges("docker_network.present", "name", "back", "internal", true).Changes.Get("reconnected")))
	assert.Equal(t, object{"back": object{"Aliases": []any{"www"}}}, at(f.container("web"), "NetworkSettings", "Networks"))
	b.Converges("docker_container.running", append(onBack, "name", "other")...)
	assert.Equal(t, "{'disconnected': ['web']}", value.Repr(b.Converges("docker_network.present", "name", "back", "internal", true, "containers", "other").Changes))
	b.Converges("docker_network.absent", "name", "back")
}
