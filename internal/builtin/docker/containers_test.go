package docker_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

const running = "docker_container.running"

func web(more ...any) []any { return append([]any{"name", "web", "image", "app:1"}, more...) }

func flat(arguments *value.Dict) (all []any) {
	for key, content := range arguments.All() {
		all = append(all, key, content)
	}
	return all
}

// written returns the arguments that a YAML mapping holds.
func written(t *testing.T, text string) []any { return flat(treetest.Load(t, text).(*value.Dict)) }

// fieldsSet names the fields of a container's settings that hold anything.
func fieldsSet(t *testing.T, c *fakeContainer) (names []any) {
	for _, section := range []any{c.Config, c.HostConfig} {
		encoded, _ := json.Marshal(section)
		fields, err := value.FromJSON(encoded)
		require.NoError(t, err)
		for key, content := range fields.(*value.Dict).All() {
			if value.Truth(content) && key != "Volumes" {
				names = append(names, key)
			}
		}
	}
	return names
}

func withNeighbours(t *testing.T, api int) (*statetest.Bench, *fake) {
	b, f := setUp(t)
	f.api = api
	b.Converges("docker_network.present", "name", "back", "subnet", "10.9.0.0/24")
	b.Converges("docker_image.present", "name", "full:1")
	b.Converges(running, web("name", "db")...)
	return b, f
}

func TestEverySetting(t *testing.T) {
	table, err := os.ReadFile("testdata/containers.yaml")
	require.NoError(t, err)
	for _, item := range value.Listify(treetest.Load(t, string(table))) {
		declared, request := item.(*value.Dict).GetDict("arguments"), item.(*value.Dict).GetDict("request")
		arguments := web(flat(declared)...)
		t.Run(fmt.Sprint(declared.Keys()[0]), func(t *testing.T) {
			b, _ := withNeighbours(t, 52)
			b.Converges(running, arguments...)

			b, f := withNeighbours(t, 43)
			plain := web("image", value.DictOf(arguments...).Get("image"))
			b.Converges(running, plain...)
			b.Converges(running, arguments...)
			if request == nil {
				return
			}
			ours := fieldsSet(t, f.container("web"))
			b.Converges(running, plain...)

			delete(f.Containers, f.container("web").ID)
			body, _ := value.ToJSON(request, value.JSONOptions{})
			require.Equal(t, 201, f.create(httptest.NewRequest("POST", "/?name=web", bytes.NewReader(body))).status)
			f.changeState(f.container("web"), "POST start", "")
			assert.ElementsMatch(t, fieldsSet(t, f.container("web")), ours)
			adopted := b.Apply(running, arguments...)
			assert.Equal(t, "Container 'web' is already configured as specified", adopted.Comment, "%s",
				value.Repr(adopted.Changes))
		})
	}
}

func TestContainers(t *testing.T) {
	b, f := setUp(t)
	created := b.Converges(running,
		web(written(t, `{environment: [{KEY: s3cret}], device_read_bps: '/dev/sda:1mb'}`)...)...)
	assert.Equal(t, "{'old': None, 'new': 'running'}", value.Repr(created.Changes.Get("state")))
	assert.EqualValues(t, 1<<20, f.container("web").HostConfig.BlkioDeviceReadBps[0].Rate)
	assert.Equal(t, 1, f.created, "a stock daemon needs no trial")

	before := b.Observe()
	for complaint, arguments := range map[string]string{
		"Minimum memory limit":        `{mem_limit: 1k}`,
		"not a port":                  `{port_bindings: http}`,
		"not an absolute path":        `{device_read_iops: 'sda:1'}`,
		"not a whole number":          `{ulimits: nofile=many}`,
		"none of Test":                `{healthcheck: {tests: x}}`,
		"gives no path":               `{binds: {/a: {mode: ro}}}`,
		"is given twice":              `{env: A=1, environment: B=2}`,
		"network missing not found":   `{networks: [bridge, missing]}`,
		"could not get container for": `{links: missing}`,
	} {
		assert.Contains(t, b.Apply(running, web(written(t, arguments)...)...).Comment, complaint)
	}
	assert.False(t, b.Apply("docker_container.absent", "name", "db", "force", true).Changed(), "db only begins its id")
	assert.Equal(t, before, b.Observe())

	replaced := b.Converges(running, web()...)
	assert.Equal(t, "{'old': ['KEY=<redacted>'], 'new': []}",
		value.Repr(replaced.Changes.GetDict("container").GetDict("Config").Get("Env")))
	assert.Contains(t, b.Converges(running, web("image", "app:2")...).Changes.Keys(), "image")
	assert.Len(t, f.Containers, 1)

	b.Converges("docker_container.stopped", "name", "web")
	assert.Equal(t, []any{"state"}, b.Converges(running, web("image", "app:2")...).Changes.Keys())
	assert.Contains(t, b.Apply("docker_container.absent", "name", "web").Comment, "set 'force'")
	b.Converges("docker_container.absent", "name", "web", "force", true)
	assert.Contains(t, b.Apply(running, web("command", "false")...).Comment, "does not stay running; its exit code is 3")
}

func TestWhatTheDaemonDecides(t *testing.T) {
	b, f := setUp(t)
	f.cgroup2, f.logging = true, container.LogConfig{Type: "local", Config: map[string]string{"max-size": "5m"}}
	dropped := web("mem_swappiness", 10, "oom_kill_disable", true, "pids_limit", -1, "cpu_group", 5)
	assert.Contains(t, fmt.Sprint(b.Converges(running, dropped...).Warnings), "no setting for 'cpu_group'")
	assert.Contains(t, fmt.Sprint(b.Apply(running, dropped...).Warnings), "swappiness discarded")

	changed := b.Converges(running, web("log_opt", "token=s3cret")...)
	assert.Equal(t, "{'HostConfig': {'LogConfig': {'old': '<redacted>', 'new': '<redacted>'}}}",
		value.Repr(changed.Changes.Get("container")))
	b.Converges(running, web()...)
	assert.Len(t, f.Containers, 1)
}

func TestMacAddress(t *testing.T) {
	b, f := withNeighbours(t, 52)
	b.Converges(running, web("mac_address", "02:00:00:00:00:01", "networks", "back")...)
	second := web("mac_address", "02:00:00:00:00:02", "networks", "back")
	b.Converges(running, second...)
	assert.Equal(t, "02:00:00:00:00:02", f.container("web").mac.String())
	b.Converges("docker_container.stopped", "name", "web")
	assert.Equal(t, []any{"state"}, b.Converges(running, second...).Changes.Keys())
}

func TestASettingThatIsTakenOutReplacesAnAdoptedContainer(t *testing.T) {
	for _, arguments := range []string{
		`{mac_address: '02:00:00:00:00:01'}`, `{cgroupns: host}`, `{host_config: {MaskedPaths: [/proc/kcore]}}`,
		`{detach: true}`,
	} {
		t.Run(arguments, func(t *testing.T) {
			b, _ := setUp(t)
			declared := web(append(written(t, arguments), "interactive", true)...)
			b.Converges(running, declared...)
			b.Host.DataDir = t.TempDir()
			assert.False(t, b.Apply(running, declared...).Changed())
			assert.Contains(t, b.Converges(running, web("interactive", true)...).Comment, "replaced")
		})
	}
}

func TestTakingOutWhatTheDaemonWouldChooseKeepsTheContainer(t *testing.T) {
	b, _ := setUp(t)
	b.Converges(running, web("cgroupns", "private")...)
	assert.Contains(t, b.Apply(running, web()...).Comment, "already configured")
}

func TestStartFalseRunsItOnce(t *testing.T) {
	b, f := setUp(t)
	b.Converges(running, web("command", "echo done", "start", false)...)
	assert.Equal(t, "done\n", f.container("web").stdout)
}

func TestEventTextStaysText(t *testing.T) {
	b, f := setUp(t)
	var text value.Builder
	text.Add("A=")
	text.AddText(value.Marked("1,LD_PRELOAD=x", value.Raw))
	text.Add(",B=2")
	b.Converges(running, web("environment", text.Text())...)
	assert.Equal(t, []string{"A=1,LD_PRELOAD=x", "B=2", "PATH=/bin"}, f.container("web").Config.Env)
	assert.Equal(t, state.Failed,
		b.Apply(running, web("healthcheck", value.DictOf("test", value.Marked("a; b", value.Raw)))...).Verdict)
}

func TestRun(t *testing.T) {
	b, f := setUp(t)
	const run = "docker_container.run"
	assert.Equal(t, state.Pending, b.DryRun(run, web("command", "echo hi")...).Verdict)
	done := b.Apply(run, web("command", "echo hi")...)
	assert.Equal(t, "Container ran and exited with a return code of 0", done.Comment)
	assert.ElementsMatch(t, []any{"Id", "Warnings", "Name", "Time_Elapsed", "Logs", "ExitCode"}, done.Changes.Keys())
	assert.Equal(t, "hi\n", done.Changes.Get("Logs"))
	assert.Contains(t, b.Apply(run, web()...).Comment, "set 'replace'")

	failed := b.Apply(run, web("command", "false", "replace", true, "auto_remove", true, "tty", true)...)
	assert.Equal(t, state.Failed, failed.Verdict)
	assert.Equal(t, []any{3, "it failed\n"}, []any{failed.Changes.Get("ExitCode"), failed.Changes.Get("Logs")})
	assert.Equal(t, []any{done.Changes.Get("Id")}, value.Listify(failed.Changes.Get("Replaces")))
	assert.Empty(t, f.Containers)
	assert.Equal(t, state.Succeeded, b.Apply(run, web("command", "false", "failhard", false, "rm", true)...).Verdict)

	assert.Equal(t, "Container was run in the background", b.Apply(run, web("bg", true)...).Comment)
	assert.Contains(t, b.Apply(run, web("replace", true)...).Comment, "is running")
	assert.Equal(t, state.Succeeded, b.Apply(run, web("replace", true, "force", true, "command", "echo")...).Verdict)
}

func TestADryRunMakesNoTrialThatWouldCreateAVolume(t *testing.T) {
	b, f := setUp(t)
	b.Converges(running, web()...)
	result := b.DryRun(running, web(written(t, `{mounts: [{Type: volume, Source: data, Target: /data}]}`)...)...)
	assert.Contains(t, result.Comment, "replaced")
	assert.Equal(t, 1, f.created)
}
