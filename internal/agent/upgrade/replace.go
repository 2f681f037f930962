package upgrade

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/sys/version"
)

// TrialFlag tells an agent that it is on trial. A build from before trials refuses the flag, and so takes no jobs.
const TrialFlag = "on-trial"

// PassedCode is the exit code of a trial that passed. It is not 0, with which a program ends for many other reasons.
const PassedCode = 75

// ErrPassed ends a trial that passed.
var ErrPassed = errors.New("the trial has passed")

// replace tries the new binary, and becomes it or else the old one again.
func (p *Process) replace(ctx context.Context, next candidate, order control.UpgradeOrder) error {
	sent := note{JID: order.JID, Session: rand.Text(), Old: version.String()}
	err := p.try(ctx, next, sent, order.Timeout)
	if err == nil {
		err = next.install()
	}
	next.discard()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	program := next.installed
	if err != nil {
		sent.Session, sent.Failure = "", err.Error()
		if !isRunning(program) {
			program = runningBinary
		}
	}
	return fmt.Errorf("cannot start %s: %w", program, syscall.Exec(program, os.Args, p.environmentWith(sent)))
}

func isRunning(path string) bool {
	own, _ := os.Stat(runningBinary)
	other, _ := os.Stat(path)
	return os.SameFile(own, other)
}

func (p *Process) try(ctx context.Context, next candidate, sent note, limit time.Duration) error {
	// The kernel kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var printed head
	trial := exec.CommandContext(ctx, next.path)
	trial.Args, trial.Env = append(slices.Clone(os.Args), "--"+TrialFlag), p.environmentWith(sent)
	trial.Stdout, trial.Stderr, trial.WaitDelay = os.Stdout, io.MultiWriter(&printed, os.Stderr), time.Second
	trial.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err := trial.Run()
	switch {
	case trial.ProcessState == nil:
		return fmt.Errorf("the new binary does not run: %w", err)
	case trial.ProcessState.ExitCode() == PassedCode:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the new binary did not complete a job within %s%s", limit, printed.quoted())
	}
	return fmt.Errorf("the new binary ended before it had completed a job (%s)%s", trial.ProcessState, printed.quoted())
}

func (p *Process) environmentWith(sent note) []string {
	encoded, _ := json.Marshal(sent) // It holds only text.
	return append(slices.Clone(p.environment), noteVariable+"="+string(encoded))
}

// reapInherited waits for the children that the program before an exec had, such as commands run with bg=True. They
// would stay as zombies.
func reapInherited() {
	listed, _ := os.ReadFile(fmt.Sprintf("/proc/self/task/%d/children", os.Getpid()))
	for _, word := range strings.Fields(string(listed)) {
		pid, _ := strconv.Atoi(word)
		if child, err := os.FindProcess(pid); err == nil {
			go func() { _, _ = child.Wait() }()
		}
	}
}
