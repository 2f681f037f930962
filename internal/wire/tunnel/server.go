package tunnel

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"
)

const (
	mostRequestsAtOnce = 250
	idleTimeout        = 2 * time.Minute
	writeTimeout       = 5 * time.Minute
)

var errTooLongAStream = errors.New("the answer is too long for a tunnel")

// Server is the far end of tunnels. Anyone may open one, as anyone may open a connection: each request in it carries
// its own proof.
type Server struct {
	log   *slog.Logger
	ctx   context.Context
	close func()
}

// NewServer returns a server, which must be closed.
func NewServer(log *slog.Logger) *Server {
	s := &Server{log: log}
	s.ctx, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends every tunnel and its requests, which http.Server's Shutdown does not.
func (s *Server) Close() { s.close() }

// Accept opens tunnels that lead to a handler.
func (s *Server) Accept(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(smallBuffers{w}, r, nil)
		if err != nil {
			return // Accept has answered.
		}
		conn.SetReadLimit(largestHead + largestBody)
		end := &farEnd{
			conn: conn, handler: handler, log: s.log, peer: r.RemoteAddr, host: r.Host, open: map[uint64]func(){},
		}
		// This goroutine's stack has grown for the TLS handshake, and is not worth keeping.
		go end.serve(s.ctx)
	}
}

// smallBuffers hands a connection over without net/http's two buffers of 4 KiB, which an idle agent would keep. TLS
// buffers what is read anyway, and most answers fit in the one for writing.
type smallBuffers struct{ http.ResponseWriter }

func (w smallBuffers) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil || buffers.Reader.Buffered() > 0 {
		return conn, buffers, err
	}
	return conn, bufio.NewReadWriter(bufio.NewReaderSize(conn, 64), bufio.NewWriterSize(conn, 768)), nil
}

type farEnd struct {
	conn       *websocket.Conn
	handler    http.Handler
	log        *slog.Logger
	peer, host string
	idle       *time.Timer

	mutex sync.Mutex
	// open has what cancels each request that is yet to be answered.
	open map[uint64]func()
}

func (e *farEnd) serve(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = e.conn.CloseNow() })
	e.idle = time.AfterFunc(idleTimeout, cancel)
	defer e.idle.Stop()
	for {
		_, data, err := e.conn.Read(context.Background())
		if err != nil {
			return
		}
		if request, err := decode(data); err != nil || !e.take(ctx, request) {
			return
		}
	}
}

// take starts or cancels a request. It returns false if the peer has broken the rules.
func (e *farEnd) take(ctx context.Context, request message) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	cancel, known := e.open[request.number]
	if request.subject == "" {
		if known {
			cancel()
		}
		return true
	}
	if known || len(e.open) == mostRequestsAtOnce {
		return false
	}
	e.idle.Stop()
	ctx, e.open[request.number] = context.WithCancel(ctx)
	go e.answer(ctx, request)
	return true
}

func (e *farEnd) answer(ctx context.Context, request message) {
	reply := &recorder{status: http.StatusOK}
	e.handle(ctx, request, reply)
	stalled := time.AfterFunc(writeTimeout, func() { _ = e.conn.CloseNow() })
	// If this fails, so does the next read.
	_ = e.conn.Write(context.Background(), websocket.MessageBinary,
		message{number: request.number, subject: strconv.Itoa(reply.status), body: reply.body}.encode())
	stalled.Stop()

	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.open[request.number]()
	delete(e.open, request.number)
	if len(e.open) == 0 {
		e.idle.Reset(idleTimeout)
	}
}

func (e *farEnd) handle(ctx context.Context, request message, reply *recorder) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
				e.log.Error("an agent's request panicked", "path", request.subject, "cause", cause,
					"stack", string(debug.Stack()))
			}
			*reply = recorder{status: statusAskOutside}
		}
	}()
	inner := http.Request{
		Method: http.MethodPost, URL: &url.URL{Path: request.subject}, Header: request.header, Host: e.host,
		RemoteAddr: e.peer, Body: io.NopCloser(bytes.NewReader(request.body)), ContentLength: int64(len(request.body)),
	}
	e.handler.ServeHTTP(reply, inner.WithContext(ctx))
	if reply.overflowed {
		*reply = recorder{status: statusAskOutside}
	}
}

// recorder keeps an answer. One that is written all at once is in memory anyway, and may be of any size.
type recorder struct {
	status     int
	header     http.Header
	body       []byte
	overflowed bool
}

func (r *recorder) Header() http.Header {
	if r.header == nil {
		r.header = http.Header{}
	}
	return r.header
}

func (r *recorder) WriteHeader(status int) { r.status = status }

func (r *recorder) Write(data []byte) (int, error) {
	if len(r.body) > 0 && len(r.body)+len(data) > largestStream {
		r.overflowed = true
		return 0, errTooLongAStream
	}
	r.body = append(r.body, data...)
	return len(data), nil
}
