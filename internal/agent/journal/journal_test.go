package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func open(t require.TestingT, dir string) *Journal {
	j, err := Open(dir)
	require.NoError(t, err)
	return j
}

func contents(t require.TestingT, j *Journal) []string {
	pairs := []string{}
	for _, key := range j.Keys() {
		found, err := j.Get(key)
		require.NoError(t, err)
		pairs = append(pairs, key+"="+string(found))
	}
	return pairs
}

func TestBehavesAsAnOrderedMap(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		require.NoError(t, err)
		j, model := open(t, dir), []string{}
		defer func() { _ = j.Close() }()
		pick := func() string {
			key := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")
			model = slices.DeleteFunc(model, func(pair string) bool { return pair[:1] == key })
			return key
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				key, item := pick(), rapid.SliceOf(rapid.Byte()).Draw(t, "value")
				j.Put(key, item)
				model = append(model, key+"="+string(item))
			},
			"delete": func(*rapid.T) { j.Delete(pick()) },
			"reopen": func(t *rapid.T) {
				require.NoError(t, j.Close())
				j = open(t, dir)
			},
			"": func(t *rapid.T) { require.Equal(t, model, contents(t, j)) },
		})
	})
}

// The bytes are those of format 1, which every later release must open.
func TestOpensFormatOne(t *testing.T) {
	dir := t.TempDir()
	stored, err := os.ReadFile("testdata/format-1")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "journal"), stored, 0o600))
	assert.Equal(t, []string{"b=second", "c=third"}, contents(t, open(t, dir)))
}

func TestDamageCostsOnlyItsOwnRecord(t *testing.T) {
	first, second := record{opPut, "a", []byte("one")}.encode(), record{opPut, "b", []byte("two")}.encode()
	whole := slices.Concat([]byte(header), first, second)
	reopen := func(data []byte) []string {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "journal"), data, 0o600))
		j := open(t, dir)
		j.Put("c", []byte("new"))
		require.NoError(t, j.Close())
		return contents(t, open(t, dir))
	}
	for cut := range len(whole) {
		want := []string{"c=new"}
		if cut >= len(header)+len(first) {
			want = []string{"a=one", "c=new"}
		}
		require.Equal(t, want, reopen(whole[:cut]), "torn at %d", cut)
	}
	for at := range len(first) {
		flipped := bytes.Clone(whole)
		flipped[len(header)+at] ^= 0x40
		require.Equal(t, []string{"b=two", "c=new"}, reopen(flipped), "flipped at %d", at)
	}
}

func TestStaysSmall(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir)
	j.Put("kept", []byte("for long"))
	for i := range 100 {
		j.Put(fmt.Sprint(i), make([]byte, 50_000))
		require.NoError(t, j.SyncIfNeeded())
		j.Delete(fmt.Sprint(i))
	}
	require.NoError(t, j.Close())
	info, err := os.Stat(filepath.Join(dir, "journal"))
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(2*slack))
	assert.Equal(t, []string{"kept=for long"}, contents(t, open(t, dir)))
}

func TestRidesOutADiskThatRefusesWrites(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir)
	j.Put("old", []byte("on disk"))
	j.Put("gone", nil)
	var err error
	j.file, err = os.Open(j.path)
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(j.path+".new", 0o700))

	j.Put("new", []byte("in memory"))
	j.Delete("gone")
	require.Error(t, j.SyncIfNeeded())
	require.Error(t, j.Sync())
	want := []string{"old=on disk", "new=in memory"}
	assert.Equal(t, want, contents(t, j))

	require.NoError(t, os.Remove(j.path+".new"))
	require.NoError(t, j.Close())
	assert.Equal(t, want, contents(t, open(t, dir)))
}

func TestRefusesASecondProcessAndANewerFormat(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir)
	_, err := Open(dir)
	require.ErrorIs(t, err, ErrInUse)
	require.NoError(t, j.Close())

	require.NoError(t, os.WriteFile(j.path, []byte("brine journal 2\n"), 0o600))
	_, err = Open(dir)
	require.ErrorContains(t, err, "newer brine")
}
