package harness

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// LoginName is the account that runs the tests, and so the only one that their sshd can serve.
func LoginName(t testing.TB) string {
	t.Helper()
	me, err := user.Current()
	require.NoError(t, err)
	return me.Username
}

// StartSSHD listens at a loopback host:port until the test ends, and lets in only the keys in the file authorized.
func StartSSHD(t testing.TB, address, hostKey, authorized string, moreHostKeys ...string) *Process {
	t.Helper()
	require.True(t, strings.HasPrefix(address, "127."), address)
	if os.Geteuid() == 0 {
		// As root, sshd insists on this empty folder.
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755))
	}
	config := filepath.Join(t.TempDir(), "sshd_config")
	require.NoError(t, os.WriteFile(config,
		fmt.Appendf(nil, "ListenAddress %s\nHostKey %s\nAuthorizedKeysFile %s\nPidFile none\nUsePAM no\n"+
			"AuthenticationMethods publickey\nStrictModes no\nPermitUserRC no\nDisableForwarding yes\n"+
			"SetEnv AWS_EC2_METADATA_DISABLED=true\n",
			address, strings.Join(append(moreHostKeys, hostKey), "\nHostKey "), authorized), 0o600))
	cmd := exec.Command("/usr/sbin/sshd", "-D", "-e", "-f", config)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	sshd := Spawn(t, cmd)
	Until(t, "sshd listens", func() bool {
		require.False(t, sshd.Ended(), sshd.Stderr())
		return strings.Contains(sshd.Stderr(), "Server listening")
	})
	return sshd
}
