package accounts

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// The real tools carry such changes out in e2e/system.
func TestGroupsAroundThePrimaryOne(t *testing.T) {
	const plain, listed = "old:x:10:\nnew:x:20:\nextra:x:30:ann\n", "old:x:10:ann\nnew:x:20:\n"
	for _, c := range []struct{ groups, arguments, want string }{
		{plain, "gid: new, groups: [old, extra]", "{'gid': 'new', 'groups': ['extra', 'old']}"},
		{plain, "gid: 20, groups: [old], remove_groups: false", "{'gid': '20', 'groups': ['old']}"},
		{plain, "gid: new, groups: [new, extra]", "{'gid': 'new'}"},
		{plain, "gid: extra, groups: [old]", "{'gid': 'extra', 'groups': ['old']}"},
		{listed, "gid: new, groups: []", "{'gid': 'new', 'groups': []}"},
		{listed, "gid: new, groups: [old]", "{'gid': 'new'}"},
		{plain, "optional_groups: [old]", "{'groups': []}"},
		{plain, "optional_groups: [old], remove_groups: false", "{}"},
		{plain, "optional_groups: [absent]", "{}"},
		{plain, "groups: [old, extra]", "{}"},
	} {
		db := place{Root: t.TempDir()}.in(t.Context())
		require.NoError(t, os.Mkdir(filepath.Join(db.Root, "etc"), 0o700))
		files := map[string]string{"passwd": "ann:x:1000:10::/:/bin/sh\n", "shadow": "ann:!:1::::::\n", "group": c.groups}
		for name, text := range files {
			require.NoError(t, os.WriteFile(filepath.Join(db.Root, "etc", name), []byte(text), 0o600))
		}
		given, err := yaml.Load("state", value.Text{S: "{name: ann, allow_gid_change: true, " + c.arguments + "}"})
		require.NoError(t, err)
		args, _, err := decl.Bind[userArgs](nil, given.(*value.Dict))
		require.NoError(t, err)
		now, err := db.snapshotOf("ann")
		require.NoError(t, err)
		differences, err := args.differences(db, now)
		require.NoError(t, err)
		assert.Equal(t, c.want, value.Repr(describe(differences)), c.arguments)
	}
}
