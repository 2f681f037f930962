package join

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/wire"
)

func TestTheLineReplacesBrineOnlyWithOneThatRuns(t *testing.T) {
	const installed, runs, foreign = "as it was", "#!/bin/sh\n", "\x7fELF\x00 for another processor"
	for served, wanted := range map[string]string{runs: runs, foreign: installed} {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == wire.Prefix+wire.PathChecksum {
				fmt.Fprintf(w, "%x", sha256.Sum256([]byte(served)))
			} else {
				fmt.Fprint(w, served)
			}
		}))
		t.Cleanup(server.Close)
		key := pem.Block{Type: "PUBLIC KEY", Bytes: server.Certificate().RawSubjectPublicKeyInfo}
		installer := Installer{
			Install: Install{BinDir: t.TempDir(), ConfigDir: t.TempDir(), Start: "true"},
			Servers: []string{server.Listener.Addr().String()}, ServerKey: string(pem.EncodeToMemory(&key)),
		}
		require.NoError(t, os.WriteFile(installer.BinaryPath(), []byte(installed), 0o600))
		line, err := installer.Line(jointoken.New("", "it's $(exit)"))
		require.NoError(t, err)
		printed, err := exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput()
		assert.Equal(t, served == runs, err == nil, "%s", printed)
		found, err := os.ReadFile(installer.BinaryPath())
		require.NoError(t, err)
		assert.Equal(t, wanted, string(found))
	}
}
