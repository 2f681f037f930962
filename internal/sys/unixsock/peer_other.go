//go:build !linux

package unixsock

import (
	"errors"
	"net"
)

// PeerUID works only on Linux, where servers run.
func PeerUID(*net.UnixConn) (int, error) { return -1, errors.ErrUnsupported }
