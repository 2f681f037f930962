// Package shell runs commands, and keeps text that came from an event from becoming part of one's meaning.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/sys/procgroup"
)

// DefaultShell runs a Line unless the command names another.
const DefaultShell = "/bin/sh"

// Command is one program to run. Brine's own commands set Argv; a user's Line goes through Guard first.
type Command struct {
	Argv []string
	// Line is run by Shell, if Argv is empty.
	Line, Shell string
	// Cwd is this process's own if empty.
	Cwd string
	// Root is a folder to change the root to. Cwd and the program are then inside it.
	Root string
	// Env is added to this process's environment, or with CleanEnv replaces it.
	Env         map[string]string
	CleanEnv    bool
	PrependPath string
	// KeepLocale leaves the locale alone. Otherwise it is C, so that output can be parsed.
	KeepLocale bool
	// RunAs is a user, whose groups and login environment the command gets. Group replaces the primary group.
	RunAs, Group string
	Umask        *int
	Stdin        string
	// Timeout is unlimited if zero.
	Timeout time.Duration
	// MergeStderr sends errors to Stdout, in the order in which they are written.
	MergeStderr bool
	// WatchStdout and WatchStderr, if set, get a copy of the output as it comes. They must not wait.
	WatchStdout, WatchStderr io.Writer
	// Background returns once the command has started. It then outlives its job, and its output is dropped.
	Background bool
	// Ended, if set, gets a background command's Code, should this process see it end.
	Ended func(code int)
}

// Result is how a command ended. Output is as written, up to MaxOutput.
type Result struct {
	Stdout, Stderr string
	// Code is the exit status, or minus the signal that ended the command.
	Code int
	PID  int
}

// ErrTimeout comes with the Result so far of a command that ran out of time.
var ErrTimeout = errors.New("timed out")

// Run runs a command in a process group of its own, which is killed on a timeout or when ctx ends. A non-zero exit
// status is not an error. The group is reported to the procgroup observer of ctx, unless it is in the background.
func Run(ctx context.Context, command Command) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	ambient := ambientOf(ctx)
	command.RunAs = cmp.Or(command.RunAs, ambient.runAs)
	command.Umask = cmp.Or(command.Umask, ambient.umask)
	process, err := prepare(ctx, command)
	if err != nil {
		return Result{}, err
	}
	if command.Background {
		return detach(process, command)
	}
	streams, err := connect(process, command)
	if err != nil {
		return Result{}, err
	}
	if err := launch(process); err != nil {
		streams.finish()
		return Result{}, err
	}
	streams.started()
	result := Result{PID: process.Process.Pid}
	ended := procgroup.Started(ctx, result.PID)
	result.Code, err = await(ctx, process, command.Timeout)
	ended()
	result.Stdout, result.Stderr = streams.finish()
	return result, err
}

// Output runs a program and returns what it printed. A non-zero exit status is an error that quotes its complaint.
func Output(ctx context.Context, argv ...string) (string, error) {
	return Checked(ctx, Command{Argv: argv})
}

func prepare(ctx context.Context, command Command) (*exec.Cmd, error) {
	// A session, and not only a group: a command that asks the terminal for a password fails, and does not hang.
	attributes := &syscall.SysProcAttr{Setsid: true, Chroot: command.Root}
	identity, err := identityFor(ctx, command)
	if err != nil {
		return nil, err
	}
	attributes.Credential = identity.credential
	env := environment(command, ambientOf(ctx).env, identity.env)

	argv := command.Argv
	if len(argv) == 0 {
		argv = []string{cmp.Or(command.Shell, DefaultShell), "-c", command.Line}
	}
	path, err := locate(command.Root, argv[0], cmp.Or(env["PATH"], systemPath))
	if err != nil {
		return nil, err
	}
	if command.Umask != nil {
		// A umask belongs to a whole process, so only the child can set its own.
		argv = append([]string{
			DefaultShell, "-c", fmt.Sprintf(`umask %04o && exec "$@"`, *command.Umask), "sh", path,
		}, argv[1:]...)
		path = DefaultShell
	}
	if command.Root != "" {
		command.Cwd = cmp.Or(command.Cwd, "/")
	}
	return &exec.Cmd{Path: path, Args: argv, Dir: command.Cwd, Env: flatten(env), SysProcAttr: attributes}, nil
}

// launch starts a process. As in Salt, one for another user may start in a folder that only root can enter.
func launch(process *exec.Cmd) error {
	if process.Dir != "" && process.SysProcAttr.Credential != nil && process.SysProcAttr.Chroot == "" {
		return startWithin(process)
	}
	return start(process)
}

// start tries again on ETXTBSY: a script that was only just written stays open in any child that another goroutine
// forked meanwhile, until that child has started its own program.
func start(process *exec.Cmd) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := process.Start()
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.ETXTBSY) || pause > time.Second {
			if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Op != "chdir" {
				err = cause.Err
			}
			return fmt.Errorf("cannot run '%s': %w", process.Args[0], err)
		}
		time.Sleep(pause)
		*process = exec.Cmd{
			Path: process.Path, Args: process.Args, Dir: process.Dir, Env: process.Env, SysProcAttr: process.SysProcAttr,
			Stdin: process.Stdin, Stdout: process.Stdout, Stderr: process.Stderr,
		}
	}
}

func await(ctx context.Context, process *exec.Cmd, timeout time.Duration) (int, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout,
			fmt.Errorf("%w after %g seconds", ErrTimeout, timeout.Seconds()))
		defer cancel()
	}
	spare := context.AfterFunc(ctx, func() { _ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) })
	err := process.Wait()
	if !spare() {
		return -int(syscall.SIGKILL), context.Cause(ctx)
	}
	if process.ProcessState == nil {
		return -1, err
	}
	return exitCode(process.ProcessState), nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}

func detach(process *exec.Cmd, command Command) (Result, error) {
	if err := launch(process); err != nil {
		return Result{}, err
	}
	go func() {
		if code, _ := await(context.Background(), process, command.Timeout); command.Ended != nil {
			command.Ended(code)
		}
	}()
	return Result{PID: process.Process.Pid}, nil
}
