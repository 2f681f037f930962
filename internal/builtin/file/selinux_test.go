package file

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// These follow the programs' manuals. They keep one label for all files, and a log of the policy's rules.
var selinuxTools = map[string]string{
	"stat":       `cat "$TOOLS/label" || { echo "stat: failed to get security context: No data available" >&2; exit 1; }`,
	"chcon":      `case $1 in --type=*) sed -i "s/:[a-z_]*_t:/:${1#*=}:/" "$TOOLS/label";; esac`,
	"restorecon": `echo "$@" >"$TOOLS/rules"`,
	"semanage": `[ "$2" = --add ] && [ -s "$TOOLS/rules" ] && { echo "ValueError: File context for $4 already defined" >&2; exit 1; }
		printf '%s\n' "$*" >>"$TOOLS/rules"`,
}

func TestSELinuxLabels(t *testing.T) {
	b, tools := newBench(t), t.TempDir()
	for name, script := range selinuxTools {
		require.NoError(t, os.WriteFile(tools+"/"+name, []byte("#!/bin/sh\n"+script), 0o700))
	}
	t.Setenv("TOOLS", tools)
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	rules := func() string {
		data, _ := os.ReadFile(tools + "/rules")
		return strings.ReplaceAll(string(data), b.out, "")
	}
	labelled := func(part, wanted string) []any {
		return []any{
			"name", b.path("a b.conf"), "contents", "new", "selinux", value.DictOf(part, wanted,
				"serange", "s0-s0:c0.c1023"),
		}
	}

	b.put("a b.conf", "old")
	assert.Contains(t, b.Apply("file.managed", labelled("setype", "etc_t")...).Comment, "is SELinux enabled?")
	assert.Equal(t, "old", b.read("a b.conf"))
	assert.Contains(t, b.invoke("file.get_selinux_context", b.out), "No selinux context")

	require.NoError(t, os.Remove(b.path("a b.conf")))
	b.write(tools+"/label", "system_u:object_r:tmp_t:s0-s0:c0.c1023\n")
	assert.Equal(t, "New file", b.Converges("file.managed", labelled("setype", "etc_t")...).Changes.Get("diff"))
	assert.Equal(t, "{'selinux': {'Old': 'Type: etc_t', 'New': 'Type: bin_t'}}",
		value.Repr(b.Converges("file.managed", labelled("setype", "bin_t")...).Changes))
	assert.Equal(t, `fcontext --add --type=etc_t --range=s0-s0:c0.c1023 /a\x20b\.conf
fcontext --modify --type=bin_t --range=s0-s0:c0.c1023 /a\x20b\.conf
`, rules())

	dropped := b.Apply("file.managed", labelled("seuser", "staff_u")...)
	assert.Equal(t, state.Failed, dropped.Verdict)
	assert.Contains(t, dropped.Comment, "did not keep its new SELinux label")

	assert.Equal(t, "system_u:object_r:var_t:s0-s0:c0.c1023",
		b.invoke("file.set_selinux_context", b.out, nil, nil, "var_t"))
	assert.Equal(t, true, b.invoke("file.restorecon", "-x", true))
	assert.Equal(t, "-FR -- -x\n", rules())
}
