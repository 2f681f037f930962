package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/sys/unixsock"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	headerTimeout = 10 * time.Second
	// A load balancer must be the one to close an idle connection, or a request may meet the close and get 502. The
	// longest that AWS's allows is 4,000 s.
	idleTimeout   = 70 * time.Minute
	largestHeader = 64 << 10
	stopTimeout   = 8 * time.Second
)

type listenSettings struct {
	_ struct{} `topic:"connection" by:"server"`

	Interface string `arg:"interface" default:"0.0.0.0" help:"The address on which the server listens for agents."`
	Port      int    `arg:"ret_port" default:"4506" help:"The port on which it listens for agents."`
}

// endpoint is a socket, and what is served on it.
type endpoint struct {
	listener net.Listener
	handler  http.Handler
	tls      *tls.Config
}

func (s *server) run(ctx context.Context) error {
	endpoints, err := s.listen()
	defer func() {
		for _, each := range endpoints {
			_ = each.listener.Close()
		}
	}()
	if err != nil {
		return err
	}
	if err := s.membership.Join(ctx); err != nil {
		return fmt.Errorf("joining the servers of this database: %w", err)
	}
	// What stores results goes on until the built-in agent has reported its last ones.
	lasting, stopLasting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopLasting()
	if err := s.queue.Start(lasting); err != nil {
		return err
	}
	s.health.Clear()
	defer s.health.Clear()
	var loops sync.WaitGroup
	for _, loop := range s.loops {
		loops.Go(func() { loop(lasting) })
	}
	group, running := errgroup.WithContext(ctx)
	context.AfterFunc(running, s.tunnels.Close)
	group.Go(func() error { return s.builtIn.Run(running) })
	for _, each := range endpoints {
		group.Go(func() error { return s.serve(running, each) })
	}
	s.log.Info("the server is ready", "agents", endpoints[0].listener.Addr().String(),
		"api", endpoints[1].listener.Addr().String(), "fingerprint", wire.Fingerprint(s.certificate.PublicKey()))
	err = group.Wait()
	stopLasting()
	loops.Wait()
	select {
	case <-s.queue.Stopped():
	case <-time.After(stopTimeout):
		s.log.Warn("background jobs were still running at the stop; the next server repeats them")
	}
	return err
}

// listen returns what it has opened, also with an error.
func (s *server) listen() (endpoints []endpoint, err error) {
	settings, err := config.Read[listenSettings](s.cfg)
	if err != nil {
		return nil, err
	}
	apiTLS, err := s.api.TLSConfig(s.certificate.Current)
	if err != nil {
		return nil, err
	}
	agents, err := net.Listen("tcp", net.JoinHostPort(settings.Interface, strconv.Itoa(settings.Port)))
	if err != nil {
		return nil, fmt.Errorf("listening for agents, as interface and ret_port say: %w", err)
	}
	agentTLS := &tls.Config{GetCertificate: s.certificate.ForAgents, MinVersion: tls.VersionTLS12}
	endpoints = append(endpoints, endpoint{agents, s.agentAPI, agentTLS})
	public, err := net.Listen("tcp", s.api.Address())
	if err != nil {
		return endpoints, fmt.Errorf("listening for the API, as rest_cherrypy says: %w", err)
	}
	endpoints = append(endpoints, endpoint{public, s.api.Public(), apiTLS})
	local, err := unixsock.Listen(s.cfg.SocketPath())
	if err != nil {
		return endpoints, fmt.Errorf("listening for this host's command lines: %w", err)
	}
	endpoints = append(endpoints, endpoint{local, s.api.Socket(), nil})
	if s.access.HasPublishers() {
		err = unixsock.OpenToAll(s.cfg.SocketPath())
	}
	return endpoints, err
}

// serve has no limit on a whole request, since polls and streams last. They end with ctx.
func (s *server) serve(ctx context.Context, at endpoint) error {
	web := &http.Server{
		Handler: at.handler, TLSConfig: at.tls, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: largestHeader, HTTP2: &http.HTTP2Config{MaxEncoderHeaderTableSize: wire.HeaderTableSize},
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: auth.WithPeer,
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
	ended := make(chan error, 1)
	go func() {
		if at.tls != nil {
			ended <- web.ServeTLS(at.listener, "", "")
		} else {
			ended <- web.Serve(at.listener)
		}
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := web.Shutdown(stopping); errors.Is(err, context.DeadlineExceeded) {
		return web.Close()
	}
	return nil
}
