package fleet_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

func put(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAutosignAndAutorejectFiles(t *testing.T) {
	root := t.TempDir()
	signed := put(t, root, "sign", "\ufeffweb*\r\n# other\r\n\r\n  db\\d+  \r\n[bad\r\nlast.one")
	put(t, root, "reject", "web-old*\n")
	b := newBench(t, value.DictOf("root_dir", root, "autosign_file", signed, "autoreject_file", "/reject"))
	for id, want := range map[string]string{
		"web1": wire.KeyAccepted, "db12": wire.KeyAccepted, "last.one": wire.KeyAccepted, "web-old1": wire.KeyRejected,
		"db1x": wire.KeyPending, "other": wire.KeyPending, "# other": wire.KeyPending,
	} {
		assert.Equal(t, want, b.offer(id, newKey(t)), id)
	}
	assert.Equal(t, wire.KeyDenied, b.offer("web1", newKey(t)), "no file replaces an accepted key")

	early, unwanted := newKey(t), newKey(t)
	b.offer("early", early)
	b.offer("unwanted", unwanted)
	put(t, root, "sign", "early\nweb*\n")
	put(t, root, "reject", "unwanted\n")
	assert.Equal(t, wire.KeyDenied, b.offer("early", newKey(t)))
	assert.Equal(t, wire.KeyAccepted, b.offer("early", early))
	assert.Equal(t, wire.KeyRejected, b.offer("unwanted", unwanted))

	require.NoError(t, os.Chmod(signed, 0o664))
	assert.Equal(t, wire.KeyPending, b.offer("web2", newKey(t)), "the group may write to the file")
}

func TestAutorejectOverridesAutoAccept(t *testing.T) {
	root := t.TempDir()
	path := put(t, root, "reject", "stray*\n")
	b := newBench(t, value.DictOf("auto_accept", true, "autoreject_file", path, "max_pending_keys", 1))
	require.NoError(t, os.Chmod(path, 0o666))
	assert.Equal(t, wire.KeyRejected, b.offer("stray1", newKey(t)))
	assert.Equal(t, wire.KeyRejected, b.offer("stray2", newKey(t)))
	keys, err := b.Keys(b.ctx)
	require.NoError(t, err)
	assert.Len(t, keys, 1, "what strangers can store is bounded")
	assert.Len(t, b.events("salt/auth"), 1)

	require.NoError(t, os.Remove(path))
	require.NoError(t, os.Mkdir(path, 0o700))
	_, err = b.Offer(b.ctx, wire.KeyOffer{ID: "stray3", PublicKey: newKey(t)})
	assert.ErrorContains(t, err, "cannot read its autoreject_file")
}

func TestAutosignByGrainOrStub(t *testing.T) {
	root := t.TempDir()
	put(t, root, "grains/uuid", "# known\n\n1234\n")
	put(t, root, "elsewhere", "1234\n")
	invited, old := put(t, root, "pki/minions_autosign/invited", ""), put(t, root, "pki/minions_autosign/late", "")
	require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-3*time.Hour)))
	b := newBench(t, value.DictOf("root_dir", root, "autosign_grains_dir", "/grains", "pki_dir", "/pki",
		"auth_events", false))
	for id, grains := range map[string]map[string]string{
		"known": {"uuid": "1234"}, "wrong": {"uuid": "123"}, "blank": {"uuid": ""}, "path": {"../elsewhere": "1234"},
		"invited": nil, "late": nil,
	} {
		state, err := b.Offer(b.ctx, wire.KeyOffer{ID: id, PublicKey: newKey(t), AutosignGrains: grains})
		require.NoError(t, err)
		assert.Equal(t, id == "known" || id == "invited", state == wire.KeyAccepted, id)
	}
	assert.NoFileExists(t, invited)
	assert.Empty(t, b.events("salt/auth"))
}

func TestMaxMinionsKeepsFurtherAgentsOut(t *testing.T) {
	b := newBench(t, value.DictOf("max_minions", 1), "web1", "web2")
	require.NoError(t, b.links["web1"].Hello(b.ctx, wire.Hello{Session: "first", NoLegacyStart: true}))
	assert.ErrorContains(t, b.links["web2"].Hello(b.ctx, wire.Hello{Session: "first"}), "max_minions is 1")
	_, err := b.links["web2"].Poll(b.ctx, wire.Poll{Session: "first"})
	assert.ErrorContains(t, err, "max_minions is 1")
	assert.NoError(t, b.links["web1"].Hello(b.ctx, wire.Hello{Session: "second"}), "it has its seat")
	assert.Len(t, b.events("minion_start"), 1)

	assert.Eventually(t, func() bool {
		return b.RecordPresence(b.ctx) == nil && b.links["web2"].Hello(b.ctx, wire.Hello{Session: "first"}) == nil
	}, time.Minute, 100*time.Millisecond, "the seat of an agent that has left is free")
}

func TestMineGetLimitsWhatAgentsRead(t *testing.T) {
	b := newBench(t, value.DictOf("mine_get", value.DictOf("web*", []string{"network.*"})), "db1", "web1")
	require.NoError(t, b.links["db1"].MineSet(b.ctx, wire.MineUpdate{Set: []wire.MineEntry{
		{Function: "network.ip_addrs", Value: value.Box{V: 1}}, {Function: "grains.items", Value: value.Box{V: 2}},
	}}))
	for reader, want := range map[string]string{"web1": "{'db1': {'network.ip_addrs': 1}}", "db1": "{}"} {
		got, err := b.links[reader].MineGet(b.ctx, wire.MineQuery{Target: value.Box{V: "*"}})
		require.NoError(t, err)
		assert.Equal(t, want, value.Repr(got))
	}
}
