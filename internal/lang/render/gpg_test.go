package render_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

// keyring returns a new folder of keys. Its path is short, because gpg puts sockets in it.
func keyring(t *testing.T) string {
	dir, err := os.MkdirTemp("", "gpg") // t.TempDir's path can be too long for a socket.
	require.NoError(t, err)
	t.Cleanup(func() {
		// The test's context has ended.
		assert.NoError(t, exec.Command("gpgconf", "--homedir", dir, "--kill", "all").Run())
		_ = os.RemoveAll(dir) // The agent may be removing its sockets too.
	})
	return dir
}

func gpg(t *testing.T, keys, input string, args ...string) string {
	command := exec.CommandContext(t.Context(), "gpg", append([]string{"--homedir", keys, "--batch"}, args...)...)
	command.Stdin = strings.NewReader(input)
	output, err := command.Output()
	require.NoError(t, err)
	return string(output)
}

func TestGPG(t *testing.T) {
	keys := keyring(t)
	gpg(t, keys, "", "--passphrase", "", "--quick-generate-key", "pillar", "future-default")
	message := gpg(t, keys, "s3: cret\n", "--armor", "--encrypt", "--recipient", "pillar")
	text := "#!yaml|gpg\nblock: |\n  " + strings.ReplaceAll(message, "\n", "\n  ") +
		"\nlist: ['<" + strings.ReplaceAll(strings.TrimSpace(message), "\n", `\n`) + "', 1, plain]\n"

	call := newCall(t, "-- config --\ngpg_keydir: "+keys)
	call.Host.Secrets = secret.NewSet()
	got, err := data(call, text)
	require.NoError(t, err)
	assert.Equal(t, []string{"s3: cret"}, call.Host.Secrets.Find(got))
	treetest.Equal(t, "{block: 's3: cret', list: ['<s3: cret', 1, plain]}", got)

	_, err = data(newCall(t, "-- config --\ngpg_keydir: "+keyring(t)), text)
	require.ErrorContains(t, err, "app/a.sls: block: cannot decrypt with the keys in")
}
