package postgres

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// process is one of Postgres's programs, running.
type process struct {
	cmd *exec.Cmd
	// done is closed once it has ended, with err.
	done chan struct{}
	err  error

	// quiet is closed once it and its children have closed their output.
	quiet     chan struct{}
	mu        sync.Mutex
	lastLines []string
}

func startProcess(cmd *exec.Cmd, onLine func(string)) (*process, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd.Stderr = writer
	p := &process{cmd: cmd, done: make(chan struct{}), quiet: make(chan struct{})}
	go p.readOutput(reader, onLine)
	started := make(chan error)
	go func() {
		// The kernel takes the end of the thread that started a child for the death of its parent.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	return p, <-started
}

func (p *process) readOutput(output io.ReadCloser, onLine func(string)) {
	defer close(p.quiet)
	defer output.Close()
	const kept = 5
	for reader := bufio.NewReader(output); ; {
		line, err := reader.ReadString('\n')
		if line = strings.TrimSpace(line); line != "" {
			onLine(line)
			p.mu.Lock()
			p.lastLines = append(p.lastLines[max(0, len(p.lastLines)-kept+1):], line)
			p.mu.Unlock()
		}
		if err != nil {
			return
		}
	}
}

// failure explains a process that has ended, in its own last words.
func (p *process) failure() error {
	select {
	case <-p.quiet:
	case <-time.After(time.Second):
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Errorf("%s ended (%s): %s", filepath.Base(p.cmd.Path), p.cmd.ProcessState, strings.Join(p.lastLines, "; "))
}

// stop asks for a fast shutdown, then for an immediate one, and then kills. No committed data is lost by any of them.
func (p *process) stop() {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(signal) // It fails only if the process has ended.
		select {
		case <-p.done:
			return
		case <-time.After(10 * time.Second):
		}
	}
}
