package move

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/builtin/plan"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

type files = map[string]string

// A text that starts so makes a link.
const linkTo = "-> "

var variedTree = files{
	"salt/top.sls": "base: {'*': [first, second, site]}\nprod: {'*': [live]}\n",
	"prod/top.sls": "prod: {pinned: [live]}\n", "prod/live.sls": "live: test.nop\n",
	"salt/first.sls":  "one: test.nop\ntwo: test.nop\n",
	"salt/second.sls": "three: {test.nop: [watch: [sls: first]]}\n",
	"salt/site.sls": `{% do pillar.update({'set_by_sls': salt['cmd.run']('date +%N')}) %}
config:
  file.managed: [name: /srv/config, source: 'salt://config.j2', template: jinja]
pages:
  file.recurse: [name: /srv/pages, source: ['salt://pages', 'salt://more'], merge: true, keep_symlinks: true,
    template: jinja, file_mode: keep]
mirrored:
  file.managed: [name: /srv/mirrored, source: ['https://mirror.invalid/x', 'salt://own', 'salt://fallback']]
blank:
  file.managed: [name: /srv/blank, contents_pillar: blank]
private:
  file.serialize: [name: /srv/private, dataset_pillar: private, show_changes: false]
slot:
  test.nop: [text: '__slot__:salt:cp.get_file_str(salt://slotted)']
script:
  cmd.script: [name: 'salt://run.sh now']
once:
  file.managed: [name: /srv/once, source: 'salt://once.j2', template: jinja, replace: false]
`,
	"salt/config.j2": "{% from 'map.jinja' import port %}{{ port }} {{ pillar.set_by_sls }} " +
		"{{ salt['cmd.run']('date +%N') }}\n",
	"salt/once.j2":   "{{ salt['cmd.run']('date +%N') }}\n",
	"salt/map.jinja": "{% set port = 80 %}", "salt/pages/a": "a\n", "salt/pages/b": "b\n",
	"salt/pages/index": linkTo + "a",
	"salt/more/c":      "c\n", "salt/fallback": "\x00\x01", "salt/slotted": "s", "salt/run.sh": "true\n",
	"pillar/top.sls": "base: {'*': [app]}\n", "pillar/app.sls": "blank: ''\nprivate: {pin: before}\n",
	"pillar/other.sls": "blank: other\nprivate: {pin: before}\n",
}

func layOut(t *testing.T, folder string, tree, edits files) {
	t.Helper()
	tree = maps.Clone(tree)
	maps.Copy(tree, edits)
	for name, text := range tree {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		mode := fs.FileMode(0o644)
		if text, isRunnable := strings.CutPrefix(text, "+x "); isRunnable {
			require.NoError(t, os.WriteFile(path, []byte(text), mode|0o111))
		} else if target, isLink := strings.CutPrefix(text, linkTo); isLink {
			require.NoError(t, os.Symlink(strings.ReplaceAll(target, "$HERE", folder), path))
		} else if text != "" {
			require.NoError(t, os.WriteFile(path, []byte(text), mode))
		}
	}
}

func TestWhatAPlanSees(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{
		Agents: map[string]Map{"web": nil, "pinned": {"saltenv": "prod", "pillarenv": "prod"}},
		Server: Map{"file_roots": Map{"prod": []string{"$ROOT/prod"}}, "sharedsecret": "hush-hush"},
	})
	layOut(t, fleet.Root, variedTree, nil)
	fleet.StartServer()
	fleet.Join("web", "pinned")
	run := func(edits files, args ...string) harness.Result {
		folder := t.TempDir()
		layOut(t, folder, variedTree, edits)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "$HERE", folder)
		}
		return fleet.CLI("brine", append([]string{"plan"}, args...)...)
	}
	both := func(edits files) harness.Result {
		return run(edits, "--tree", "$HERE/salt", "--pillar", "$HERE/pillar", "web")
	}
	app := func(more string) files { return files{"pillar/app.sls": variedTree["pillar/app.sls"] + more} }
	const changes, unknown, fails = 3, 4, 1
	fleet.Write("outside", "of-another-folder")

	for _, each := range []struct {
		edits files
		code  int
		shows string
	}{
		{nil, 0, "1 unchanged"},
		{files{"salt/unused": "x", "salt/first.sls": "# A remark.\n" + variedTree["salt/first.sls"]}, 0, "1 unchanged"},
		{files{"salt/slotted": "+x s"}, 0, "1 unchanged"},
		{files{"salt/map.jinja": "{% set port = 81 %}"}, changes, "\n+81 "},
		{files{"salt/more/c": "d\n"}, changes, "content of /srv/pages/c"},
		{files{"salt/pages/b": ""}, changes, "\n-b\n"},
		{files{"salt/run.sh": "true\r\n"}, changes, "\n+true^M\n"},
		{files{"salt/pages/b": "+x b\n"}, changes, "mode of /srv/pages/b: '0644' -> '0755'"},
		{files{"salt/pages/index": linkTo + "b"}, changes, "link /srv/pages/index: 'a' -> 'b'"},
		{files{"salt/pages/index": linkTo + "$HERE/salt/pages/b"}, changes, "link /srv/pages/index: 'a' -> 'b'"},
		{files{"salt/pages/new": linkTo + "/no/such/file"}, changes, "link /srv/pages/new: '/no/such/file'"},
		{files{"salt/pages/new": linkTo + fleet.Path("outside")}, fails, "the link pages/new leads out of the folder"},
		{files{"salt/fallback": "\x00\x02"}, changes, "Replace binary file"},
		{files{"salt/own": strings.Repeat("large\n", 1<<19)}, changes, "Replace large file"},
		{files{"salt/slotted": "t"}, changes, "content of salt://slotted"},
		{files{"salt/run.sh": ""}, fails, "no such source: salt://run.sh"},
		{files{"salt/first.sls": "two: test.nop\none: test.nop\n"}, changes, "the order of states"},
		{files{"salt/first.sls": "one: test.nop\n", "salt/second.sls": "two: test.nop\n" + variedTree["salt/second.sls"]},
			changes, "watch: matches one (test.nop), two (test.nop) -> matches one (test.nop)"},
		{files{"salt/first.sls": "one: {test.nop: [onchanges: [three]]}\n"}, fails, "which in turn needs it"},
		{files{"salt/top.sls": "base: {'*': [first, site]}\n"}, changes, "- three"},
		{files{"salt/_grains/new.py": "x"}, unknown, "_grains/new.py"},
		{files{"salt/once.j2": "{{ salt['pillar.items'](pillarenv='dev') }}"}, unknown, "another pillar"},
		{files{"pillar/top.sls": "base: {'*': [other]}\n"}, unknown, "\n+other\n"},
		{files{"pillar/app.sls": "blank: \"\\n\"\nprivate: {pin: before}\n"}, unknown, "content of /srv/blank"},
		{files{"pillar/app.sls": "blank: ''\nprivate: {pin: hush-hush}\n"}, unknown, "dataset:pin: changed"},
		{files{"pillar/app.sls": "blank: {{ opts.sharedsecret }}\nprivate: {pin: before}\n"}, unknown, "\n+<hidden>\n"},
		{app("s3: {key: hush-hush}\n"), unknown, "s3: changed"},
		{app("minion_blackout: true\n"), unknown, "the pillar's minion_blackout"},
		{app("x: {{ salt['cp.get_file_str']('" + fleet.Path("outside") + "') }}\n"), unknown, "get_file_str was not run"},
	} {
		done := both(each.edits)
		said, about := done.Stdout+done.Stderr, fmt.Sprintf("%.200s", fmt.Sprint(each.edits))
		assert.Equal(t, each.code, done.Code, "%s\n%s", about, said)
		assert.Contains(t, said, each.shows, about)
		assert.NotRegexp(t, "hush-hush|of-another-folder", said, about)
	}

	t.Run("environments", func(t *testing.T) {
		edits := files{"prod/live.sls": "live: test.nop\nmore: test.nop\n"}
		done := run(edits, "--tree", "$HERE/prod", "--saltenv", "prod")
		assert.Contains(t, done.Stdout, "on pinned, web\n+ more", "web has prod's states by the top file of base")
		for _, args := range [][]string{
			{"--tree", "$HERE/prod", "pinned"}, {"--tree", "$HERE/prod", "--saltenv", "typo", "pinned"},
			{"--pillar", "$HERE/pillar", "pinned"},
		} {
			done = run(edits, args...)
			assert.Equal(t, unknown, done.Code, args)
			assert.Contains(t, done.Stdout, "name theirs with", args)
		}
		assert.Zero(t, run(nil, "--tree", "$HERE/salt").Code, "it reaches one of the two")
		done = run(nil, "--pillar", "$HERE/pillar", "--pillarenv", "typo")
		assert.Contains(t, done.Stdout, "the pillar has no environment 'typo'")
	})

	t.Run("a template that a real run may pass over does not act", func(t *testing.T) {
		acts := "{{ salt['cmd.run']('touch " + fleet.Path("ran") + "') }}"
		fleet.Write("salt/once.j2", acts)
		assert.Contains(t, both(files{"salt/once.j2": acts}).Stdout, "only on a condition")
		assert.NoFileExists(t, fleet.Path("ran"))
	})

	t.Run("a pillar that reads its own folder", func(t *testing.T) {
		reading := app("x: {{ salt['file.read']('" + fleet.Path("pillar/read") + "') }}\n")
		reading["pillar/read"] = "today"
		layOut(t, fleet.Root, reading, nil)
		assert.Contains(t, both(reading).Stdout, "which the proposal replaces")
	})
}

func TestAPlanWithTwoServers(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	commit(t, repo, "master", files{"top.sls": "base: {'*': [site]}\n", "site.sls": "old: test.nop\n"})
	spec := harness.Spec{Server: Map{
		"database_url": testdb.New(t), "fileserver_backend": []string{"gitfs"}, "gitfs_remotes": []string{"file://" + repo},
	}}
	polled, other := harness.New(t, spec), harness.New(t, spec)
	polled.StartServer()
	other.StartServer()
	polled.Join("web")
	commit(t, repo, "next", files{"site.sls": "new: test.nop\n"})

	assert.Contains(t, other.CLI("brine", "plan", "next").Stdout, "+ new")
	done := other.CLI("brine", "plan", "--tree", repo)
	assert.Equal(t, 4, done.Code)
	assert.Contains(t, done.Stdout, "does not share the folder")

	const uploads = "server/var/cache/brine/server/uploads"
	require.NoError(t, os.MkdirAll(filepath.Dir(polled.Path(uploads)), 0o700))
	require.NoError(t, os.Symlink(other.Path(uploads), polled.Path(uploads)))
	assert.Contains(t, other.CLI("brine", "plan", "--tree", repo).Stdout, "+ new")
}

func TestAPlanReadsOnlyWhatVaultHasStored(t *testing.T) {
	t.Parallel()
	_, url, post := startVault(t)
	post("secret/data/app", `{"data": {"word": "kept-in-vault"}}`)
	post("sys/mounts/codes", `{"type": "totp"}`)
	post("codes/keys/app", `{"generate": true, "issuer": "a", "account_name": "b"}`)
	fleet := harness.Start(t, harness.Spec{
		Files: files{"salt/top.sls": "base: {'*': [site]}\n", "salt/site.sls": "a: test.nop\n"},
		Agents: map[string]Map{"web": {"vault": Map{
			"config_location": "local", "url": url, "auth": Map{"method": "token", "token": "root"},
		}}},
	})
	reading := func(path string) (report plan.Report, said string) {
		fleet.Write("new/top.sls", fleet.Read("salt/top.sls"))
		fleet.Write("new/site.sls", "a: {test.nop: [x: {{ salt['vault.read_secret']('"+path+"') | json }}]}\n")
		said = fleet.CLI("brine", "plan", "--tree", fleet.Path("new"), "--out", "json").Stdout
		require.NoError(t, json.Unmarshal([]byte(said), &report))
		return report, said
	}
	report, said := reading("secret/app")
	assert.Len(t, report.Groups, 1, said)
	assert.NotContains(t, said, "kept-in-vault")
	report, said = reading("codes/code/app")
	assert.Len(t, report.Unknown, 1, said)
	assert.Contains(t, said, "a read of codes/code/app in Vault was not run")
}
