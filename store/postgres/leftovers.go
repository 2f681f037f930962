package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	pollInterval  = 10 * time.Millisecond
	leftoversWait = time.Minute
)

// lockHome returns the home folder, locked, once every process of an earlier start has gone. It stops a Postgres that
// has outlived its server.
func (c *cluster) lockHome(ctx context.Context) (*os.File, error) {
	home, err := os.Open(c.home)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, leftoversWait,
		errors.New("processes of an earlier Postgres are still running"))
	defer cancel()
	err = poll(ctx, func() (bool, error) {
		locked, err := tryLock(home)
		if pid, _ := c.readPIDFile(); !locked && c.isOurPostgres(pid) {
			_ = syscall.Kill(pid, syscall.SIGINT) // If it fails, the wait runs out and says so.
		}
		return locked, err
	})
	if err != nil {
		home.Close()
		return nil, err
	}
	return home, nil
}

// removeStaleLocks clears what a killed Postgres left. Postgres itself refuses to if the file is empty, or if its pid
// now belongs to another process, as is likely in a container.
func (c *cluster) removeStaleLocks() error {
	if pid, _ := c.readPIDFile(); c.isOurPostgres(pid) {
		return fmt.Errorf("a Postgres that brine did not start (pid %d) is using its data", pid)
	}
	for _, path := range []string{c.pidFile(), filepath.Join(c.home, socketName+".lock")} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c *cluster) pidFile() string { return filepath.Join(c.dataDir(), "postmaster.pid") }

// readPIDFile returns 0 for a file that is missing or cut short.
func (c *cluster) readPIDFile() (pid int, ready bool) {
	const statusLine = 7
	text, _ := os.ReadFile(c.pidFile())
	lines := strings.Split(string(text), "\n")
	pid, _ = strconv.Atoi(lines[0])
	return pid, len(lines) > statusLine && strings.TrimSpace(lines[statusLine]) == "ready"
}

// isOurPostgres is true unless pid is shown not to be a live Postgres on this data.
func (c *cluster) isOurPostgres(pid int) bool {
	if pid <= 1 || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return false
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return syscall.Kill(pid, 0) == nil
	}
	name, state, _ := strings.Cut(string(stat), ") ")
	if !strings.HasSuffix(name, "(postgres") && !strings.HasSuffix(name, "(postmaster") || strings.HasPrefix(state, "Z") {
		return false
	}
	workingDir, workingErr := os.Stat(fmt.Sprintf("/proc/%d/cwd", pid))
	data, dataErr := os.Stat(c.dataDir())
	return !errors.Is(workingErr, fs.ErrNotExist) && (workingErr != nil || dataErr != nil || os.SameFile(workingDir, data))
}

func poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}
