package unixsock

import (
	"cmp"
	"net"
	"syscall"
)

// PeerUID returns the user who opened the other end of a connection, as the kernel knows them.
func PeerUID(conn *net.UnixConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return -1, err
	}
	var peer *syscall.Ucred
	var askErr error
	err = raw.Control(func(fd uintptr) {
		peer, askErr = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if err = cmp.Or(err, askErr); err != nil {
		return -1, err
	}
	return int(peer.Uid), nil
}
