package move

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestGitTagsAreEnvironments(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	release := func(version string, tag ...string) {
		commit(t, repo, "master", map[string]string{
			"version": version, "pillar/top.sls": "'{{ saltenv }}': {'*': [app]}",
			"pillar/app.sls": "release: of-" + version,
			"app.sls":        "{{ grains.scratch }}/seen: {file.managed: [source: 'salt://version']}",
		})
		runGit(t, repo, append([]string{"tag", "-f"}, tag...)...)
	}
	release("1", "light")
	release("2", "-am", "annotated", "v2.0")
	release("3", "hidden")
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web": nil}, Server: Map{
		"fileserver_backend": []string{"git"}, "gitfs_remotes": []string{"file://" +
			repo}, "gitfs_saltenv_blacklist": []string{"hid*"},
		"ext_pillar": []Map{{"git": []Map{{"__env__ file://" + repo: []Map{{"root": "pillar"}}}}}},
	}})
	read := func(env string) any {
		return fleet.Local("web", "cp.get_file_str", "salt://version", "saltenv="+env)["web"]
	}

	assert.Equal(t, []any{"base", "light", "v2.0"}, fleet.Runner("fileserver.envs", nil))
	assert.Equal(t, []any{"3", "1", "2", false}, []any{read("base"), read("light"), read("v2.0"), read("hidden")})
	assert.Equal(t, Map{"release": "of-2"}, fleet.Local("web", "pillar.items", "pillarenv=v2.0")["web"])
	assert.Zero(t, fleet.CLI("salt", "web", "state.apply", "app", "saltenv=v2.0").Code)
	assert.Equal(t, "2", fleet.Read("scratch/web/seen"))

	release("4", "-am", "moved", "v2.0")
	runGit(t, repo, "tag", "-d", "light")
	assert.Equal(t, true, fleet.Runner("fileserver.update", nil))
	assert.Equal(t, []any{"base", "v2.0"}, fleet.Runner("fileserver.envs", nil))
	assert.Equal(t, []any{false, "4"}, []any{read("light"), read("v2.0")})
}

func TestGitRootsAndMountpoints(t *testing.T) {
	t.Parallel()
	site, formula := t.TempDir(), t.TempDir()
	commit(t, site, "master", map[string]string{
		"README": "outside", "salt-old/stale": "outside", "salt/top.sls": "base: {'*': [vendor.app]}",
		"pillar/top.sls": "base: {'*': [vendor.defaults]}",
	})
	commit(t, formula, "master", map[string]string{
		"src/app/init.sls":    "{{ grains.scratch }}/conf: {file.recurse: [source: 'salt://{{ tpldir }}/conf', template: jinja]}",
		"src/app/conf/d/port": "{{ pillar.port }}", "data/defaults.sls": "port: 80", "next/version": "next",
	})
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web": nil}, Server: Map{
		"fileserver_backend": []string{"git"}, "gitfs_root": "salt",
		"gitfs_remotes": []any{site, Map{formula: []Map{
			{"root": "src/app/"}, {"mountpoint": "salt://vendor/app"},
			{"saltenv": []Map{
				{"dev": []Map{
					{"ref": "master"}, {"root": "next"}, {"mountpoint": "salt://trial"},
				}}, {"base": []Map{{"ref": "master"}}},
			}},
		}}},
		"ext_pillar": []Map{{"git": []Map{
			{"master " + site: []Map{{"root": "pillar"}}},
			{"master " + formula: []Map{{"root": "data"}, {"mountpoint": "vendor"}}},
		}}},
	}})

	assert.Equal(t, []any{"top.sls", "vendor/app/conf/d/port", "vendor/app/init.sls"},
		fleet.Runner("fileserver.file_list", nil))
	assert.Subset(t, fleet.Runner("fileserver.dir_list", nil), []any{
		"vendor", "vendor/app", "vendor/app/conf", "vendor/app/conf/d",
	})
	assert.Equal(t, []any{"trial/version"}, fleet.Runner("fileserver.file_list", Map{"saltenv": "dev"}))
	for _, outside := range []string{"README", "init.sls", "vendor/app/../../data/defaults.sls"} {
		assert.Equal(t, false, fleet.Local("web", "cp.get_file_str", "salt://"+outside)["web"], outside)
	}
	assert.Contains(t, fleet.Local("web", "cp.get_file_str", "salt://../README")["web"], "leads out of the state tree")
	highstate := fleet.CLI("salt", "web", "state.apply")
	assert.Zero(t, highstate.Code, highstate.Stdout)
	assert.Equal(t, "80", fleet.Read("scratch/web/conf/d/port"))
}
