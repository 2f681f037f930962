package joining

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// impostor passes for brine until it is run as an agent.
const impostor = "#!/bin/sh\n[ \"$1\" = version ] && exec echo brine 9.9\n"

func TestUpgrade(t *testing.T) {
	t.Parallel()
	built, err := os.ReadFile(harness.Program(t, "brine"))
	require.NoError(t, err)
	fleet := harness.Start(t, harness.Spec{
		Server: object{"agent_binaries": object{runtime.GOARCH: "$ROOT/served"}},
		Agents: map[string]object{"away": nil},
	})
	fleet.Agents["away"].Stop()
	serve := func(content string) {
		require.NoError(t, os.WriteFile(fleet.Path("served"), []byte(content), 0o755))
	}
	version := fleet.Runner("salt.cmd", object{"arg": "agent.version"}).(string)
	old, next := string(built), string(built)+"another build"
	serve(old)
	paste(t, fleet, "web1", nil)
	paste(t, fleet, "web2", nil)
	upgrade := func(t *testing.T, words ...string) *harness.Process {
		words = append([]string{"upgrade", "-c", fleet.Path("etc")}, words...)
		return harness.Spawn(t, harness.Command(t, "brine", words...))
	}
	// The agent is the process that its host first started, with nothing left beside its binary but what is named.
	requireRuns := func(t *testing.T, id, build string, beside ...string) {
		t.Helper()
		fleet.For(t).AwaitOnline(id)
		running := "/proc/" + strings.TrimSpace(fleet.Read(id+"/pid")) + "/exe"
		for _, path := range []string{running, fleet.Path(id + "/bin/brine")} {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, sha256.Sum256([]byte(build)), sha256.Sum256(content), path)
		}
		files, err := filepath.Glob(fleet.Path(id + "/bin/*"))
		require.NoError(t, err)
		require.Len(t, files, 1+len(beside), files)
	}

	otherProcessor := []byte(old)
	otherProcessor[18] = 22 // The ELF header's machine becomes s390.
	for _, c := range []struct{ name, binary, trial, reason string }{
		{"another processor", string(otherProcessor), "60", "the new binary is for the processor EM_S390"},
		{"half a binary", old[:len(old)/4], "60", "the new binary does not run"},
		{"a crash", impostor + "echo out of luck >&2; kill -SEGV $$", "60", "(signal: segmentation fault"},
		{"an early end", impostor, "60", "the new binary ended before it had completed a job"},
		{"a hang", impostor + "exec sleep 600", "0.2", "the new binary did not complete a job within"},
	} {
		t.Run(c.name+" leaves the old build, and stops the waves", func(t *testing.T) {
			serve(c.binary)
			result := upgrade(t, "web*", "--trial", c.trial).Wait()
			assert.Equal(t, 1, result.Code)
			assert.Contains(t, result.Stdout, c.reason)
			assert.Contains(t, result.Stderr, "(failed): web1\nERROR: Not upgraded (not reached): web2\n")
			requireRuns(t, "web1", old)
		})
	}

	t.Run("between jobs", func(t *testing.T) {
		fleet := fleet.For(t)
		fleet.Local("web1", "event.send", "before")
		serve(next)
		assert.Equal(t, "web1: outdated: "+version+"\n", upgrade(t, "web1", "--test").Wait().Stdout)
		long := harness.Dig(fleet.Low(object{
			"client": "local_async", "tgt": "web1", "fun": "cmd.run",
			"arg": "until [ -e " + fleet.Path("go") + " ] || [ ! -d " + fleet.Root + " ]; do sleep .05; done; echo whole",
		}), "jid").(string)
		assert.Contains(t, upgrade(t, "web1", "--wait", "0.1").Wait().Stdout, "cmd.run (job "+long+") is still under way")

		upgrading := upgrade(t, "web*", "-b", "2")
		harness.Until(t, "web2 is upgraded", func() bool { return strings.Contains(upgrading.Stdout(), "web2: upgraded") })
		fleet.Write("go", "")
		// Whichever process gets each of these, it runs once.
		sent := 0
		for ; !upgrading.Ended(); sent++ {
			require.Equal(t, object{"web1": ""}, fleet.Local("web1", "cmd.run", "echo $BRINE_UPGRADE >>"+fleet.Path("ran")))
		}
		assert.Equal(t, strings.Repeat("\n", sent), fleet.Read("ran"))
		assert.Zero(t, upgrading.Wait().Code, upgrading.Stdout())
		assert.Equal(t, "whole", harness.Dig(fleet.AwaitJob(long), "Result", "web1", "return"))
		requireRuns(t, "web1", next, "brine.previous")
		assert.True(t, old == fleet.Read("web1/bin/brine.previous"))

		fleet.Local("web1", "event.send", "after")
		starts, marker := 0, regexp.MustCompile(`"tag": ?"(before|after)"`)
		for event := range fleet.Events("*") {
			if strings.Contains(event, `"salt/minion/web1/start"`) {
				starts++
			} else if marker.MatchString(event) && strings.Contains(event, "before") {
				starts = 0
			} else if marker.MatchString(event) {
				break
			}
		}
		assert.Equal(t, 1, starts)
	})

	t.Run("an agent that is away is named, with its version", func(t *testing.T) {
		fleet := fleet.For(t)
		result := upgrade(t, "-L", "away", "-t", "0.1").Wait()
		assert.Equal(t, harness.Result{
			Stdout: "away: left alone: Not connected\n", Stderr: "ERROR: Not upgraded (left alone): away\n", Code: 1,
		}, result)
		assert.Equal(t, "web1: current: "+version+"\n", upgrade(t, "web1").Wait().Stdout)
		harness.Until(t, "it is offline", func() bool {
			return harness.Dig(fleet.Runner("manage.versions", nil), "Minion offline", "away") == version
		})
	})

	t.Run("an upgrade is no part of another job", func(t *testing.T) {
		assert.Contains(t, fleet.For(t).Call("../web1/etc", "agent.upgrade").Stderr, "must be a job of its own")
	})
}
