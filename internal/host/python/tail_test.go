package python_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/beacon"
	"github.com/brine-sh/brine/internal/host/python"
	"github.com/brine-sh/brine/internal/lang/module"
)

// interpreter is a Python that has only what a test installs, and that counts its starts.
type interpreter struct {
	testing.TB
	dir, path string
}

func newInterpreter(t testing.TB, packages ...string) interpreter {
	dir := t.TempDir()
	p := interpreter{t, dir, dir + "/python"}
	script := fmt.Sprintf("#!/bin/sh\necho >> %[1]s/starts\nPYTHONPATH=%[1]s/site exec python3 -S \"$@\"\n", dir)
	require.NoError(t, os.WriteFile(p.path, []byte(script), 0o755))
	p.install(packages...)
	return p
}

func (p interpreter) install(packages ...string) {
	archive, err := txtar.ParseFile("testdata/installed.txtar")
	require.NoError(p, err)
	for _, name := range packages {
		for _, file := range archive.Files {
			if path, ok := strings.CutPrefix(file.Name, name+"/"); ok {
				writeFile(p, filepath.Join(p.dir, "site", path), string(file.Data))
			}
		}
	}
}

func (p interpreter) starts() int {
	lines, _ := os.ReadFile(p.dir + "/starts")
	return len(lines)
}

func writeFile(t testing.TB, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

// newGarden returns a site whose interpreter has the extension, and Salt.
func newGarden(t testing.TB, settings ...any) site {
	return newSite(t, append(settings, "python", newInterpreter(t, "extensions", "salt").path)...)
}

func (s site) call() *module.Call { return module.NewCall(s.Context(), s.host, module.Job{}) }

// single runs one state, and returns its result.
func (s site) single(function, name string, kwargs ...any) *value.Dict {
	s.Helper()
	returned, err := s.call().Invoke("state.single", []any{function, name}, value.DictOf(kwargs...))
	require.NoError(s, err)
	results, ok := returned.(*value.Dict)
	if !ok {
		return value.DictOf("result", false, "comment", value.Repr(returned))
	}
	return results.GetDict(results.Keys()[0])
}

func (s site) render(template string) any {
	s.Helper()
	returned, err := s.call().Invoke("slsutil.renderer", nil, value.DictOf("string", template))
	require.NoError(s, err)
	return returned
}

func TestTheTreeWinsThenBuiltInsThenExtensionsThenSalt(t *testing.T) {
	s := newGarden(t, "cachedir", "/cache")
	assert.Equal(t, s.host.CacheDir, s.must("shed.cache"))
	assert.Equal(t, "hi", s.must("test.echo", "hi"))
	assert.Equal(t, "built in", s.must("test.blossom"))
	assert.Equal(t, "extension", s.must("plant.who"))
	assert.Equal(t, "['the installed spade', 'web1', 100, True]", value.Repr(s.must("shed.look")))
	assert.Contains(t, newGarden(t, "features", value.DictOf("barn", true)).failure("shed.look"), "returned False")
	assert.Contains(t, s.failure("saltutil.regen_keys"), "is not available")
	assert.Contains(t, s.failure("frost.melt"), "'frost' __virtual__ returned False: too cold")
	assert.Contains(t, s.failure("plant_mod.who"), "goes by the name 'plant'")
	assert.Contains(t, s.failure("hail.fall"),
		"'hail' __virtual__ returned False: it raised KeyError('sky') (in ice.py)")
	assert.Equal(t, true, s.render("{{ salt.plant.exists('/') and 'frost.melt' not in salt }}"))

	assert.Regexp(t, `(?s)it grows.*saltext-garden 1\.2: .*plant_mod\.py`,
		value.Repr(s.must("sys.doc", "plant.exists")))
	assert.Contains(t, value.Repr(s.must("sys.doc", "shed")), "salt 3006.9")
	assert.Subset(t, value.Strings(s.must("sys.list_functions")), []string{"plant.sow", "shed.look", "test.ping"})
	assert.Contains(t, value.Strings(s.must("sys.list_state_functions", "pl*")), "plant.present")

	s.write("own.py", "def __virtual__(): return 'plant'\ndef who(): return 'tree'\n")
	s.must("saltutil.sync_modules")
	assert.Equal(t, "tree", s.must("plant.who"))
}

func TestAnExtensionsStateConverges(t *testing.T) {
	s := newSite(t, "python", newInterpreter(t, "extensions").path)
	path := s.root + "/rose"
	assert.Nil(t, s.single("plant.present", path, "test", true).Get("result"))
	assert.NoFileExists(t, path)
	assert.Equal(t, path, s.single("plant.present", path).GetDict("changes").Get("sown"))
	again := s.single("plant.present", path)
	assert.Equal(t, "(True, {})", value.Repr(value.Tuple{again.Get("result"), again.Get("changes")}))
}

func TestEveryKindLoadsFromAnExtension(t *testing.T) {
	s := newGarden(t, "tools", value.DictOf("driver", "shed", "shelf", "on the top shelf"),
		"master_tops", value.DictOf("plots", "north"), "ext_pillar",
		value.NewList(value.DictOf("soil", "clay"), value.DictOf("cmd_json", `echo '{"json": "built in"}'`)))
	assert.Equal(t, "{'soil': 'clay for web1', 'json': 'built in'}", value.Repr(s.must("pillar.items")))
	assert.Equal(t, "{'a': {'test.nop': []}}", value.Repr(s.render("#!jinja|seeds test.nop\n{{ 'a' }}")))
	assert.Equal(t, "{'base': ['north_web1']}", value.Repr(s.must("state.show_top")))
	assert.ErrorContains(t, beacon.Validate(s.call(), "rain", value.NewList()), "no gauge")

	assert.Equal(t, "key-on the top shelf", s.must("sdb.get", "sdb://tools/key"))
	assert.Equal(t, "**********", s.host.Secrets.Value("key-on the top shelf"))

	s.single("file.serialize", s.root+"/rows", "serializer", "rows", "dataset", value.NewList("a", "b"),
		"serializer_opts", value.NewList(value.DictOf("joiner", "|")))
	assert.Equal(t, "a|b\n", s.must("file.read", s.root+"/rows"))

	for _, each := range []struct {
		kind, name string
		args       []any
		want       any
	}{
		{"engines", "pump.start", []any{2}, 4},
		{"returners", "drain.returner", []any{value.DictOf("jid", "1")}, "1"},
		{"runners", "harvest.count", nil, 3},
	} {
		function, err := s.host.Custom.Find(s.call(), each.kind, each.name, false)
		require.NoError(t, err)
		got, err := s.call().Run(function, each.args, nil)
		require.NoError(t, err)
		assert.Equal(t, each.want, got)
	}
}

func TestASubjectThatBrineLacksComesWhole(t *testing.T) {
	s := newGarden(t, "grains", value.DictOf("os_family", "Alpine"))
	assert.Equal(t, "apk 1", s.must("pkg.version", "vim"))
	assert.Equal(t, "apk 1", s.single("pkg.installed", "vim").Get("comment"))
	assert.Equal(t, "['pkg.version']", value.Repr(s.must("sys.list_functions", "pkg")))
	assert.Contains(t, s.failure("pkg.hold", "vim"), "is not available")

	s = newGarden(t, "grains", value.DictOf("os_family", "Arch"))
	assert.Contains(t, s.failure("pkg.version", "vim"), "install Salt's Python package")
}

func TestGuardsHoldForTheTail(t *testing.T) {
	s := newGarden(t, "disable_modules", value.NewList("shed", "file"))
	assert.Contains(t, s.failure("shed.look"), "disable_modules")
	assert.Contains(t, s.single("file.touch", s.root+"/a").GetString("comment"), "disable_modules")
	assert.NotContains(t, value.Strings(s.must("sys.list_state_functions", "file")), "file.touch")
	note := value.Marked("a; echo b", value.Raw)
	assert.Contains(t, s.failure("plant.water", note), "| quote")
	_, err := s.call().Invoke("slsutil.renderer", nil,
		value.DictOf("string", "#!jinja|seeds\n{{ note }}", "note", note))
	assert.ErrorContains(t, err, "only plain words")

	s = newGarden(t, "whitelist_modules", value.NewList("plant", "saltutil"))
	assert.Contains(t, s.failure("shed.look"), "whitelist_modules")
	assert.Contains(t, s.failure("plant.water", "a"), "whitelist_modules")
}

func TestOnlyAForeignNameStartsPythonAndOnlyOnce(t *testing.T) {
	p := newInterpreter(t)
	s := newSite(t, "python", p.path)
	require.NoError(t, os.RemoveAll(s.root+"/salt/_modules"))
	s.must("saltutil.sync_all")
	assert.Equal(t, true, s.render("{{ salt.test.ping() and 'cmd.run' in salt }}"))
	s.single("test.nop", "a")
	assert.Zero(t, p.starts())

	for range 2 {
		assert.Equal(t, true,
			s.render("{{ not ('a.b' in salt or salt['plant.who'] is defined or salt.plant is defined) }}"))
		assert.Equal(t, "'test.pong' is not available. Or did you mean 'test.ping'?", s.failure("test.pong"))
		s.must("saltutil.sync_all")
	}
	assert.Equal(t, 1, p.starts())

	p.install("extensions")
	assert.Equal(t, "extension", s.must("plant.who"))
}

func TestANameOfSaltsIsNotTakenForATypo(t *testing.T) {
	s := newSite(t, "python", newInterpreter(t).path)
	assert.Equal(t, "'state.pkg' is not available. Salt has this function, but it is not built into brine",
		s.failure("state.pkg"))
	assert.Equal(t, "'pkg.installed' is not available. Salt has a state of that name, but no function",
		s.failure("pkg.installed"))
	assert.Contains(t, s.single("git.pull", "a").GetString("comment"), "Salt has a function of that name, but no state")
}

func TestAMissingNameSaysWhatToInstall(t *testing.T) {
	p := newInterpreter(t)
	s := newSite(t, "python", p.path)
	assert.Contains(t, s.failure("mysql.db_list"), "package saltext-mysql or salt<3008 for")
	assert.Contains(t, s.single("x509.pem_managed", "a").GetString("comment"), "package salt for")
	assert.Contains(t, newSite(t, "python", "no-such-python").failure("x509.verify_crl"), "was not found")

	writeFile(t, p.dir+"/site/old-1.dist-info/METADATA", "Name: old\nVersion: 1\n")
	writeFile(t, p.dir+"/site/old-1.dist-info/entry_points.txt", "[salt.loader]\nold = gone\n")
	p.install("extensions")
	assert.Contains(t, s.failure("old.run"), "No module named 'gone'")
	assert.Equal(t, "extension", s.must("plant.who"))
}

func TestWhatACheckCanAsk(t *testing.T) {
	s := newGarden(t)
	bridge := s.host.Custom.(*python.Bridge)
	assert.Equal(t, "saltext-garden 1.2", bridge.InstalledPackage(s.call(), "modules", "frost.melt"))
	assert.Empty(t, bridge.InstalledPackage(s.call(), "modules", "frost.bite"))
	assert.Equal(t, []string{"salt"}, python.PackagesFor("states", "x509.pem_managed"))
	s.write("sound.py", "def __virtual__(): raise ValueError\n")
	s.write("unsound.py", "import no_such\n")
	assert.NoError(t, bridge.CheckImport(s.call(), "modules", s.root+"/salt/_modules/sound.py"))
	assert.ErrorContains(t, bridge.CheckImport(s.call(), "modules", s.root+"/salt/_modules/unsound.py"), "no_such")
}
