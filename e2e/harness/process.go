package harness

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It is long because a busy machine must not fail a test.
const Patience = 90 * time.Second

// Until waits for a condition, and fails the test, naming what was awaited, if it does not come about.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !holds(); pause = min(2*pause, 200*time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "not within %s: %s", Patience, what)
		time.Sleep(pause)
	}
}

// Command prepares one of brine's programs, apart from the database and login of whoever runs the tests.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Program(t, program), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "DATABASE_URL=") || strings.HasPrefix(variable, "BRINE_") ||
			strings.HasPrefix(variable, "SALT_")
	})
	cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME=/nonexistent")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// Process is a program that a test started.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	done           chan struct{}
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	// Code is -1 if a signal ended it.
	Code int
}

// Spawn starts what Command prepared. It is stopped when the test ends.
func Spawn(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := spawn(t, cmd)
	t.Cleanup(p.Stop)
	return p
}

func spawn(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	// A child that outlives the program may hold its output open.
	cmd.WaitDelay = time.Second
	require.NoError(t, cmd.Start())
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // Wait's callers read the exit code.
	}()
	return p
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns what has been printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what has been logged so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Ended tells whether the process has gone.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.Kill()
		require.Fail(p.t, "the program did not end", "%s\n%s%s", p.cmd, p.Stdout(), p.Stderr())
	}
	return Result{p.Stdout(), p.Stderr(), p.cmd.ProcessState.ExitCode()}
}

// Stop asks the process to end, and fails the test if it does not.
func (p *Process) Stop() {
	p.t.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It fails only if the process has ended.
	p.Wait()
}

// Kill is kill -9 of the process's group.
func (p *Process) Kill() {
	if !p.Ended() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // It fails only if the group has ended.
	}
	<-p.done
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
