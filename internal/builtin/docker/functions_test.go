package docker_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

// Each step is a function, its arguments, and part of its result or error.
func TestFunctions(t *testing.T) {
	b, _ := setUp(t)
	dir := folder(t, map[string]string{"app.conf": "one"})
	for _, step := range [][3]string{
		{"version", `{}`, "'VersionInfo': [29, 1, 3], 'ApiVersionInfo': [1, 52]"},
		{"info", `{}`, "'Version'"},
		{"create", `{image: 'app:1', name: web, start: true, env: A=1, environment: B=2, ignore_collisions: true}`, "'Name': 'web', 'Started': True"},
		{"run_container", `{image: 'app:1', name: job, command: 'false'}`, "'ExitCode': 3"},
		{"logs", `{name: job}`, `'it failed\n'`},
		{"logs", `{name: job, stderr: false}`, `''`},
		{"wait", `{name: job, ignore_already_stopped: true, fail_on_exit_status: true}`, "{'result': False"},
		{"list_containers", `{}`, "['web']"},
		{"list_containers", `{all: true}`, "['job', 'web']"},
		{"ps", `{verbose: true}`, "'Time_Created_Epoch': 86400"},
		{"top", `{name: web}`, "[{'PID': '7', 'CMD': 'serve'}]"},
		{"port", `{name: 'w*'}`, "{'web': {}}"},
		{"copy_to", `{name: web, source: DIR/app.conf, dest: /etc/app/a.conf}`, "set 'makedirs'"},
		{"copy_to", `{name: web, source: DIR/app.conf, dest: /etc/app/a.conf, makedirs: true}`, "True"},
		{"copy_to", `{name: web, source: DIR/app.conf, dest: /etc/app}`, "True"},
		{"copy_to", `{name: web, source: DIR/app.conf, dest: /etc/app}`, "set 'overwrite'"},
		{"copy_from", `{name: web, source: /etc/app/app.conf, dest: DIR}`, "set 'overwrite'"},
		{"copy_from", `{name: web, source: /etc/app, dest: DIR/x}`, "not a regular file"},
		{"copy_from", `{name: web, source: /etc/app/a.conf, dest: DIR/new/b.conf, makedirs: true}`, "True"},
		{"diff", `{name: web}`, "{'Added': ['/etc/app/a"},
		{"export", `{name: web, path: DIR/web.tgz}`, "'Size_Human'"},
		{"import", `{source: DIR/web.tgz, repository: flat}`, "'Image': 'flat:latest'"},
		{"save", `{name: 'app:1', path: DIR/app.tar.xz}`, "'Path'"},
		{"save", `{name: none, path: DIR/app.tar.xz, overwrite: true}`, "No such image"},
		{"save", `{name: 'app:1', path: DIR/app.tbz2}`, "not bzip2"},
		{"history", `{name: 'app:1', quiet: true}`, "['FROM scratch', 'CMD serve']"},
		{"layers", `{name: 'app:1'}`, "['<missing>', '"},
		{"search", `{name: nginx, official: true}`, "{'nginx': {'Description': None, 'Official': True, 'Trusted': False, 'Stars': 9}}"},
		{"pause", `{name: web}`, "{'result': True, 'state': {'old': 'running', 'new': 'paused'}}"},
		{"unpause", `{name: web}`, "'new': 'running'"},
		{"signal", `{name: web, signal: HUP}`, "True"},
		{"restart", `{name: web, timeout: 0}`, "'restarted': True"},
		{"create_network", `{name: back, subnet: 10.9.0.0/24}`, "'Id'"},
		{"connect_container_to_network", `{container: web, net_id: back, aliases: www}`, "True"},
		{"connected", `{name: back}`, "['web']"},
		{"networks", `{}`, "'Name': 'web'"},
		{"remove_network", `{network_id: back}`, "active endpoints"},
		{"disconnect_container_from_network", `{container: web, network_id: back}`, "True"},
		{"disconnect_all_containers_from_network", `{network_id: bridge}`, "['web']"},
		{"inspect", `{name: back}`, "10.9.0.0/24"},
		{"remove_network", `{network_id: back}`, "True"},
		{"commit", `{name: web, repository: snapshot}`, "'Id': 'sha256:"},
		{"tag", `{name: snapshot, repository: 'r.example.com:5000/s'}`, "True"},
		{"list_tags", `{}`, "['app:1', 'flat:latest', 'r.example.com:5000/s:latest', 'snapshot:latest']"},
		{"push", `{image: 'r.example.com:5000/s'}`, "{'Pushed': ['a1']}"},
		{"images", `{}`, "'Size_Human': '1.5 MiB'"},
		{"resolve_tag", `{name: 'app:1', all: true}`, "['app:1']"},
		{"resolve_image_id", `{name: none}`, "False"},
		{"dangling", `{}`, "[]"},
		{"rename", `{name: web, new_name: old}`, "True"},
		{"rm", `{name: old}`, "is running"},
		{"rm", `{name: old, stop: true}`, "['db"},
		{"kill", `{name: old}`, "does not exist"},
		{"create_volume", `{name: data}`, "'Driver': 'local'"},
		{"volumes", `{}`, "'Name': 'data'"},
		{"remove_volume", `{name: data}`, "True"},
		{"prune", `{images: true, until: 24h}`, "{'images': {'SpaceReclaimed': 0}}"},
	} {
		result, err := b.Call().Invoke("docker."+step[0], nil,
			treetest.Load(t, strings.ReplaceAll(step[1], "DIR", dir)).(*value.Dict))
		if err != nil {
			result = err.Error()
		}
		assert.Contains(t, value.Repr(result), step[2], step[0])
	}
	for name, start := range map[string]string{"new/b.conf": "one", "web.tgz": "\x1f\x8b", "app.tar.xz": "\xfd7zXZ"} {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		assert.True(t, strings.HasPrefix(string(content), start), name)
	}
	removed, err := b.Call().Invoke("docker.rmi", []any{"snapshot:latest", "none"}, nil)
	require.NoError(t, err)
	assert.Equal(
		t, "{'Layers': [], 'Tags': ['snapshot:latest'], 'retcode': 1, 'Errors': ['Docker answered 404: No such image: none']}",
		value.Repr(removed))
}

func TestACopyKeepsTheOwnerOfTheFileThatItReplaces(t *testing.T) {
	b, f := setUp(t)
	b.Converges(running, web()...)
	source := filepath.Join(folder(t, map[string]string{"app.conf": "one"}), "app.conf")
	for _, want := range [][3]int{{0, 0, 0o644}, {33, 34, 0o640}} {
		_, err := b.Call().Invoke("docker.copy_to", []any{"web", source, "/app.conf"}, value.DictOf("overwrite", true))
		require.NoError(t, err)
		file := f.container("web").written
		assert.Equal(t, want, [3]int{file.Uid, file.Gid, int(file.Mode)})
	}
}

func TestFunctionsOfTheDockerProgram(t *testing.T) {
	b, f := setUp(t)
	b.Converges(running, web()...)
	dir := t.TempDir()
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	script := "#!/bin/sh\nprintf '[%s]' \"$@\" \"$(cat)\" | tee " + dir + "/seen; echo \"$DOCKER_HOST\" >&2\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "docker"), []byte(script), 0o755))

	result, err := b.Call().Invoke("docker.run_all", []any{"web", "grep 'a b'"},
		value.DictOf("stdin", "text", "keep_env", true))
	require.NoError(t, err)
	assert.Equal(t, "[exec][-i]["+f.container("web").ID+"][grep][a b][text]", result.(*value.Dict).Get("stdout"))
	assert.Equal(t, b.Host.Opts.Get("docker.url"), result.(*value.Dict).Get("stderr"))
	_, err = b.Call().Invoke("docker.run", []any{"web", value.Marked("a; b", value.Raw)}, nil)
	assert.ErrorContains(t, err, "event")

	result, err = b.Call().Invoke("docker.login", nil, nil)
	require.NoError(t, err)
	assert.Equal(t, "{'retcode': 0, 'Errors': [], 'Results': {'r.example.com': True}}", value.Repr(result))
	seen, _ := os.ReadFile(filepath.Join(dir, "seen"))
	assert.Equal(t, "[login][--username=me][--password-stdin][--][r.example.com][s3cret]", string(seen))
}
