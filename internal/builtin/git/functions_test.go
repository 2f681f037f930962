package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

// Each step is a function, its arguments after cwd, and a pattern for its result or error. WORK is a spare directory.
func TestWorkingInARepository(t *testing.T) {
	f, work := setUp(t), t.TempDir()
	f.Converges("git.cloned", f.with()...)
	write(t, filepath.Join(f.target, "-new"), "caf\xe9\n")
	write(t, filepath.Join(f.target, "file"), "edited\n")
	for _, step := range [][3]string{
		{"branch", `{name: old}`, `^True$`},
		{"add", `{filename: -new}`, `^add '-new'$`},
		{"diff", `{cached: true, output_encoding: latin-1}`, `\+café$`},
		{"diff", `{paths: 'file,other'}`, `\+edited$`},
		{"diff", `{item1: file, item2: ./-new, no_index: true}`, `-edited`},
		{"diff", `{item1: file, item2: none, no_index: true}`, `Could not access`},
		{"commit", `{message: -second, filename: -new}`, `\] -second`},
		{"stash", `{}`, `^Saved`},
		{"stash", `{action: pop}`, `Dropped`},
		{"discard_local_changes", `{}`, `^$`},
		{"status", `{}`, `^\{\}$`},
		{"tag", `{name: v2, message: Two}`, `^$`},
		{"describe", `{}`, `^v2$`},
		{"merge_base", `{refs: 'old,main', is_ancestor: true}`, `^True$`},
		{"merge_base", `{refs: [main, old], is_ancestor: true}`, `^False$`},
		{"merge_base", `{refs: [main, none], is_ancestor: true}`, `Not a valid`},
		{"merge_base", `{refs: [main, old], all: true}`, `^\['\w{40}'\]$`},
		{"merge_tree", `{ref1: old, ref2: main}`, `added in remote`},
		{"rebase", `{rev: old}`, `up to date`},
		{"rebase", `{rev: --exec=false}`, `begins with a dash`},
		{"symbolic_ref", `{ref: HEAD}`, `^refs/heads/main$`},
		{"archive", `{output: WORK/app.tar, prefix: top/}`, `^True$`},
		{"worktree_add", `{worktree_path: WORK/side, ref: v2, detach: true}`, `HEAD is now at`},
		{"list_worktrees", `{}`, `/side': \{'stale': False, 'HEAD': '\w+', 'detached': True, 'branch': None, 'tags': \['v2'\]\}`},
		{"is_worktree", `{}`, `^False$`},
		{"worktree_rm", `{}`, `is not an added working tree`},
		{"worktree_rm", `{cwd: WORK/side}`, `^True$`},
		{"list_worktrees", `{stale: true}`, `^\{'[^']*/side': \{'stale': True`},
		{"worktree_prune", `{}`, `^Removing worktrees/side`},
		{"rm", `{filename: -new}`, `^rm '-new'$`},
		{"tag", `{name: v2, opts: -d}`, `^Deleted tag`},
		{"ls_remote", `{ref: main}`, `^\{'refs/heads/main': '\w{40}'\}$`},
		{"submodule", `{command: status}`, `^$`},
		{"remote_set", `{url: 'https://a.example.com/x', https_user: me, https_pass: 's3/cret', push_url: /push}`, `^\{'fetch': 'https://<redacted>@a.example.com/x', 'push': '/push'\}$`},
		{"remote_get", `{redact_auth: false}`, `me:s3%2Fcret@`},
		{"remote_set", `{url: /other}`, `^\{'fetch': '/other', 'push': '/other'\}$`},
		{"remote_get", `{remote: none}`, `has no remote`},
		{"config_set", `{key: a.b, value: 1}`, `^\['1'\]$`},
		{"config_set", `{key: a.b, value: 2, add: true}`, `^\['1', '2'\]$`},
		{"config_get_regexp", `{key: '^a\.'}`, `^\{'a.b': \['1', '2'\]\}$`},
		{"init", `{cwd: WORK/new, opts: -b trunk}`, `^Initialized`},
		{"symbolic_ref", `{cwd: WORK/new, ref: HEAD}`, `trunk$`},
	} {
		arguments := value.DictOf("cwd", f.target)
		arguments.Update(treetest.Load(t, strings.ReplaceAll(step[1], "WORK", work)).(*value.Dict))
		result, err := f.Call().Invoke("git."+step[0], nil, arguments)
		if err != nil {
			result = err.Error()
		}
		assert.Regexp(t, step[2], value.Str(result), "%s %s", step[0], step[1])
	}
	listing, err := exec.Command("tar", "-tf", work+"/app.tar").Output()
	require.NoError(t, err)
	assert.Equal(t, "top/\ntop/-new\ntop/file\n", string(listing))
}

func TestSecretsStayOffGitsCommandLine(t *testing.T) {
	f, trace := setUp(t), filepath.Join(t.TempDir(), "trace")
	f.Converges("git.cloned", f.with()...)
	const header = "Bearer s3cret \"\\ #;$(x)\n[core]"
	f.Host.Secrets = secret.NewSet()
	f.Host.Secrets.Add(header)
	t.Setenv("GIT_TRACE", trace)
	for range 2 {
		_, err := f.Call().Invoke("git.remote_set", []any{f.target, "https://me:s3cret@a.example.com/x"},
			value.DictOf("push_url", "https://b.example.com/x", "push_https_user", "s3cret"))
		require.NoError(t, err)
	}
	f.Converges("git.config_set", "name", `http.https://a.example.com/".extraHeader`, "repo", f.target,
		"multivar", []any{"plain", header, "last"})
	require.NoError(t, os.Remove(os.Getenv("GIT_CONFIG_GLOBAL")))
	f.Converges("git.config_set", "name", "http.proxy", "global", true, "value", "http://me:s3cret@proxy")
	f.Converges("git.config_set", "name", "URL.https://s3cret@A.example.com/.insteadOf", "global", true, "value", "a:")

	commands, err := os.ReadFile(trace)
	require.NoError(t, err)
	assert.NotContains(t, string(commands), "s3cret")
	assert.Equal(t, "https://me:s3cret@a.example.com/x", f.git(f.target, "config", "--get-all", "remote.origin.url"))
	assert.Equal(t, "https://s3cret@b.example.com/x", f.git(f.target, "config", "--get-all", "remote.origin.pushurl"))
	info, err := os.Stat(filepath.Join(f.target, ".git/config"))
	require.NoError(t, err)
	assert.Zero(t, info.Mode()&0o007)
}

func TestAListOfKeysMayNameMissingOnes(t *testing.T) {
	f, dir := setUp(t), t.TempDir()
	write(t, dir+"/key", "")
	write(t, dir+"/ssh", "#!/bin/sh\necho \"given: $*\" >&2; exit 1\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	f.fails("IdentitiesOnly=yes -i "+dir+"/key", "git.latest",
		f.with("name", "app.invalid:app", "identity", []any{dir + "/none", dir + "/key"})...)
	f.fails("/other does not exist", "git.latest",
		f.with("name", "app.invalid:app", "identity", []any{dir + "/none", dir + "/other"})...)
}
