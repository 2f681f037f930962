package tunnel_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/wire/tunnel"
)

// pair is a server whose routes say which way each request came, and a client of it.
type pair struct {
	*testing.T
	server    *httptest.Server
	tunnels   *tunnel.Server
	routes    *http.ServeMux
	transport *tunnel.Transport
	opened    atomic.Int64
}

func way(r *http.Request) string {
	if r.TLS == nil {
		return "tunnel"
	}
	return r.Proto
}

func newPair(t *testing.T, pingAfter time.Duration, accept http.HandlerFunc) *pair {
	t.Parallel()
	p := &pair{T: t, tunnels: tunnel.NewServer(slog.New(slog.DiscardHandler)), routes: http.NewServeMux()}
	if accept == nil {
		accept = p.tunnels.Accept(p.routes)
	}
	p.routes.HandleFunc("/tunnel", func(w http.ResponseWriter, r *http.Request) {
		p.opened.Add(1)
		accept(w, r)
	})
	p.routes.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusTeapot)
		_, _ = fmt.Fprintf(w, "%s %s %s", way(r), r.Header.Get("Authorization"), body)
	})
	p.server = httptest.NewUnstartedServer(p.routes)
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	p.server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	p.server.StartTLS()
	p.transport = tunnel.NewTransport("/tunnel", &http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: p.server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs},
		ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: 2 * time.Second},
	})
	t.Cleanup(func() {
		p.transport.CloseIdleConnections()
		p.tunnels.Close()
		p.server.Close()
	})
	return p
}

func (p *pair) try(ctx context.Context, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.server.URL+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "token")
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	assert.NotEmpty(p, response.TLS.PeerCertificates, "the caller pins the server by these")
	answer, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(answer)), err
}

func (p *pair) post(path, body string) string {
	answer, err := p.try(p.Context(), path, body)
	assert.NoError(p, err)
	return answer
}

// hold adds a route that waits until its request is cancelled.
func (p *pair) hold() (began, ended chan struct{}) {
	began, ended = make(chan struct{}), make(chan struct{})
	p.routes.HandleFunc("/hold", func(_ http.ResponseWriter, r *http.Request) {
		close(began)
		<-r.Context().Done()
		close(ended)
	})
	return began, ended
}

func TestRequestsOverlapInOneTunnelAndEachGetsItsOwnAnswer(t *testing.T) {
	p := newPair(t, time.Minute, nil)
	began, ended := p.hold()
	ctx, cancel := context.WithCancel(t.Context())
	var held, others sync.WaitGroup
	held.Go(func() {
		_, err := p.try(ctx, "/hold", "")
		assert.ErrorIs(t, err, context.Canceled)
	})
	<-began
	for n := range 100 {
		others.Go(func() {
			body := fmt.Sprint("a\n\n\x00\xff", n)
			assert.Equal(t, "418 tunnel token "+body, p.post("/echo", body))
		})
	}
	others.Wait()
	cancel()
	<-ended
	held.Wait()
	assert.Equal(t, "418 tunnel token ", p.post("/echo", ""))
	assert.EqualValues(t, 1, p.opened.Load())
}

func TestMoreRequestsThanATunnelHoldsAllSucceed(t *testing.T) {
	const count = 400
	p := newPair(t, time.Minute, nil)
	var arrived, callers sync.WaitGroup
	arrived.Add(count)
	p.routes.HandleFunc("/meet", func(http.ResponseWriter, *http.Request) {
		arrived.Done()
		arrived.Wait()
	})
	for range count {
		callers.Go(func() { assert.Equal(t, "200 ", p.post("/meet", "")) })
	}
	callers.Wait()
}

func TestWhatIsLargeGoesOutside(t *testing.T) {
	p := newPair(t, time.Minute, nil)
	large := strings.Repeat("x", 1<<20)
	p.routes.HandleFunc("/stream", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, way(r))
		_, _ = io.Copy(w, io.LimitReader(strings.NewReader(large), 1<<20))
	})
	p.routes.HandleFunc("/whole", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, way(r)+large) })
	assert.Equal(t, "418 tunnel token "+large[:64<<10], p.post("/echo", large[:64<<10]))
	assert.Equal(t, "418 HTTP/2.0 token "+large[:64<<10+1], p.post("/echo", large[:64<<10+1]))
	assert.Equal(t, "200 HTTP/2.0"+large, p.post("/stream", ""))
	assert.Equal(t, "200 tunnel"+large, p.post("/whole", ""))
}

func TestAnAbortedAnswerIsNoShortOne(t *testing.T) {
	p := newPair(t, time.Minute, nil)
	p.routes.HandleFunc("/abort", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		panic(http.ErrAbortHandler)
	})
	_, err := p.try(t.Context(), "/abort", "")
	require.Error(t, err)
	assert.Equal(t, "418 tunnel token ", p.post("/echo", ""))
}

func TestAHostWithNoTunnelIsServedOutsideAndNotAskedEachTime(t *testing.T) {
	for name, accept := range map[string]http.HandlerFunc{
		"an older server": http.NotFound,
		"a redirect":      http.RedirectHandler("/echo", http.StatusFound).ServeHTTP,
		"a proxy that passes on only the upgrade": func(w http.ResponseWriter, r *http.Request) {
			if conn, err := websocket.Accept(w, r, nil); err == nil {
				_ = conn.CloseNow()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, time.Minute, accept)
			for range 3 {
				assert.Equal(t, "418 HTTP/2.0 token body", p.post("/echo", "body"))
			}
			assert.EqualValues(t, 1, p.opened.Load())
		})
	}
}

func TestAnUntrustedHostIsAnError(t *testing.T) {
	p := newPair(t, time.Minute, nil)
	p.transport = tunnel.NewTransport("/tunnel", &http.Transport{})
	_, err := p.try(t.Context(), "/echo", "")
	var refused *tls.CertificateVerificationError
	require.ErrorAs(t, err, &refused)
	assert.Zero(t, p.opened.Load())
}

func TestAClosedTunnelEndsItsRequestsAndTheNextOpensAnother(t *testing.T) {
	p := newPair(t, time.Minute, nil)
	began, ended := p.hold()
	go func() {
		<-began
		p.transport.CloseIdleConnections()
	}()
	_, err := p.try(t.Context(), "/hold", "")
	require.ErrorContains(t, err, "closed")
	<-ended
	assert.Equal(t, "418 tunnel token ", p.post("/echo", ""))
	assert.EqualValues(t, 2, p.opened.Load())
}

func TestAHostThatFallsSilentIsLeft(t *testing.T) {
	done := make(chan struct{})
	defer close(done)
	p := newPair(t, 10*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			_, _, _ = conn.Read(context.Background()) // It answers pings only while it reads.
			<-done
			_ = conn.CloseNow()
		}
	})
	_, err := p.try(t.Context(), "/echo", "")
	assert.ErrorContains(t, err, "silent")
}

func TestAPeerThatBreaksTheRulesIsCutOff(t *testing.T) {
	var flood [][]byte
	for n := range 251 {
		flood = append(flood, fmt.Append(nil, n, " /wait\n\n"))
	}
	for name, messages := range map[string][][]byte{
		"no empty line":   {[]byte("1 /echo")},
		"no number":       {[]byte("x /echo\n\n")},
		"a bad header":    {[]byte("1 /echo\nheader\n\n")},
		"a number in use": {flood[0], flood[0]},
		"too many":        flood,
		"too large":       {append([]byte("1 /echo\n\n"), bytes.Repeat([]byte("x"), 72<<10)...)},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, time.Minute, nil)
			p.routes.HandleFunc("/wait", func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
			conn, _, err := websocket.Dial(t.Context(), p.server.URL+"/tunnel",
				&websocket.DialOptions{HTTPClient: p.server.Client()})
			require.NoError(t, err)
			defer func() { _ = conn.CloseNow() }()
			for _, message := range messages {
				_ = conn.Write(t.Context(), websocket.MessageBinary, message)
			}
			_, _, err = conn.Read(t.Context())
			assert.Error(t, err)
		})
	}
}

func TestATunnelToAServerThatStaysUnavailableIsGivenUp(t *testing.T) {
	p := newPair(t, time.Minute, nil)
	// A balancer has led the first tunnel to a server that is cut off from its database.
	p.routes.HandleFunc("/work", func(w http.ResponseWriter, _ *http.Request) {
		if p.opened.Load() == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	for range 2 {
		require.Equal(t, "503 ", p.post("/work", ""), "a short outage costs no new connection")
	}
	assert.Eventually(t, func() bool { return p.post("/work", "") == "200 " }, 20*time.Second, 50*time.Millisecond)
}
