package faults_test

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// proxy relays loopback connections, and can lose their answers.
type proxy struct {
	listener net.Listener
	cutUntil atomic.Int64
}

func newProxy(t *testing.T, network, address string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, network, address)
		}
	}()
	return p
}

func (p *proxy) address() string { return p.listener.Addr().String() }

// cutAnswers lets requests through for a time, but closes each connection in place of passing its answer on.
func (p *proxy) cutAnswers(lasting time.Duration) {
	p.cutUntil.Store(time.Now().Add(lasting).UnixNano())
}

func (p *proxy) relay(client net.Conn, network, address string) {
	defer client.Close()
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	for buffer := make([]byte, 16<<10); ; {
		n, err := server.Read(buffer)
		if err != nil || time.Now().UnixNano() < p.cutUntil.Load() {
			return
		}
		if _, err := client.Write(buffer[:n]); err != nil {
			return
		}
	}
}
