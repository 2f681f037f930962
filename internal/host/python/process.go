package python

import (
	"bufio"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

//go:embed lib/bootstrap.py
var bootstrap string

//go:embed lib/brine_worker/*.py lib/salt/*.py lib/salt/*/*.py
var packages embed.FS

// sources are sent down the pipe, so that no copy on disk can be stale or tampered with.
var sources = sync.OnceValues(func() (*value.Dict, error) {
	all := value.NewDict()
	return all, fs.WalkDir(packages, "lib", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := packages.ReadFile(path)
		all.Set(strings.TrimPrefix(path, "lib/"), string(content))
		return err
	})
})

const (
	largestMessage = 64 << 20
	// keptOutput is how much of what a process last printed is shown if it dies.
	keptOutput = 4 << 10
	// grace is how long a process has to end by itself, and its pipes to drain, which its children may hold open.
	grace = time.Second
)

// process is one Python interpreter. Messages are lines of value.Encode's JSON, on descriptors 3 and 4, which leaves
// its standard output free for users' code.
type process struct {
	command           *exec.Cmd
	requests, replies *os.File
	reader            *bufio.Scanner
	output            *output
	exited            chan struct{}

	// The pool keeps the rest. holder is the job whose __context__ the process has, if that holds anything.
	library *library
	holder  *job
	// hasThreads says that the holder left threads running, which must not reach into another job.
	hasThreads bool
	expiry     *time.Timer
}

// startProcess returns a process that is ready for a call.
func startProcess(ctx context.Context, settings settings, log *slog.Logger) (*process, error) {
	all, err := sources()
	if err != nil {
		return nil, err
	}
	p, err := spawn(settings.Python, log)
	if err != nil {
		return nil, err
	}
	ctx, cancel := limit{"python_load_timeout", settings.LoadTimeout}.on(ctx)
	defer cancel()
	stopKilling := context.AfterFunc(ctx, p.kill)
	if err = p.send(all); err == nil {
		_, err = p.receive()
	}
	if !stopKilling() {
		err = context.Cause(ctx)
	}
	if err != nil {
		p.kill()
		return nil, err
	}
	return p, nil
}

func spawn(python string, log *slog.Logger) (*process, error) {
	path, err := findInterpreter(python)
	if err != nil {
		return nil, err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirRequests)
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		closeAll(requests)
		return nil, err
	}
	defer closeAll(theirReplies)
	p := &process{
		command: exec.Command(path, "-B", "-u", "-c", bootstrap), requests: requests, replies: replies,
		reader: bufio.NewScanner(replies), output: &output{log: log}, exited: make(chan struct{}),
	}
	p.reader.Buffer(nil, largestMessage)
	p.command.Stdout, p.command.Stderr, p.command.WaitDelay = p.output, p.output, grace
	p.command.ExtraFiles = []*os.File{theirRequests, theirReplies}
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.command.Start(); err != nil {
		closeAll(requests, replies)
		return nil, fmt.Errorf("starting Python: %w", err)
	}
	go func() {
		_ = p.command.Wait() // ProcessState has how it ended.
		close(p.exited)
		closeAll(requests, replies)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, each := range files {
		_ = each.Close()
	}
}

// errUnsendable is a message that was not written at all, which leaves the process in good order.
var errUnsendable = errors.New("a value cannot be passed to Python")

func (p *process) send(message *value.Dict) error {
	line, err := value.Encode(message)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnsendable, err)
	}
	if _, err := p.requests.Write(append(line, '\n')); err != nil {
		return p.exitError()
	}
	return nil
}

func (p *process) receive() (*value.Dict, error) {
	if !p.reader.Scan() || errors.Is(p.reader.Err(), bufio.ErrTooLong) {
		if errors.Is(p.reader.Err(), bufio.ErrTooLong) {
			return nil, fmt.Errorf("it gave a value larger than the limit of %d MiB", largestMessage>>20)
		}
		return nil, p.exitError()
	}
	decoded, err := value.Decode(p.reader.Bytes())
	message, ok := decoded.(*value.Dict)
	if err != nil || !ok {
		return nil, errors.New("it wrote to the descriptor on which Python talks to brine")
	}
	return message, nil
}

// exitError explains a pipe that has closed.
func (p *process) exitError() error {
	select {
	case <-p.exited:
	case <-time.After(2 * grace):
		p.kill()
		<-p.exited
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("Python ended during the call (%s)\n%s", p.command.ProcessState,
		p.output.take())))
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.command.Process.Signal(syscall.Signal(0)) == nil
	}
}

// kill ends the process with the commands that it has started.
func (p *process) kill() {
	select {
	case <-p.exited:
	default:
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL)
	}
}

// retire asks an idle process to end, and spares the daemons that its calls have started.
func (p *process) retire() {
	closeAll(p.requests)
	time.AfterFunc(grace, func() { _ = p.command.Process.Kill() })
}

// output logs what a process prints, and keeps the end of it.
type output struct {
	log *slog.Logger

	mu         sync.Mutex
	line, tail []byte
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tail = append(o.tail, data...)
	o.tail = o.tail[max(0, len(o.tail)-keptOutput):]
	for part := range bytes.Lines(data) {
		if o.line = append(o.line, part...); bytes.HasSuffix(part, []byte("\n")) || len(o.line) > keptOutput {
			o.log.Info("custom code printed", "text", string(bytes.TrimSpace(o.line)))
			o.line = o.line[:0]
		}
	}
	return len(data), nil
}

// take returns the end of what was printed since it was last called.
func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	tail := string(o.tail)
	o.tail = nil
	return tail
}
