// Package unixsock listens on and dials unix sockets whose paths may be longer than the hundred or so bytes that a
// socket address holds.
package unixsock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

// MaxPath is the longest socket path that every supported system takes.
const MaxPath = 103

// Listen listens at path, for this user and root alone. It replaces a socket that a dead process left.
func Listen(path string) (net.Listener, error) {
	dir := filepath.Dir(path)
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o700)); err != nil {
		return nil, err
	}
	if conn, err := Dial(context.Background(), path); err == nil {
		conn.Close()
		return nil, fmt.Errorf("another process is listening on %s", path)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := atShortPath(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, err
	}
	// By then the short path would name something else.
	listener.SetUnlinkOnClose(len(path) <= MaxPath)
	return listener, nil
}

// OpenToAll lets every user connect to the socket at path. Its server must then ask PeerUID who each one is.
func OpenToAll(path string) error {
	return errors.Join(os.Chmod(path, 0o666), os.Chmod(filepath.Dir(path), 0o755))
}

// Dial connects to the socket at path.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	return atShortPath(path, func(short string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", short)
	})
}

func atShortPath[T any](path string, use func(short string) (T, error)) (result T, err error) {
	if len(path) <= MaxPath {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return result, err
	}
	defer dir.Close()
	short, err := ShortName(dir)
	if err != nil {
		return result, err
	}
	return use(filepath.Join(short, filepath.Base(path)))
}

// ShortName returns a short path to an open folder, which holds for as long as this process keeps it open.
func ShortName(dir *os.File) (string, error) {
	if runtime.GOOS != "linux" {
		return "", fmt.Errorf("%s is too long a path for a socket: choose a shorter root_dir", dir.Name())
	}
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), dir.Fd()), nil
}
