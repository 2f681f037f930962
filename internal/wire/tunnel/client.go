package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
)

const (
	// A proxy that cannot carry a tunnel may say nothing at all.
	upgradeTimeout = 10 * time.Second
	// After each refusal in a row, requests stay outside for twice as long.
	shortestPause, longestPause = 15 * time.Second, time.Hour
)

var errOutside = errors.New("the request must go outside the tunnel")

// Transport sends requests through a tunnel to their host, and by Outside where it cannot.
type Transport struct {
	path    string
	outside *http.Transport
	opener  *http.Client

	mutex  sync.Mutex
	routes map[string]*route
}

// route is an attempt to open a tunnel to a host. Its fields are set once ready is closed.
type route struct {
	ready  chan struct{}
	tunnel *nearEnd
	err    error
	// If the host refused, it is not asked again for pause.
	refusedAt time.Time
	pause     time.Duration
}

// NewTransport returns a transport that opens tunnels at a path. They connect as outside does, and use the times of
// its HTTP/2 pings.
func NewTransport(path string, outside *http.Transport) *Transport {
	opener := &http.Transport{
		DialContext: outside.DialContext, TLSClientConfig: outside.TLSClientConfig.Clone(),
		TLSHandshakeTimeout: outside.TLSHandshakeTimeout, DisableKeepAlives: true,
	}
	return &Transport{path: path, outside: outside, routes: map[string]*route{}, opener: &http.Client{
		Transport: opener, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// RoundTrip implements http.RoundTripper. A request may be sent twice.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if fits(request) {
		if response, err := t.through(request); !errors.Is(err, errOutside) {
			return response, err
		}
	}
	return t.outside.RoundTrip(request)
}

func (t *Transport) through(request *http.Request) (*http.Response, error) {
	way := t.routeTo(request.URL.Host)
	select {
	case <-way.ready:
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	if way.err != nil {
		return nil, way.err
	}
	return way.tunnel.roundTrip(request)
}

// CloseIdleConnections ends the tunnels, even those in use, since a poll keeps one in use for ever.
func (t *Transport) CloseIdleConnections() {
	t.outside.CloseIdleConnections()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, way := range t.routes {
		go func() {
			<-way.ready
			if way.tunnel != nil {
				way.tunnel.end(errClosed)
			}
		}()
	}
	clear(t.routes)
}

func (t *Transport) routeTo(host string) *route {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var lastPause time.Duration
	if last := t.routes[host]; last != nil {
		if last.stands() {
			return last
		}
		lastPause = last.pause
	}
	next := &route{ready: make(chan struct{})}
	t.routes[host] = next
	go func() {
		defer close(next.ready)
		if next.tunnel, next.err = t.open(host); errors.Is(next.err, errOutside) {
			next.refusedAt, next.pause = time.Now(), min(max(2*lastPause, shortestPause), longestPause)
		}
	}()
	return next
}

func (r *route) stands() bool {
	select {
	case <-r.ready:
		return r.tunnel != nil && r.tunnel.ctx.Err() == nil || time.Since(r.refusedAt) < r.pause
	default:
		return true
	}
}

// open fails with errOutside if the host is there, and trusted, but no tunnel to it works.
func (t *Transport) open(host string) (*nearEnd, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var secured atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{TLSHandshakeDone: func(_ tls.ConnectionState, err error) {
		secured.Store(err == nil)
		if err == nil {
			time.AfterFunc(upgradeTimeout, cancel)
		}
	}})
	where := url.URL{Scheme: "https", Host: host, Path: t.path}
	// Dial closes the response's body.
	conn, response, err := websocket.Dial(ctx, where.String(), &websocket.DialOptions{HTTPClient: t.opener})
	if cause, ok := errors.AsType[*url.Error](err); ok && !secured.Load() {
		return nil, cause.Err
	} else if err != nil {
		return nil, errOutside
	}
	end := newNearEnd(conn, response.TLS, t.outside.HTTP2.SendPingTimeout, t.outside.HTTP2.PingTimeout)
	// A proxy may pass the upgrade on, and nothing after it.
	if err := conn.Ping(ctx); err != nil {
		end.end(err)
		return nil, errOutside
	}
	return end, nil
}
