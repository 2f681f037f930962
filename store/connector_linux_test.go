package store

import (
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// One socket can die alone, as when one of several poolers behind an address loses power.
func TestASocketWhosePacketsAreDroppedFails(t *testing.T) {
	t.Parallel()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	near, err := dial(t.Context(), t.Context(), "tcp", listener.Addr().String())
	require.NoError(t, err)
	far, err := listener.AcceptTCP()
	require.NoError(t, err)
	defer far.Close()
	raw, err := far.SyscallConn()
	require.NoError(t, err)
	dropAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET}}
	require.NoError(t, raw.Control(func(fd uintptr) {
		require.NoError(t, unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &dropAll))
	}))

	require.NoError(t, near.SetDeadline(time.Now().Add(3*silentSocketTimeout)))
	_, err = near.Write([]byte("COMMIT"))
	require.NoError(t, err)
	_, err = near.Read(make([]byte, 1))
	require.ErrorIs(t, err, syscall.ETIMEDOUT)
}
