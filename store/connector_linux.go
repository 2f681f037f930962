package store

import (
	"errors"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// limitSilence covers what keepalives do not: a socket that has sent data, and waits for it to be acknowledged.
func limitSilence(network, _ string, raw syscall.RawConn) (refusal error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil
	}
	err := raw.Control(func(fd uintptr) {
		refusal = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT,
			int(silentSocketTimeout.Milliseconds()))
	})
	return errors.Join(err, refusal)
}
