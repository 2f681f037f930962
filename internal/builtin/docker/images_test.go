package docker_test

import (
	"encoding/base64"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

const image = "docker_image.present"

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func (f *fake) loginSent() string {
	decoded, _ := base64.URLEncoding.DecodeString(f.login)
	return string(decoded)
}

func TestPull(t *testing.T) {
	b, f := setUp(t)
	pulled := b.Converges(image, "name", "r.example.com/team/app", "tag", 2)
	assert.Equal(t, "{'Pulled': ['a1']}", value.Repr(pulled.Changes.Get("Layers")))
	assert.Contains(t, f.loginSent(), `"password":"s3cret"`)
	b.Converges(image, "name", "app")
	assert.Equal(t, "{}", f.loginSent(), "a login goes only to its own registry")
	assert.False(t, b.Apply(image, "name", "app", "force", true).Changed())
	assert.Contains(t, b.Apply(image, "name", "broken").Comment, "no space left")
	assert.Equal(t, "['app:latest']", value.Repr(b.Converges("docker_image.absent", "name", "app").Changes.Get("Tags")))

	b.Host.Opts.Set("docker.url", "unix://"+t.TempDir()+"/none")
	assert.Equal(t, state.Pending, b.DryRun(image, "name", "app").Verdict)
	assert.Contains(t, b.Apply(image, "name", "app").Comment, "cannot reach Docker")
}

func TestClientTimeout(t *testing.T) {
	b, _ := setUp(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	b.Host.Opts.Set("docker.url", "tcp://"+silent.Addr().String())
	_, err = b.Call().Invoke("docker.pull", []any{"app"}, value.DictOf("client_timeout", 0.01))
	assert.ErrorContains(t, err, "timeout")
}

func saved(t *testing.T, names ...string) string {
	files := map[string]string{}
	for _, name := range names {
		files[name] = name
	}
	return filepath.Join(folder(t, map[string]string{"saved.tar": string(tarOf(files))}), "saved.tar")
}

func TestLoad(t *testing.T) {
	b, f := setUp(t)
	b.Converges(image, "name", "app", "tag", 1, "load", saved(t, "untagged"))
	b.Converges(image, "name", "app", "tag", 2, "load", saved(t, "other:9"))
	assert.Equal(t, f.Tags["other:9"], f.Tags["app:2"])
	b.Converges(image, "name", "app", "tag", 3, "load", saved(t, "app:3", "app:4"))
	assert.Contains(t, b.Apply(image, "name", "app", "tag", 5, "load", saved(t, "app:3", "app:4")).Comment,
		"holds 2 images")
	assert.True(t, b.Apply(image, "name", "app", "tag", 1, "load", saved(t, "newer"), "force", true).Changed())
	assert.Contains(t, b.Apply(image, "name", "app", "load", "/a", "build", "/b").Comment, "only one of")
}

func TestBuild(t *testing.T) {
	b, f := setUp(t)
	dir := folder(t, map[string]string{
		".dockerignore": "\uFEFF# Notes\r\n.git\r\n**/*.key\r\nDockerfile*\r\ndocs\r\n!docs/keep.md\r\n",
		"Dockerfile":    "FROM app", "Dockerfile.bad": "RUN false",
		".git/config": "", "src/main.c": "", "src/tls.key": "", "docs/keep.md": "", "docs/other.md": "",
	})
	require.NoError(t, os.Symlink("/etc/passwd", filepath.Join(dir, "link")))
	log := filepath.Join(t.TempDir(), "log")
	built := b.Converges(image, "name", "app", "tag", 1, "build", dir, "logfile", log, "kwargs",
		treetest.Load(t, `{buildargs: {V: 2}, cache: false}`))
	assert.Equal(t, []string{".dockerignore", "Dockerfile", "docs/keep.md", "link", "src/main.c"},
		slices.Sorted(maps.Keys(f.context)))
	assert.Equal(t, "-> /etc/passwd", f.context["link"])
	assert.Equal(t, []string{`{"V": "2"}`, "true"}, []string{f.last.FormValue("buildargs"), f.last.FormValue("nocache")})
	assert.Contains(t, f.loginSent(), `"r.example.com":{"username":"me"`)
	assert.Equal(t, []any{f.Tags["app:1"][7:19], "['app:1']"}, []any{
		built.Changes.Get("Id"), value.Repr(built.Changes.Get("Image")),
	})
	logged, _ := os.ReadFile(log)
	assert.Contains(t, string(logged), "Step 1/1")
	assert.False(t, b.Apply(image, "name", "app:1", "build", dir, "buildargs", "V=2", "force", true).Changed())

	failed := b.Apply(image, "name", "bad", "build", dir, "dockerfile", "Dockerfile.bad", "buildargs", "TOKEN=s3cret")
	assert.Contains(t, failed.Comment, "returned a non-zero code: 1\nStep 2/2 : RUN false")
	assert.NotContains(t, failed.Comment, "s3cret")
	assert.Contains(t, b.Apply(image, "name", "bad", "build", dir+"/none").Comment, "not a directory")
	assert.Contains(t, b.Apply(image, "name", "bad", "build", dir+"/src").Comment, "Cannot locate specified Dockerfile")

	b.Converges(image, "name", "outside", "build", dir+"/src", "dockerfile", "../Dockerfile")
	assert.Equal(t, "FROM app", f.context[f.last.FormValue("dockerfile")])
	assert.Equal(t, ".dockerfile.brine\n.dockerignore\n", f.context[".dockerignore"])
	b.Converges(image, "name", "remote", "build", "https://git.example.com/app.git#main")
	assert.Equal(t, "https://git.example.com/app.git#main", f.last.FormValue("remote"))
}

func TestBuildFromStates(t *testing.T) {
	b, f := setUp(t)
	b.Host.Files = treetest.New(t, "-- base/app.sls --\na: test.nop\n").Call.Host.Files
	b.Host.Pillar = statetest.Pillar{Dict: value.DictOf("note", "{{ 1 }}")}
	output, code := `{"local": {"t": {"__id__": "a", "result": true}}}`, 0
	f.program = func(*fakeContainer) (string, string, int, bool) { return output, "", code, true }

	b.Converges(image, "name", "app", "tag", 2, "sls", "app", "base", "app:1", "pillar", value.DictOf("port", 80))
	assert.Equal(t, "a: test.nop\n", f.context["states/app.sls"])
	assert.Equal(t, "#!yaml\n{note: '{{ 1 }}', port: 80}\n", f.context["pillar/compiled.sls"])
	assert.NotEmpty(t, f.context["brine"])
	top := treetest.Load(t, f.context["minion"]).(*value.Dict).GetString("state_top")
	treetest.Equal(t, "base: {'*': [app]}", treetest.Load(t, f.context["states/"+top]))
	treetest.Equal(t, "base: {'*': [compiled]}", treetest.Load(t, f.context["pillar/"+top]))
	config := f.image("app:2").Config
	assert.Equal(t, []string{"serve"}, slices.Concat(config.Entrypoint, config.Cmd))

	output, code = `{"local": {"t": {"__id__": "a", "result": false, "comment": "no such package"}}}`, 2
	assert.Contains(t, b.Apply(image, "name", "app:3", "sls", "app", "base", "app:1").Comment, "a: no such package")
	output, code = `{"local": ["No matching sls found"]}`, 1
	assert.Contains(t, b.Apply(image, "name", "app:3", "sls", "none", "base", "app:1").Comment, "No matching sls")
	assert.Contains(t, b.Apply(image, "name", "app:3", "sls", "app", "pillar",
		value.MarkAll(value.DictOf("a", "b"))).Comment, "text from an event")
	assert.Nil(t, f.image("app:3"))
	assert.Empty(t, f.Containers)
}
