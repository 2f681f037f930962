package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/cli/check"
)

// site writes files, in which $ROOT stands for their folder, and returns the findings with that folder left out.
func site(t *testing.T, files map[string]string) (dir string, found []string) {
	dir = t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "$ROOT", dir)), 0o700))
	}
	for _, finding := range run(t, check.Options{ConfigDir: dir}) {
		found = append(found, strings.ReplaceAll(finding.String(), dir+"/", ""))
	}
	return dir, found
}

func TestImportsAreTriedAndNoneOfTheUsersCodeRuns(t *testing.T) {
	const acts = "open('$ROOT/ran', 'w')\n"
	dir, found := site(t, map[string]string{
		"master":                 "file_roots: {base: [$ROOT/salt]}\nutils_dirs: [$ROOT/salt/_utils]",
		"salt/_utils/helper.py":  acts,
		"salt/_modules/sound.py": acts + "import helper\nimport salt.exceptions\n",
		"salt/_modules/tries.py": "try:\n import no_such\nexcept ImportError:\n pass",
		"salt/_modules/lacks.py": "import os\nfrom no_such import a\nfrom no_such import b\n",
		"salt/_states/old.py":    "def f():\n    print 'x'\n",
	})
	require.Len(t, found, 2)
	assert.Equal(t, "salt/_modules/lacks.py:2: it will not load: No module named 'no_such' [imports]", found[0])
	assert.Regexp(t, `^salt/_states/old.py:2: it will not load: .*print`, found[1])
	assert.NoFileExists(t, dir+"/ran")
}

func TestWhatTheInterpreterHasIsPresent(t *testing.T) {
	files := map[string]string{
		"master":     "file_roots: {base: [$ROOT/salt]}\npython: $ROOT/python\next_pillar: [mysql: {}]",
		"python":     "#!/bin/sh\nPYTHONPATH=$ROOT/site exec python3 -S \"$@\"\n",
		"salt/a.sls": "app: mysql_database.present\nold: mysql_database.absnet\n",
	}
	_, found := site(t, files)
	require.Len(t, found, 3)
	assert.Contains(t, found[0], "no ext_pillar mysql")
	assert.Contains(t, found[1], "no state mysql_database.present; install the Python package saltext-mysql")

	files["site/db-1.dist-info/METADATA"] = "Name: db\nVersion: 1\n"
	files["site/db-1.dist-info/entry_points.txt"] = "[salt.loader]\ndb = db\n"
	files["site/db/__init__.py"] = ""
	files["site/db/states/mysql_database.py"] = "def present(name): pass\n"
	files["site/db/pillar/mysql.py"] = "def ext_pillar(minion_id, pillar): pass\n"
	_, found = site(t, files)
	require.Len(t, found, 1)
	assert.Contains(t, found[0], "a.sls:2: brine has no state mysql_database.absnet")
}

func TestWhatStopsADaemonIsFoundAndNothingIsWritten(t *testing.T) {
	for role, settings := range map[string][]string{
		"master": {
			"external_auth: {pam: {ana: ['test.(']}}", "external_auth: {sharedsecret: {ana: ['.*']}}",
			"external_auth: {pam: [ana]}", "token_expire: 0", "ret_port: high", "keep_jobs_seconds: long",
			"rest_cherrypy: {port: 70000}", "rest_cherrypy: {cors_origin: [nonsense]}", "mine_get: 3",
			"rest_cherrypy: {ssl_crt: $ROOT/master, ssl_key: $ROOT/master}", "python_max_calls: 0", "max_minions: many",
			"engines_on_every_server: [absent]", "event_return_queue: many",
		},
		"minion": {"master: 'a b'", "max_result_size: 1", "mine_interval: often"},
	} {
		for _, setting := range settings {
			dir, found := site(t, map[string]string{role: fmt.Sprintf("root_dir: $ROOT/root\n%s\n", setting)})
			if assert.Len(t, found, 1, setting) {
				assert.Regexp(t, "^"+role+`:\d: .*\[settings\]$`, found[0])
			}
			written, _ := os.ReadDir(dir)
			assert.Len(t, written, 1, setting)
		}
	}
}

func TestTheSettingFailhardStopsEveryHandler(t *testing.T) {
	_, found := site(t, map[string]string{
		"minion":     "file_roots: {base: [$ROOT/salt]}\nfailhard: true",
		"salt/a.sls": "hard: test.nop\nsoft: {test.nop: [failhard: false]}\n",
		"salt/b.sls": "include: [a]\nx: {test.nop: [onfail: [soft]]}\ny: {test.nop: [onfail_any: [test: hard]]}\n",
	})
	require.Len(t, found, 1)
	assert.Contains(t, found[0], "salt/b.sls:3: onfail_any never fires for 'hard'")
}
