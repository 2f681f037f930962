//go:build system

// Package testroot runs a test inside a throw-away Debian root, with its own mounts, processes, host name and
// network, so that it can change accounts, packages and services for real. It needs root, and CGO_ENABLED=0.
package testroot

import (
	"bufio"
	"bytes"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Init is what runs as a root's first process.
type Init string

// A Container has init scripts but no init system.
const (
	Container Init = "container"
	Systemd   Init = "systemd"
)

const insideVariable = "BRINE_TEST_ROOT"

//go:embed boot.sh
var boot string

// Run starts the calling test again in a new root, and calls body there. Inside, brine and its Salt-named links are
// on PATH, the working directory is a read-only view of the package's, and the only network is loopback.
func Run(t *testing.T, init Init, body func(t *testing.T)) {
	if os.Getenv(insideVariable) == "" {
		t.Parallel()
		enter(t, init)
		return
	}
	if init == Systemd {
		require.Eventually(t, func() bool {
			return exec.Command("systemctl", "start", "basic.target").Run() == nil
		}, time.Minute, 50*time.Millisecond, "systemd did not start")
	}
	body(t)
}

// Sh runs a script that must succeed, and returns what it printed. It refuses to run outside a root.
func Sh(t *testing.T, script string) string {
	t.Helper()
	require.NotEmpty(t, os.Getenv(insideVariable), "Sh is for the body of testroot.Run")
	// A file, unlike a pipe, does not make us wait for the daemons that the script starts.
	log, err := os.CreateTemp("", "sh")
	require.NoError(t, err)
	defer log.Close()
	command := exec.Command("bash", "-eEc", "trap 'echo \"failed: $BASH_COMMAND\" >&2' ERR\n"+script)
	command.Stdout, command.Stderr = log, log
	failure := command.Run()
	printed, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	require.NoError(t, failure, "%s", printed)
	return string(printed)
}

type parts struct{ root, brine string }

var prepare = sync.OnceValues(func() (parts, error) {
	module, err := output("go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return parts{}, err
	}
	brine := filepath.Join(module, "bin", "brine")
	if _, err := output("go", "build", "-o", brine, filepath.Join(module, "cmd", "brine")); err != nil {
		return parts{}, err
	}
	root, err := output(filepath.Join(module, "scripts", "debian-root"))
	return parts{root, brine}, err
})

func output(argv ...string) (string, error) {
	var complaint bytes.Buffer
	command := exec.Command(argv[0], argv[1:]...)
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0"), &complaint
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, &complaint)
	}
	return strings.TrimSpace(string(printed)), nil
}

func enter(t *testing.T, init Init) {
	require.Zero(t, os.Geteuid(), "the system tests need root, to make namespaces")
	made, err := prepare()
	require.NoError(t, err)
	test, err := os.Executable()
	require.NoError(t, err)

	argv := []string{
		"unshare", "--mount", "--net", "--uts", "--ipc", "--pid", "--cgroup", "--kill-child", "sh", "-c", boot, "boot",
		made.root, t.TempDir(), made.brine, string(init), test, "-test.v", "-test.timeout=10m", "-test.run=" + selection(t),
	}
	if init == Systemd {
		argv = append([]string{"sh", "-c", `echo $$ >"$0/cgroup.procs" && exec "$@"`, newCgroup(t)}, argv...)
	}
	status, report, err := os.Pipe()
	require.NoError(t, err)
	defer status.Close()
	var log bytes.Buffer
	command := exec.Command(argv[0], argv[1:]...)
	command.Env = []string{
		insideVariable + "=1", "HOME=/root", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
	}
	command.Stdout, command.Stderr, command.ExtraFiles = &log, &log, []*os.File{report}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	require.NoError(t, command.Start())
	report.Close()

	code, _ := bufio.NewReader(status).ReadString('\n')
	// The end of the first process ends all the others, and with them the namespaces.
	_ = command.Process.Kill()
	_ = command.Wait()
	t.Log("\n" + log.String())
	require.Equal(t, "0\n", code, "the test failed inside the root")
	require.Contains(t, log.String(), "--- PASS: "+t.Name()+" ", "the test did not run inside the root")
}

// selection is the -test.run pattern for this test, and for those of its subtests that the user chose.
func selection(t *testing.T) string {
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	if chosen := strings.Split(flag.Lookup("test.run").Value.String(), "/"); len(chosen) > len(levels) {
		levels = append(levels, chosen[len(levels):]...)
	}
	return strings.Join(levels, "/")
}
