package check_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/cli/check"
)

func TestTheAutoscaleFormulasReplacementIsSound(t *testing.T) {
	dir := write(t, "master", "file_roots: {base: []}\nec2.autoscale: {provider: mine, ssh_username: admin}\n")
	provider := "mine: {key: hush, private_key: /nonexistent.pem, location: eu-west-1, ssh_interface: private_ips, minion: {master: salt.example.com}}"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cloud.providers"), []byte(provider), 0o600))
	found := run(t, check.Options{ConfigDir: dir, Skip: []string{"settings"}})
	require.Len(t, found, 1)
	parts := strings.Split(found[0].Message, "`")
	assert.Equal(
		t, "autoscale: [{groups: [GROUP], region: eu-west-1, bootstrap: ssh, ssh: {user: admin, key_file: /nonexistent.pem}, "+
			"server: salt.example.com}]", parts[3])

	pasted := strings.Replace(parts[1], "TOPIC_ARN", "'arn:aws:sns:eu-west-1:123456789012:fleet'", 1) + "\n" + parts[3]
	assert.Empty(t, run(t, check.Options{ConfigDir: write(t, "master", "file_roots: {base: []}\n"+pasted)}))
}

func TestTheAutoscaleExampleIsSound(t *testing.T) {
	example, err := filepath.Abs("../../../examples/autoscale")
	require.NoError(t, err)
	assert.Empty(t, run(t, check.Options{ConfigDir: example, Moved: map[string]string{"/srv": example}}))
}
