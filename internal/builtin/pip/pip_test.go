package pip_test

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/pip"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/standin"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func writeWheel(t *testing.T, dir, version string) {
	file, err := os.Create(filepath.Join(dir, "my_demo-"+version+"-py3-none-any.whl"))
	require.NoError(t, err)
	defer file.Close()
	archive := zip.NewWriter(file)
	for name, content := range map[string]string{
		"METADATA": "Metadata-Version: 2.1\nName: my-demo\nVersion: " + version + "\n", "RECORD": "",
		"WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	} {
		entry, err := archive.Create("my_demo-" + version + ".dist-info/" + name)
		require.NoError(t, err)
		fmt.Fprint(entry, content)
	}
	require.NoError(t, archive.Close())
}

func TestWithoutBinEnvItIsThePipOfTheSettingPython(t *testing.T) {
	dir := t.TempDir()
	b := statetest.New(t, pip.States(), pip.Functions())
	b.Host.Opts.Set("python", dir+"/bin/python3")
	require.NoError(t, os.Mkdir(dir+"/bin", 0o755))
	for _, each := range []struct{ program, version string }{{"bin/python3", "1.0"}, {"salt-pip", "2.0"}} {
		script := "#!/bin/sh\necho pip " + each.version + " from here\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, each.program), []byte(script), 0o755))
		version, err := b.Call().Invoke("pip.version", nil, nil)
		require.NoError(t, err)
		assert.Equal(t, each.version, version)
	}
}

func TestTheSystemsOwnPythonIsNamedWithWhatToDo(t *testing.T) {
	standin.Script(t, "python3", `[ "$3" = list ] && echo [] && exit; echo 'error: externally-managed-environment' >&2; exit 1`)
	_, err := statetest.New(t, pip.States(), pip.Functions()).Call().Invoke("pip.install", []any{"demo"}, nil)
	assert.ErrorContains(t, err, "python3 is the system's own Python, which pip may not change (PEP 668): give bin_env")
}

func TestPackagesInAVirtualenv(t *testing.T) {
	wheels, venv := t.TempDir(), filepath.Join(t.TempDir(), "my env")
	writeWheel(t, wheels, "1.9")
	writeWheel(t, wheels, "1.10")
	requirements := filepath.Join(wheels, "requirements.txt")
	require.NoError(t, os.WriteFile(requirements, []byte("# pinned\r\nmy-demo==1.9\r\n"), 0o644))
	b := statetest.New(t, pip.States(), pip.Functions())
	b.Observe = func() any {
		found, _ := filepath.Glob(venv + "/lib/*/site-packages/*")
		return found
	}
	with := func(name string) []any {
		return []any{"name", name, "bin_env", venv, "no_index", true, "find_links", wheels}
	}

	assert.Equal(t, state.Pending, b.DryRun("pip.installed", with("my-demo")...).Verdict)
	made := b.Converges("virtualenv.managed", "name", venv, "venv_bin", "venv", "requirements", requirements,
		"no_index", true, "find_links", wheels)
	assert.Equal(t, "{'new': ['my-demo==1.9'], 'old': ''}", value.Repr(made.Changes.Get("packages")))
	assert.Equal(t, value.DictOf("my-demo==1.10", "Installed"),
		b.Converges("pip.installed", with("My_Demo > 1.9, < 2")...).Changes)

	assert.Contains(t, b.Apply("pip.installed", with("my-demo==3")...).Comment, "No matching distribution")
	assert.Contains(t, b.Apply("pip.installed", with("--version")...).Comment, "is not a package")
	private := b.Apply("pip.installed", with("file://me:s3cret@localhost/nope.whl")...)
	assert.Equal(t, state.Failed, private.Verdict)
	assert.NotContains(t, private.Comment, "s3cret")

	writeWheel(t, wheels, "2.0")
	everything := []any{"bin_env", venv, "env_vars", value.DictOf("PIP_NO_INDEX", "1", "PIP_FIND_LINKS", wheels)}
	assert.Equal(t, "{'my-demo': {'old': '1.10', 'new': '2.0'}}",
		value.Repr(b.Converges("pip.uptodate", everything...).Changes.Get("changes")))
	require.NoError(t, os.WriteFile(filepath.Join(wheels, "my_demo-3.0-py3-none-any.whl"), []byte("cut short"), 0o644))
	damaged := b.Apply("pip.uptodate", everything...)
	assert.Equal(t, state.Failed, damaged.Verdict)
	assert.Contains(t, damaged.Comment, "is invalid")

	for status, want := range map[int]state.Verdict{
		http.StatusNotFound: state.Succeeded, http.StatusServiceUnavailable: state.Failed,
	} {
		index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
		}))
		settings := value.DictOf("PIP_CONFIG_FILE", os.DevNull, "PIP_INDEX_URL", index.URL,
			"PIP_EXTRA_INDEX_URL", index.URL, "PIP_RETRIES", "0")
		result := b.Apply("pip.uptodate", "bin_env", venv, "env_vars", settings)
		index.Close()
		assert.Equal(t, want, result.Verdict, result.Comment)
	}

	dropped := b.Apply("pip.installed", append(with("my-demo==1.9"), "no_install", true, "repo", "unused")...)
	assert.Equal(t, state.Failed, dropped.Verdict)
	assert.Contains(t, dropped.Comment, "no such option: --no-install")

	log := filepath.Join(wheels, "log")
	require.NoError(t, os.WriteFile(requirements, []byte("pip-is-not-asked-for-this\n"), 0o644))
	removed := b.Converges("pip.removed", "name", "my.demo", "bin_env", venv, "requirements", requirements, "log", log)
	assert.Equal(t, value.DictOf("my.demo", "Removed"), removed.Changes)
	logged, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Contains(t, string(logged), "Skipping pip-is-not-asked-for-this")
}

func TestLoginsInExtraArgsStayOffTheCommandLine(t *testing.T) {
	dir := t.TempDir()
	script := `#!/bin/sh
echo "$*" >` + dir + `/words
for word; do case $word in --requirement=*) echo "$PIP_INDEX_URL $(cat "${word#*=}")" >` + dir + `/given; esac; done`
	require.NoError(t, os.WriteFile(dir+"/pip", []byte(script), 0o755))
	install := func(extra ...any) error {
		_, err := statetest.New(t, pip.States(), pip.Functions()).Call().Invoke("pip.install", []any{"one"},
			value.DictOf("bin_env", dir+"/pip", "extra_args", extra))
		return err
	}
	require.NoError(t, install("--pre", "--index-url=https://me:s3cret@a.test/",
		value.DictOf("--extra-index-url", "https://me:s3cret@b.test/")))
	words, _ := os.ReadFile(dir + "/words")
	assert.Regexp(t, `^install --pre --requirement=\S+ one\n$`, string(words))
	given, _ := os.ReadFile(dir + "/given")
	assert.Regexp(t, `^https://me:s3cret@a.test/ --extra-index-url '?https://me:s3cret@b.test/`, string(given))
	assert.ErrorContains(t, install("https://me:s3cret@a.test/x.whl"), `"https://<redacted>@a.test/x.whl" would show`)

	require.NoError(t, install("--isolated", "-i", "https://me:s3cret@c.test/"))
	given, _ = os.ReadFile(dir + "/given")
	assert.Regexp(t, ` --index-url '?https://me:s3cret@c.test/`, string(given), "an isolated pip reads no environment")
}
