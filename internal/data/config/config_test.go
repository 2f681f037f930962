package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func folder(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "conf [1]")
	require.NoError(t, os.Mkdir(dir, 0o755))
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func load(t *testing.T, role Role, files map[string]string) *Config {
	cfg, err := Load(role, folder(t, files))
	require.NoError(t, err)
	return cfg
}

func TestIncludesMergeWithEachOtherAndReplaceTheMainFile(t *testing.T) {
	cfg := load(t, Server, map[string]string{
		"master":             "\ufefftimeout: 9\r\nreactor: [lost]\r\ninclude: [extra/*, absent]\r\nret_port: 1\r\n",
		"master.d/a.conf":    "reactor: [a]\nrest_cherrypy: {port: 8000}\nret_port: 2\n",
		"master.d/b.conf":    "reactor: [a, b]\nrest_cherrypy: {host: x}\n",
		"master.d/.#b.conf":  "not: [read",
		"master.d/c.conf.gz": "not: [read",
		"extra/port":         "\nret_port: 3\n",
	})
	assert.Equal(t, "['a', 'b']", value.Repr(cfg.Opts.Get("reactor")))
	assert.Equal(t, "{'port': 8000, 'host': 'x'}", value.Repr(cfg.Opts.Get("rest_cherrypy")))
	assert.Equal(t, 9, cfg.Opts.Get("timeout"))
	assert.Equal(t, 3, cfg.Opts.Get("ret_port"))
	assert.Equal(t, cfg.Dir+"/extra/port:2", cfg.Where("ret_port"))
	assert.Equal(t, "jinja|yaml", cfg.Opts.Get("renderer"))
	assert.Len(t, cfg.Files, 4)
	assert.Equal(t, []string{cfg.Dir + "/master: the include 'absent' matches no files"}, cfg.Warnings)
}

func TestSaltsSavedScheduleHidesNoJob(t *testing.T) {
	cfg := load(t, Agent, map[string]string{
		"minion":                  "schedule: {old: {function: a}, new: {function: b}}",
		"minion.d/_schedule.conf": "schedule: {old: {function: a, enabled: false}}",
	})
	assert.Equal(t, "{'old': {'function': 'a', 'enabled': False}, 'new': {'function': 'b'}}",
		value.Repr(cfg.Opts.Get("schedule")))
}

func TestAMissingFinalNewlineChangesNothing(t *testing.T) {
	assert.Equal(t, "hello\n", load(t, Agent, map[string]string{"minion": "motd: |\n  hello"}).Opts.Get("motd"))
}

func TestFaultsNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3\n":       "minion.d/x.conf:3:",
		"- a\n":                    "minion.d/x.conf:1: a config file must be a mapping",
		"\nfile_roots: [/srv]\n":   "minion.d/x.conf:2: 'file_roots' must be a mapping",
		"\n\nroot_dir: {a: b}\n":   "minion.d/x.conf:3: 'root_dir' must be text",
		"include: [../minion.d/*]": "leads back to",
	} {
		_, err := Load(Agent, folder(t, map[string]string{"minion.d/x.conf": text}))
		assert.ErrorContains(t, err, want)
	}
	_, err := Load(Agent, filepath.Join(t.TempDir(), "typo"))
	assert.ErrorContains(t, err, "typo: no such file")
}

func TestReadNamesTheLineOfABadSetting(t *testing.T) {
	cfg := load(t, Server, map[string]string{"master": "# ports\nret_port: many\n"})
	_, err := Read[struct {
		Port int `arg:"ret_port"`
	}](cfg)
	assert.EqualError(t, err, cfg.Dir+"/master:2: 'ret_port' must be a whole number, not 'many'")
}

func TestEverythingIsWrittenUnderRootDir(t *testing.T) {
	cfg := load(t, Agent, map[string]string{
		"minion": "id: 7\nroot_dir: /r\ncachedir: /var/c\nlog_file: /r/log\ngrains:\n",
	})
	assert.Equal(t, "7", cfg.ID)
	assert.Equal(t, []string{"/r/var/lib/brine/agent", "/r/var/c/brine", "/r/var/run/brine/server.sock", "/r/log"},
		[]string{cfg.DataDir(), cfg.CacheDir(), cfg.SocketPath(), cfg.Opts.GetString("log_file")})
	assert.NotNil(t, cfg.Opts.GetDict("grains"))
}

func TestIDComesFromMinionIDOrIsRememberedThere(t *testing.T) {
	assert.Equal(t, "web1.example",
		load(t, Agent, map[string]string{"minion_id": "\ufeffweb1\r\n", "minion": "append_domain: example"}).ID)

	cfg := load(t, Agent, map[string]string{"minion": "root_dir: " + t.TempDir()})
	require.NoError(t, cfg.RememberID())
	remembered, err := os.ReadFile(filepath.Join(cfg.Dir, "minion_id"))
	require.NoError(t, err)
	assert.Equal(t, hostName()+"\n", string(remembered))

	assert.Equal(t, "web1.example",
		qualify("web1", "127.0.0.1 localhost.localdomain web1\n# 1 a.b web1\n10.0.0.1 web1.example web1\n"))
	assert.Equal(t, "web1", idSettings{Lowercase: true, RemoveDomain: "Example.org"}.shape("WEB1.example.ORG"))
}

func TestDefaultFolderIsTheOneThatHoldsAConfig(t *testing.T) {
	empty, main, parts := folder(t, nil), folder(t, map[string]string{"minion": ""}), folder(t,
		map[string]string{"minion.d/a.conf": ""})
	dir, warnings := chooseDir(Agent, empty, parts)
	assert.Equal(t, parts, dir)
	assert.Empty(t, warnings)
	dir, warnings = chooseDir(Agent, main, parts)
	assert.Equal(t, main, dir)
	assert.Len(t, warnings, 1)
	dir, _ = chooseDir(Server, empty, main)
	assert.Equal(t, empty, dir)
}

func TestTheNewerX509IsTheDefaultFromSalt3008(t *testing.T) {
	for text, want := range map[string]any{
		"saltversion: '3007.1'": nil, "saltversion: 3008.0": true,
		"saltversion: '3008.1'\nfeatures: {x509_v2: false}": false,
	} {
		assert.Equal(t, want, load(t, Agent, map[string]string{"minion": text}).Opts.GetDict("features").Get("x509_v2"), text)
	}
}
