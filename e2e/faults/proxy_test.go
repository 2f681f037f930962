package faults_test

import (
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// proxy relays loopback connections. It can lose their answers, or all that they carry.
type proxy struct {
	listener net.Listener
	network  string
	// target is where new connections go. While it is "", they are taken and never answered.
	target   atomic.Value
	cutUntil atomic.Int64
	silences atomic.Int64
	ended    <-chan struct{}
}

func newProxy(t *testing.T, network, address string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{listener: listener, network: network, ended: t.Context().Done()}
	p.leadTo(address)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client)
		}
	}()
	return p
}

func (p *proxy) address() string { return p.listener.Addr().String() }

// leadTo is a change of DNS: the connections that are open stay where they are.
func (p *proxy) leadTo(address string) { p.target.Store(address) }

// cutAnswers lets requests through for a time, but closes each connection in place of passing its answer on.
func (p *proxy) cutAnswers(lasting time.Duration) {
	p.cutUntil.Store(time.Now().Add(lasting).UnixNano())
}

// silence passes nothing more on the connections that are open, not even their closing.
func (p *proxy) silence() { p.silences.Add(1) }

func (p *proxy) relay(client net.Conn) {
	defer client.Close()
	silences := p.silences.Load()
	target := p.target.Load().(string)
	if target == "" {
		<-p.ended
		return
	}
	server, err := net.Dial(p.network, target)
	if err != nil {
		return
	}
	pass := func(from, to net.Conn) {
		defer server.Close()
		for buffer := make([]byte, 16<<10); ; {
			n, err := from.Read(buffer)
			if p.silences.Load() != silences {
				<-p.ended
				return
			}
			if err != nil || from == server && time.Now().UnixNano() < p.cutUntil.Load() {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
	go pass(client, server)
	pass(server, client)
}
