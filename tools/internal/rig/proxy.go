package rig

import (
	"net"
	"sync/atomic"
	"time"
)

// Proxy relays connections from a loopback port as a long wire would, and counts the messages that clients send.
type Proxy struct {
	listener net.Listener
	delay    time.Duration
	messages atomic.Int64
}

// NewProxy relays to an address, late by delay each way.
func NewProxy(network, address string, delay time.Duration) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, delay: delay}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial(network, address)
			if err != nil {
				_ = near.Close()
				continue
			}
			go p.relay(near, far, 1)
			go p.relay(far, near, 0)
		}
	}()
	return p, nil
}

// relay takes what one read returns for one message.
func (p *Proxy) relay(from, to net.Conn, counts int64) {
	defer to.Close()
	buffer := make([]byte, 1<<20)
	for {
		size, err := from.Read(buffer)
		if err != nil {
			return
		}
		p.messages.Add(counts)
		time.Sleep(p.delay)
		if _, err := to.Write(buffer[:size]); err != nil {
			return
		}
	}
}

// Address is its host and port.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Messages counts what clients have sent so far.
func (p *Proxy) Messages() int64 { return p.messages.Load() }

// Close takes no more connections.
func (p *Proxy) Close() { _ = p.listener.Close() }
