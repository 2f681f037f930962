package operators

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/wire/parcel"
)

const pushed = "server/var/cache/brine/server/minions/web/files"

func noise(t *testing.T, path string, size int) string {
	t.Helper()
	content := make([]byte, size)
	_, _ = rand.Read(content)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, content, 0o644))
	return string(content)
}

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}

func testCopy(t *testing.T, fleet *harness.Fleet) {
	at := fleet.Path
	cp := func(words ...string) harness.Result {
		return fleet.CLI("salt-cp", append([]string{"--out=json"}, words...)...)
	}
	fleet.Write("from/a.txt", "words-that-are-not-history\r\n")
	fleet.Write("from/b.txt", "")
	fleet.Write("to/a.txt", "old")
	require.NoError(t, os.Chmod(at("to/a.txt"), 0o600))
	large := noise(t, at("from/large"), 3<<20)

	copied := cp("-L", "web", at("from/*.txt"), at("from/large"), at("to"))
	assert.Zero(t, copied.Code)
	assert.Equal(t, Map{"web": Map{at("to/a.txt"): true, at("to/b.txt"): true, at("to/large"): true}}, parsed(t, copied))
	assert.Equal(t, "words-that-are-not-history\r\n", fleet.Read("to/a.txt"))
	assert.True(t, large == fleet.Read("to/large"))
	assert.Equal(t, fs.FileMode(0o600), modeOf(t, at("to/a.txt")))
	history := fleet.HTTP(http.MethodGet, "/jobs", nil).Text
	assert.Contains(t, history, "from/a.txt")
	assert.NotContains(t, history, "not-history")
	left, _ := os.ReadDir(at("server/var/cache/brine/server/uploads"))
	assert.Empty(t, left)

	assert.Zero(t, cp("-n", "*", at("from/a.txt"), at("to/renamed")).Code)
	assert.Equal(t, fleet.Read("from/a.txt"), fleet.Read("to/renamed"))
	assert.Equal(t, Map{"web": Map{at("to/given"): true}}, fleet.Local("web", "cp.recv", Map{"x/given": "hi"}, at("to")))

	overEachOther := cp("web", at("from/*.txt"), at("to/renamed"))
	assert.Equal(t, 1, overEachOther.Code)
	assert.Equal(t, Map{"web": "Destination unavailable"}, parsed(t, overEachOther))
	assert.Equal(t, 1, cp("web", at("from/a.txt"), at("to/absent")+"/").Code)
	assert.Equal(t, 42, cp("web", at("from/absent"), at("to")).Code)
	assert.Equal(t, 2, cp("nobody", at("from/a.txt"), at("to")).Code)
	assert.Contains(t, cp("web", at("from"), at("to")).Stderr, "--chunked")
	assert.Contains(t, cp("web", at("from/a.txt"), at("to/a.txt"), at("to")).Stderr, "would both be copied as a.txt")
}

func testCopyChunked(t *testing.T, fleet *harness.Fleet) {
	at := fleet.Path
	fleet.Write("site/bin/run", "#!/bin/sh\n")
	fleet.Write("site/é \xff.html", "page")
	require.NoError(t, os.Mkdir(at("site/empty"), 0o755))
	assert.Zero(t, fleet.CLI("salt-cp", "-C", "web", at("site"), at("srv/new")).Code)
	assert.Equal(t, "page", fleet.Read("srv/new/site/é \xff.html"))
	assert.Equal(t, fs.FileMode(0o755), modeOf(t, at("srv/new/site/bin/run")))
	assert.DirExists(t, at("srv/new/site/empty"))

	assert.Zero(t, fleet.CLI("salt-cp", "-C", "web", at("site/bin/run"), at("srv/deep/renamed")).Code)
	assert.Equal(t, "#!/bin/sh\n", fleet.Read("srv/deep/renamed"))

	fleet.Write("blocked/site/bin", "a file in a folder's place")
	partly := fleet.CLI("salt-cp", "--out=json", "-C", "web", at("site"), at("blocked"))
	assert.Equal(t, 1, partly.Code)
	assert.IsType(t, "", dig(parsed(t, partly), "web", at("blocked/site/bin/run")))
	assert.Equal(t, true, dig(parsed(t, partly), "web", at("blocked/site/empty")))

	require.NoError(t, os.Symlink("..", at("site/bin/up")))
	assert.Contains(t, fleet.CLI("salt-cp", "-C", "web", at("site"), at("srv")).Stderr, "leads back")

	fleet.Local("web", "cp.recv_chunked", at("srv/pieces"), "b25l", false, false, 0o640)
	fleet.Local("web", "cp.recv_chunked", at("srv/pieces"), "dHdv", true, false)
	assert.Equal(t, "onetwo", fleet.Read("srv/pieces"))
	assert.Equal(t, fs.FileMode(0o640), modeOf(t, at("srv/pieces")))
}

func testUploadsArePrivate(t *testing.T, fleet *harness.Fleet) {
	fleet.Write("private", "of the admin")
	var packed bytes.Buffer
	require.NoError(t, parcel.Write(&packed, []parcel.Item{{Name: "private", Source: fleet.Path("private")}}, true))
	assert.Equal(t, http.StatusForbidden,
		as(t, fleet, "pinger").HTTP(http.MethodPost, "/uploads", packed.String()).Status)

	id := dig(fleet.HTTP(http.MethodPost, "/uploads", packed.String()).JSON, "id")
	receive := func(by *harness.Fleet) any {
		return by.Local("web", "cp.recv", Map{"private": nil}, fleet.Path("received"), fmt.Sprint("upload=", id))["web"]
	}
	assert.Contains(t, receive(as(t, fleet, "copier")), "does not have the upload")
	assert.Contains(t, fleet.Call("web", "cp.recv", "{a: b}", fleet.Path("received"), fmt.Sprint("upload=", id)).Stderr,
		"only a job that is under way")
	assert.NoFileExists(t, fleet.Path("received"))
	assert.Equal(t, Map{fleet.Path("received"): true}, receive(fleet))
}

func testPush(t *testing.T, fleet *harness.Fleet) {
	at := fleet.Path
	push := func(function string, args ...any) any { return fleet.Local("web", function, args...)["web"] }
	largest := noise(t, at("logs/large"), 2<<20)
	fleet.Write("logs/app/a.log", "a")
	fleet.Write("logs/app/empty.log", "")
	require.NoError(t, os.Symlink("app/a.log", at("logs/link")))

	assert.Equal(t, true, push("cp.push", at("logs/large")))
	assert.True(t, largest == fleet.Read(pushed+at("logs/large")))
	assert.Equal(t, true, push("cp.push", at("logs/link")))
	assert.Equal(t, "a", fleet.Read(pushed+at("logs/app/a.log")))
	assert.Equal(t, true, push("cp.push", at("logs/link"), "keep_symlinks=True"))
	assert.Equal(t, "a", fleet.Read(pushed+at("logs/link")))
	assert.Equal(t, true, push("cp.push", "/proc/version"))
	assert.Contains(t, fleet.Read(pushed+"/proc/version"), "Linux")

	assert.Equal(t, true, push("cp.push_dir", at("logs"), "glob=*.log", "upload_path=/kept"))
	assert.FileExists(t, at(pushed+"/kept/app/empty.log"))
	assert.NoFileExists(t, at(pushed+"/kept/large"))
	assert.Equal(t, false, push("cp.push_dir", at("logs"), "glob=*.none"))

	assert.Zero(t, fleet.Call("web", "cp.push", at("logs/app/a.log"), "upload_path=moved", "remove_source=True").Code)
	assert.Equal(t, "a", fleet.Read(pushed+"/moved"))
	assert.NoFileExists(t, at("logs/app/a.log"))
}

func testPushRefusals(t *testing.T, fleet *harness.Fleet) {
	at := fleet.Path
	noise(t, at("refused/large"), 2<<20+1)
	fleet.Write("refused/small", "small")
	fleet.Write(pushed+"/earlier", "earlier")
	require.NoError(t, os.Symlink(at("refused"), at(pushed+"/out")))
	for _, words := range [][]string{
		{at("refused/large"), "upload_path=earlier", "remove_source=True"}, {"refused/small"}, {at("refused/absent")},
		{at("refused/small"), "upload_path=../../db/files/x"}, {at("refused/small"), "upload_path=out/escaped"},
		{at("refused/small"), "upload_path=/"}, {"/dev/zero"},
	} {
		refused := fleet.CLI("salt", append([]string{"--out=json", "web", "cp.push"}, words...)...)
		assert.Equal(t, 1, refused.Code, words)
		assert.Equal(t, Map{"web": false}, parsed(t, refused), words)
	}
	assert.Contains(t, fleet.Agents["web"].Stderr(), "larger than the server's file_recv_max_size, 2 MiB")
	assert.Equal(t, "earlier", fleet.Read(pushed+"/earlier"))
	assert.FileExists(t, at("refused/large"))
	assert.NoFileExists(t, at("refused/escaped"))
	left, _ := os.ReadDir(at(pushed + "/../../.arriving,"))
	assert.Empty(t, left)
}
