package shell

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// MaxOutput bounds what is kept of each of a command's two outputs. Past it the middle is left out, since the end
// is where a failure is explained.
const MaxOutput = 16 << 20

// lingering is how long output is awaited from children that a command leaves behind.
const lingering = 250 * time.Millisecond

// streams are a command's pipes. They are not left to os/exec, which closes them under a daemon that the command
// started, and so kills that daemon when it next prints.
type streams struct {
	childEnds      []*os.File
	stdin          *os.File
	stdout, stderr *capture
}

func connect(process *exec.Cmd, command Command) (*streams, error) {
	s := &streams{}
	var err error
	s.stdout, process.Stdout, err = s.capture(command.WatchStdout)
	process.Stderr = process.Stdout
	if err == nil && !command.MergeStderr {
		s.stderr, process.Stderr, err = s.capture(command.WatchStderr)
	}
	if err == nil && command.Stdin != "" {
		process.Stdin, err = s.feed(command.Stdin)
	}
	if err != nil {
		s.finish()
		return nil, fmt.Errorf("cannot open a pipe: %w", err)
	}
	return s, nil
}

func (s *streams) capture(watcher io.Writer) (*capture, *os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	s.childEnds = append(s.childEnds, writer)
	c := &capture{pipe: reader, watcher: watcher, done: make(chan struct{})}
	go c.read()
	return c, writer, nil
}

func (s *streams) feed(input string) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.childEnds, s.stdin = append(s.childEnds, reader), writer
	go func() {
		// A command is free not to read its input.
		_, _ = writer.WriteString(input)
		_ = writer.Close()
	}()
	return reader, nil
}

func (s *streams) started() {
	for _, end := range s.childEnds {
		_ = end.Close()
	}
	s.childEnds = nil
}

func (s *streams) finish() (stdout, stderr string) {
	s.started()
	deadline := time.Now().Add(lingering)
	stdout, stderr = s.stdout.until(deadline), s.stderr.until(deadline)
	if s.stdin != nil {
		_ = s.stdin.Close()
	}
	return stdout, stderr
}

// capture keeps the start and the end of what comes through a pipe.
type capture struct {
	pipe       *os.File
	watcher    io.Writer
	done       chan struct{}
	head, tail []byte
	total      int
}

func (c *capture) Write(data []byte) (int, error) {
	const half = MaxOutput / 2
	if c.watcher != nil {
		_, _ = c.watcher.Write(data)
	}
	c.total += len(data)
	room := min(half-len(c.head), len(data))
	c.head, c.tail = append(c.head, data[:room]...), append(c.tail, data[room:]...)
	if len(c.tail) > 2*half {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-half:]...)
	}
	return len(data), nil
}

func (c *capture) read() {
	defer func() { _ = c.pipe.Close() }()
	_, err := io.Copy(c, c.pipe)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		close(c.done)
		return
	}
	_ = c.pipe.SetReadDeadline(time.Time{})
	c.readBuffered()
	close(c.done)
	_, _ = io.Copy(io.Discard, c.pipe)
}

// readBuffered takes what is in the pipe already, which on a busy machine can be the command's own last words.
func (c *capture) readBuffered() {
	const largestPipe = 1 << 20
	raw, err := c.pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(fd uintptr) bool {
		buffer := make([]byte, largestPipe)
		if n, _ := syscall.Read(int(fd), buffer); n > 0 {
			_, _ = c.Write(buffer[:n])
		}
		return true
	})
}

func (c *capture) until(deadline time.Time) string {
	if c == nil {
		return ""
	}
	_ = c.pipe.SetReadDeadline(deadline)
	<-c.done
	if c.total <= MaxOutput {
		return string(c.head) + string(c.tail)
	}
	return fmt.Sprintf("%s\n[%d bytes of output are left out]\n%s", c.head, c.total-MaxOutput,
		c.tail[len(c.tail)-MaxOutput/2:])
}
