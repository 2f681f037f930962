package builtin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/value"
)

func standIn(t *testing.T, program, output string) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, program), fmt.Appendf(nil, "#!/bin/sh\ncat <<'END'\n%s\nEND\n", output), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestLoginsAndSockets(t *testing.T) {
	standIn(t, "w", " 10:00:00 up 1 day,  1 user\nUSER TTY FROM LOGIN@ IDLE JCPU PCPU WHAT\nfred pts/0 192.0.2.1 09:00 1.00s 0.1s 0.2s vi a b")
	standIn(t, "ss", `tcp ESTAB 0 4 127.0.0.1:22 127.0.0.1:5000 users:(("sshd",pid=7,fd=3)) uid:9 ino:123 sk:1`)
	call := dataCall(t, "")
	assert.Equal(t, "[{'what': 'vi a b', 'user': 'fred', 'tty': 'pts/0', 'from': '192.0.2.1', 'login': '09:00', 'idle': '1.00s', 'jcpu': '0.1s', 'pcpu': '0.2s'}]",
		value.Repr(invoke(t, call, "status.w")))
	assert.Equal(t, "[{'proto': 'tcp', 'recv-q': '0', 'send-q': '4', 'local-address': '127.0.0.1:22', 'remote-address': '127.0.0.1:5000', "+
		"'user': '9', 'inode': '123', 'program': '7/sshd', 'state': 'ESTABLISHED'}]", value.Repr(invoke(t, call, "network.netstat")))
}

func TestSerialsOnlyRise(t *testing.T) {
	call := dataCall(t, "")
	assert.Regexp(t, `^20\d{6}01$`, invoke(t, call, "dnsutil.serial", "example.com"))
	invoke(t, call, "grains.setval", "dnsserial_example.com", "2999010107")
	assert.Equal(t, "2999010108", invoke(t, call, "dnsutil.serial", "example.com", true))
	assert.Equal(t, "2999010108", invoke(t, call, "dnsutil.serial", "example.com"))
}
