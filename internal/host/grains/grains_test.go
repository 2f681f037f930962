package grains

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/netinfo"
)

type fakeDNS struct{ err error }

func (d fakeDNS) LookupCNAME(_ context.Context, host string) (string, error) {
	return host + ".dns.test.", d.err
}

func (d fakeDNS) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, d.err
}

func (d fakeDNS) LookupAddr(context.Context, string) ([]string, error) {
	return []string{"reverse.dns.test."}, d.err
}

func optionsIn(root string, opts ...any) Options {
	return Options{
		ID: "web1.example.test", Opts: value.DictOf(opts...), Log: slog.New(slog.DiscardHandler),
		ConfigDir: root, DataDir: root + "/data", CacheDir: root + "/cache",
	}
}

func storeIn(t *testing.T, root string, opts ...any) *Store {
	t.Helper()
	store, err := New(optionsIn(root, opts...))
	require.NoError(t, err)
	store.machine.root, store.machine.resolver = root, fakeDNS{}
	store.machine.uname = func() uname { return uname{kernel: "Linux", node: "web1", arch: "aarch64"} }
	store.machine.interfaces = func() ([]netinfo.Interface, error) {
		return []netinfo.Interface{
			{Name: "eth0", Addresses: []netinfo.Address{{Prefix: netip.MustParsePrefix("10.0.0.7/24")}}},
		}, nil
	}
	return store
}

func write(t *testing.T, root, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o755))
}

func TestFixtures(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			root := t.TempDir()
			require.NoError(t, txtar.Write(archive, root))
			want, err := value.FromJSON(archive.Files[len(archive.Files)-1].Data)
			require.NoError(t, err)
			grains := storeIn(t, root).Current()
			for key, item := range want.(*value.Dict).All() {
				wanted, _ := value.Encode(item)
				got, _ := value.Encode(grains.Get(key))
				assert.JSONEq(t, string(wanted), string(got), key)
			}
		})
	}
}

func TestPrecedence(t *testing.T) {
	root := t.TempDir()
	write(t, root, "grains", "\ufeffkernel: file\r\nb: file\r\nc: {file: 1}")
	store := storeIn(t, root, "grains", value.DictOf("c", value.DictOf("setting", 1), "saltversion", "3007.1"),
		"grains_deep_merge", true, "grains_blacklist", []string{"ip*", `os\w+`})
	store.options.Custom = func(context.Context, *value.Dict) []*value.Dict {
		return []*value.Dict{value.DictOf("a", "custom", "b", "custom")}
	}
	grains := store.Current()
	var got value.Tuple
	for _, key := range []string{"kernel", "a", "b", "c", "saltversioninfo", "ipv4", "osarch"} {
		got = append(got, grains.Get(key))
	}
	assert.Equal(t, "('file', 'custom', 'file', {'file': 1, 'setting': 1}, [3007, 1], None, None)", value.Repr(got))
}

func TestABrokenFileIsAnError(t *testing.T) {
	root := t.TempDir()
	write(t, root, "grains", "role: web")
	store := storeIn(t, root)
	for _, text := range []string{"role: [web", "- web"} {
		write(t, root, "grains", text)
		require.ErrorContains(t, store.Refresh(t.Context()), root+"/grains")
		assert.Equal(t, "web", store.Current().Get("role"))
		_, err := New(optionsIn(root))
		require.Error(t, err)
	}
}

func TestTheLaterOfFileAndFunctionWins(t *testing.T) {
	root := t.TempDir()
	const original = "# kept\nrole: web\ntier: dev\n"
	write(t, root, "grains", original)
	store := storeIn(t, root)
	before := store.Current()
	require.NoError(t, store.Edit(func(*value.Dict) module.GrainEdit {
		return module.GrainEdit{Set: value.DictOf("role", value.Marked("db", value.Raw)), Delete: []any{"tier"}}
	}))
	assert.NotSame(t, before, store.Current())
	untouched, err := os.ReadFile(root + "/grains")
	require.NoError(t, err)
	assert.Equal(t, original, string(untouched))

	for _, step := range [][2]string{
		{original + "other: 1", "db"}, {"role: cache\ntier: dev", "cache"}, {original, "web"},
	} {
		write(t, root, "grains", step[0])
		grains := storeIn(t, root).Current()
		assert.Equal(t, step[1], grains.Get("role"))
		assert.False(t, grains.Has("tier"))
	}
}

func TestTheNameOutlastsAnOutageOfDNS(t *testing.T) {
	store := storeIn(t, t.TempDir(), "enable_fqdns_grains", true)
	assert.Equal(t, "['reverse.dns.test']", value.Repr(store.Current().Get("fqdns")))
	for _, step := range []struct {
		err  error
		want string
	}{{nil, "web1.dns.test"}, {context.DeadlineExceeded, "web1.dns.test"}, {&net.DNSError{IsNotFound: true}, "web1"}} {
		store.machine.resolver = fakeDNS{step.err}
		require.NoError(t, store.Refresh(t.Context()))
		assert.Equal(t, step.want, store.Current().Get("fqdn"))
	}
}

func TestProgramsRunOnceAndPythonNever(t *testing.T) {
	root := t.TempDir()
	const record = "#!/bin/sh\necho ran >> \"$(dirname \"$0\")/runs\"\n"
	write(t, root, "usr/bin/systemctl", record+"echo 'systemd 252 (252.22)'; echo +PAM")
	write(t, root, "usr/bin/python3.12", record)
	require.NoError(t, os.Symlink("python3.12", root+"/usr/bin/python3"))
	for range 2 {
		grains := storeIn(t, root).Current()
		assert.Equal(t, "{'version': '252', 'features': '+PAM'}", value.Repr(grains.Get("systemd")))
		assert.Equal(t, "[3, 12, 0, 'final', 0]", value.Repr(grains.Get("pythonversion")))
	}
	runs, err := os.ReadFile(root + "/usr/bin/runs")
	require.NoError(t, err)
	assert.Equal(t, "ran\n", string(runs))
}

func TestGPUs(t *testing.T) {
	listing := "Class:\tHost bridge\nVendor:\tIntel\n\nClass:\t3D controller\nVendor:\tNVIDIA Corporation\nDevice:\tT4\n"
	assert.Equal(t, "[{'vendor': 'nvidia', 'model': 'T4'}]", value.Repr(parseGPUs(listing)))
}

func BenchmarkGather(b *testing.B) {
	options := optionsIn(b.TempDir())
	for b.Loop() {
		store, err := New(options)
		require.NoError(b, err)
		store.machine.resolver = fakeDNS{}
		store.Current()
	}
}
