package faults_test

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// smallDisk is a tmpfs that only one process and its children see.
type smallDisk struct {
	t       *testing.T
	process *harness.Process
	dir     string
}

func startOnSmallDisk(t *testing.T, program, configDir, dir, size string) smallDisk {
	if os.Geteuid() != 0 {
		t.Skip("a private mount needs root")
	}
	require.NoError(t, os.MkdirAll(dir, 0o755))
	cmd := harness.Command(t, program, "-c", configDir)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{
		"sh", "-c", `mount -t tmpfs -o "size=$1,mode=755" none "$2" && shift 2 && exec "$@"`, "sh", size, dir,
	}, cmd.Args...)
	cmd.SysProcAttr.Unshareflags = syscall.CLONE_NEWNS
	return smallDisk{t, harness.Spawn(t, cmd), dir}
}

func (d smallDisk) fill() (free func()) {
	path := fmt.Sprintf("/proc/%d/root%s/filler", d.process.PID(), d.dir)
	var size syscall.Statfs_t
	require.NoError(d.t, syscall.Statfs(filepath.Dir(path), &size))
	require.Less(d.t, size.Blocks*uint64(size.Bsize), uint64(200<<20), "this is not the small disk")
	filler, err := os.Create(path)
	require.NoError(d.t, err)
	defer filler.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
	require.ErrorIs(d.t, err, syscall.ENOSPC)
	return func() { require.NoError(d.t, os.Remove(path)) }
}

// noise does not compress.
func noise(size int) string {
	data := make([]byte, size/2)
	_, _ = rand.Read(data)
	return hex.EncodeToString(data)
}

func TestAServerWithAFullDiskRefusesHooksAndLosesNone(t *testing.T) {
	t.Parallel()
	f := harness.New(t, harness.Spec{
		Files: map[string]string{
			"mark.sls": "mark: {local.cmd.run: [tgt: web1, ttl: 600, arg: ['echo {{ data.post.n }} >> $ROOT/marks']]}",
		},
		Server: Map{"reactor": []Map{{"salt/netapi/hook/mark": []string{"$ROOT/mark.sls"}}}},
	})
	disk := startOnSmallDisk(t, "salt-master", f.Path("etc"), f.Path("server"), "120m")
	f.Server = disk.process
	f.AwaitLogin()
	f.Join("web1")
	padding := noise(20_000)
	post := func(n int) harness.Reply {
		return f.HTTP(http.MethodPost, "/hook/mark", Map{"n": n, "noise": padding}, "Idempotency-Key", fmt.Sprint(n))
	}
	require.Equal(t, http.StatusOK, post(0).Status)

	free, last := disk.fill(), 0
	var reply harness.Reply
	harness.Until(t, "a hook is refused", func() bool {
		last++
		reply = post(last)
		return reply.Status != http.StatusOK
	})
	assert.Equal(t, http.StatusServiceUnavailable, reply.Status, reply.Text)
	harness.Until(t, "the log names the cause", func() bool {
		return strings.Contains(f.Server.Stderr(), "No space left on device")
	})

	free()
	var expected []string
	for n := range last + 1 {
		harness.Until(t, "the hook is taken", func() bool { return post(n).Status == http.StatusOK })
		expected = append(expected, fmt.Sprint(n))
	}
	harness.Until(t, "all have reacted", func() bool { return len(strings.Fields(f.Read("marks"))) > last })
	f.AwaitOnline("web1")
	assert.ElementsMatch(t, expected, strings.Fields(f.Read("marks")))
}

func TestAnAgentWithAFullDiskStillRunsJobsAndReportsTruly(t *testing.T) {
	t.Parallel()
	f := harness.Start(t, harness.Spec{
		Files: map[string]string{
			"salt/big.sls": "$ROOT/small/big: {file.managed: [source: salt://big]}", "salt/big": noise(100_000),
		},
		Server: Map{"auto_accept": true},
	})
	f.Write(
		"agent/minion", fmt.Sprintf("{id: web1, root_dir: $ROOT/small, master: 127.0.0.1, master_port: %d}", f.AgentPort))
	disk := startOnSmallDisk(t, "salt-minion", f.Path("agent"), f.Path("small"), "8m")
	f.AwaitKey("web1", "minions")
	f.AwaitOnline("web1")
	free := disk.fill()

	large := noise(50_000)
	assert.Equal(t, large, f.Local("web1", "test.echo", "x"+large)["web1"].(string)[1:])
	job := f.AwaitJob(
		harness.Dig(f.Low(Map{"client": "local_async", "tgt": "web1", "fun": "state.apply", "arg": "big"}), "jid").(string))
	assert.Equal(t, "failed", job["Status"])
	assert.Contains(t, fmt.Sprint(job["Result"]), "no space left on device")

	free()
	job = f.AwaitJob(
		harness.Dig(f.Low(Map{"client": "local_async", "tgt": "web1", "fun": "state.apply", "arg": "big"}), "jid").(string))
	assert.Equal(t, "succeeded", job["Status"], job)
}
