package archive

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

// newBench watches a directory that holds the target, and a file beside it that no archive may reach.
func newBench(t *testing.T) (b *statetest.Bench, target string) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/outside", []byte("untouched"), 0o600))
	b = statetest.New(t, States(), Functions())
	b.Host.DataDir, b.Host.CacheDir, b.Observe = t.TempDir(), t.TempDir(), statetest.Tree(t, dir)
	return b, dir + "/target"
}

// tarOf reads entries as "dir/", "file=content", "symlink->target" and "hardlink=>target".
func tarOf(t *testing.T, entries ...string) []byte {
	var data bytes.Buffer
	writer := tar.NewWriter(&data)
	for _, entry := range entries {
		header, content := &tar.Header{Name: entry, Mode: 0o755, Typeflag: tar.TypeDir}, ""
		if name, target, ok := strings.Cut(entry, "->"); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeSymlink
		} else if name, target, ok := strings.Cut(entry, "=>"); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeLink
		} else if name, text, ok := strings.Cut(entry, "="); ok {
			header.Name, header.Size, header.Typeflag, content = name, int64(len(text)), tar.TypeReg, text
		}
		require.NoError(t, writer.WriteHeader(header))
		_, err := writer.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return data.Bytes()
}

func saved(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "app.tar")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func refuses(t *testing.T, b *statetest.Bench, cause string, arguments ...any) {
	t.Helper()
	before := b.Observe()
	result := b.Apply("archive.extracted", arguments...)
	assert.Equal(t, state.Failed, result.Verdict)
	assert.Contains(t, result.Comment, cause)
	assert.Equal(t, before, b.Observe())
}

func TestNothingIsWrittenOutsideTheTarget(t *testing.T) {
	for name, entries := range map[string][]string{
		"dots":               {"app/f=x", "app/../../outside=x"},
		"through a link":     {"app/up->../..", "app/up/outside=x"},
		"through its twin":   {"app/up->../..", "app/twin=>app/up", "app/twin/outside=x"},
		"hard link":          {"app/f=>../outside"},
		"link as the target": {".->.."},
	} {
		t.Run(name, func(t *testing.T) {
			b, target := newBench(t)
			refuses(t, b, "the archive's member", "name", target, "source", saved(t, tarOf(t, entries...)))
		})
	}
}

func TestLinksLeftByAnEarlierArchiveAreNotFollowed(t *testing.T) {
	b, target := newBench(t)
	b.Converges("archive.extracted", "name", target, "source", saved(t, tarOf(t, "app/up->../..", "app/f->../../outside")))
	refuses(t, b, "escapes", "name", target, "source", saved(t, tarOf(t, "app/up/outside=x")))
	second := saved(t, tarOf(t, "app/up/", "app/up/outside=x", "app/f=x"))
	refuses(t, b, "set 'force'", "name", target, "source", second)
	b.Converges("archive.extracted", "name", target, "source", second, "force", true)
	assert.Equal(t, "untouched", read(t, filepath.Dir(target)+"/outside"))
	assert.Equal(t, "x", read(t, target+"/app/up/outside"))
}

func TestAbsoluteNamesLandInsideTheTarget(t *testing.T) {
	b, target := newBench(t)
	outside := filepath.Dir(target) + "/outside"
	b.Converges("archive.extracted", "name", target, "source", saved(t, tarOf(t, outside+"=x")))
	assert.Equal(t, "untouched", read(t, outside))
	assert.Equal(t, "x", read(t, target+outside))
}

func TestNewHashExtractsAgain(t *testing.T) {
	b, target := newBench(t)
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	for _, version := range []string{"1", "2"} {
		data := encoder.EncodeAll(tarOf(t, "app-"+version+"/f="+version, "app-"+version+"/f.md=docs"), nil)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(data)
		}))
		arguments := []any{
			"name", target, "source", server.URL + "/app.tar.zst", "source_hash", fmt.Sprintf("%x",
				sha256.Sum256(data)), "source_hash_update", true,
			"options", "--strip-components 1 --exclude=*.md", "enforce_toplevel", false, "keep_source", false,
		}
		b.Converges("archive.extracted", arguments...)
		assert.Equal(t, version, read(t, target+"/f"))
		assert.NoFileExists(t, target+"/f.md")
		server.Close()
		assert.Contains(t, b.Apply("archive.extracted", append(arguments, "skip_files_list_verify", true)...).Comment,
			"Extraction is not needed")
	}
}

func TestSkippingTheListNeedsSomethingOnDisk(t *testing.T) {
	b, target := newBench(t)
	data := tarOf(t, "app/a=1", "app/b=2")
	arguments := []any{
		"name", target, "source", saved(t, data), "source_hash", fmt.Sprintf("%x", sha256.Sum256(data)),
		"skip_files_list_verify", true,
	}
	b.Converges("archive.extracted", arguments...)
	require.NoError(t, os.Remove(target+"/app/a"))
	assert.Contains(t, b.Apply("archive.extracted", arguments...).Comment, "Extraction is not needed")

	require.NoError(t, os.RemoveAll(b.Host.CacheDir))
	b.Converges("archive.extracted", arguments...)
	assert.Equal(t, "1", read(t, target+"/app/a"))

	require.NoError(t, os.RemoveAll(target+"/app"))
	b.Converges("archive.extracted", arguments...)
	assert.Equal(t, "2", read(t, target+"/app/b"))
}

func TestPassword(t *testing.T) {
	b, target := newBench(t)
	arguments := []any{"name", target, "source", "testdata/encrypted.zip"}
	refuses(t, b, "no password was given", arguments...)
	refuses(t, b, "password for the archive is wrong", append(arguments, "password", "guess")...)
	b.Converges("archive.extracted", append(arguments, "password", "opensesame")...)
	assert.Equal(t, strings.Repeat("secret line\n", 20), read(t, target+"/app/f"))
}

func TestUnzipGetsItsPasswordOutsideTheCommandLine(t *testing.T) {
	const password = `-a "b" \c`
	b, target := newBench(t)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/f", []byte("text"), 0o600))
	_, err := shell.Checked(t.Context(), shell.Command{
		Argv: []string{"zip", "--password=" + password, "a.zip", "f"}, Cwd: dir,
	})
	require.NoError(t, err)
	b.Converges("archive.extracted",
		"name", target, "source", dir+"/a.zip", "password", password, "options", "-a", "enforce_toplevel", false)
	assert.Equal(t, "text", read(t, target+"/f"))
	assert.NotContains(t, toolOptions{}.command(archive{format: "zip", password: password}, target).Argv, password)
}

func TestOwnershipIsEnforcedWithoutFollowingLinks(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	b, target := newBench(t)
	source := saved(t, tarOf(t, "app/f=x", "app/link->../../outside"))
	for _, uid := range []int{1234, 1235} {
		result := b.Apply("archive.extracted", "name", target, "source", source, "user", uid)
		assert.Equal(t, true, result.Changes.Get("updated ownership"))
		for path, want := range map[string]int{"/app/f": uid, "/app/link": uid, "/../outside": 0} {
			info, err := os.Lstat(target + path)
			require.NoError(t, err)
			assert.Equal(t, want, hostfs.PermsOf(info).User, path)
		}
	}
}

// rarOf stores entries, written as for tarOf but without hard links, in the format of rar 4.
func rarOf(entries ...string) []byte {
	data, order := []byte("Rar!\x1a\x07\x00"), binary.LittleEndian
	block := func(kind byte, flags uint16, fields []byte) {
		header := append(order.AppendUint16(order.AppendUint16([]byte{kind}, flags), uint16(7+len(fields))), fields...)
		data = append(order.AppendUint16(data, uint16(crc32.ChecksumIEEE(header))), header...)
	}
	block(0x73, 0, make([]byte, 6))
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		mode, flags := uint32(0o100750), uint16(0x8000)
		if link, target, ok := strings.Cut(entry, "->"); ok {
			name, content, mode = link, target, 0o120777
		} else if dir, ok := strings.CutSuffix(entry, "/"); ok {
			name, mode, flags = dir, 0o40755, 0x80e0
		}
		const onUnix, version, stored, newYear2020 = 3, 20, 0x30, 0x50210000
		fields := append(order.AppendUint32(order.AppendUint32(nil, uint32(len(content))), uint32(len(content))), onUnix)
		fields = append(order.AppendUint32(order.AppendUint32(fields, crc32.ChecksumIEEE([]byte(content))),
			newYear2020), version, stored)
		block(0x74, flags, append(order.AppendUint32(order.AppendUint16(fields, uint16(len(name))), mode), name...))
		data = append(data, content...)
	}
	block(0x7b, 0x4000, nil)
	return data
}

// rar5Of makes an archive of the newer format, with the file app/f and one member of a kind that points elsewhere.
func rar5Of(kind byte, name, target string) []byte {
	data := []byte("Rar!\x1a\x07\x01\x00")
	sized := func(field []byte) []byte { return append(binary.AppendUvarint(nil, uint64(len(field))), field...) }
	block := func(fields ...byte) {
		data = append(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(sized(fields))), sized(fields)...)
	}
	file := func(name, content string, mode uint64, extra []byte) {
		const fileBlock, hasExtraAndData, stored, onUnix = 2, 3, 0, 1
		size := byte(len(content))
		fields := binary.AppendUvarint([]byte{fileBlock, hasExtraAndData, byte(len(extra)), size, 0, size}, mode)
		block(slices.Concat(fields, []byte{stored, onUnix}, sized([]byte(name)), extra)...)
		data = append(data, content...)
	}
	const redirection = 5
	block(1, 0, 0)
	file("app/f", "some text", 0o100644, nil)
	file(name, "", 0o100700, sized(append([]byte{redirection, kind, 0}, sized([]byte(target))...)))
	block(5, 0, 0)
	return data
}

func TestRarLinksAndCopies(t *testing.T) {
	const hardLink, fileCopy = 4, 5
	b, target := newBench(t)
	for _, kind := range []byte{hardLink, fileCopy} {
		refuses(t, b, "outside", "name", target, "source", saved(t, rar5Of(kind, "app/twin", "../outside")),
			"archive_format", "rar")
	}
	b.Converges("archive.extracted", "name", target, "source", saved(t, rar5Of(fileCopy, "app/twin", "app/f")),
		"archive_format", "rar")
	require.NoError(t, os.WriteFile(target+"/app/f", []byte("edited"), 0o600))
	assert.Equal(t, "some text", read(t, target+"/app/twin"))
}

func TestRar(t *testing.T) {
	b, target := newBench(t)
	sound := rarOf("app/", "app/f=some text", "app/link->f")
	for cause, data := range map[string][]byte{
		"leads outside":    rarOf("app/../../outside=x"),
		"through its link": rarOf("app/up->../..", "app/up/outside=x"),
		"checksum":         bytes.Replace(sound, []byte("some"), []byte("same"), 1),
		"is damaged":       sound[:len(sound)-20],
	} {
		refuses(t, b, cause, "name", target, "source", saved(t, data), "archive_format", "rar")
	}
	b.Converges("archive.extracted", "name", target, "source", saved(t, sound), "archive_format", "rar")
	assert.Equal(t, "some text", read(t, target+"/app/link"))

	names, err := b.Call().Invoke("archive.unrar", []any{
		saved(t, sound), target + "/{{ 1 + 1 }}", "app/link", "jinja",
	}, nil)
	require.NoError(t, err)
	assert.Equal(t, value.NewList("app/", "app/f"), names)
	assert.Equal(t, "some text", read(t, target+"/2/app/f"))
}

func TestPathsAreRenderedBeforeTheyAreSplit(t *testing.T) {
	b, target := newBench(t)
	dir := filepath.Dir(target)
	for function, args := range map[string][]any{
		"archive.zip": {dir + "/{{ 'a' }}.zip", "{{ ['out', 'side'] | join }}", "jinja", dir},
		"archive.tar": {"cf", dir + "/{{ 'a' }}.tar", "{{ ['out', 'side'] | join }}", nil, dir, "jinja"},
	} {
		_, err := b.Call().Invoke(function, args, nil)
		require.NoError(t, err)
		listed, err := b.Call().Invoke("archive.list", []any{dir + "/a." + function[len("archive."):]}, nil)
		require.NoError(t, err)
		assert.Equal(t, value.NewList("outside"), listed)
	}
}

func TestOnlyASignedArchiveIsExtracted(t *testing.T) {
	b, target := newBench(t)
	keys, dir := statetest.NewSigners(t, "ana"), t.TempDir()
	good, bad := dir+"/good.tar", dir+"/bad.tar"
	require.NoError(t, os.WriteFile(good, tarOf(t, "app/", "app/x=good"), 0o600))
	require.NoError(t, os.WriteFile(bad, tarOf(t, "app/", "app/x=bad"), 0o600))
	arguments := []any{"name", target, "signature", keys.Detached(good, "ana"), "keyring", keys.Keyring("ana"), "source"}
	assert.Contains(t, b.Apply("archive.extracted", append(arguments, bad)...).Comment, "BAD signature")
	assert.NoDirExists(t, target)
	b.Converges("archive.extracted", append(arguments, good)...)
}
