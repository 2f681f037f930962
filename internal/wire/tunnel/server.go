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
		end.ctx, end.end = context.WithCancel(s.ctx)
		context.AfterFunc(end.ctx, func() { _ = conn.CloseNow() })
		end.idle = time.AfterFunc(idleTimeout, end.end)
		// This goroutine's stack has grown for the TLS handshake, and is not worth keeping.
		go end.serve()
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
	// ctx ends with the tunnel.
	ctx context.Context
	end func()

	mutex sync.Mutex
	// open has what cancels each request that is yet to be answered.
	open map[uint64]func()
}

// serve reads up to the next request, leaves the reading to a new goroutine, and answers. A stack that has once grown
// stays so, and this way the reader of an idle tunnel has half as large a one.
func (e *farEnd) serve() {
	for {
		request, err := e.read()
		if err == nil && request.subject == "" {
			e.cancel(request.number)
			continue
		}
		var ctx context.Context
		if err == nil {
			ctx, err = e.admit(request.number)
		}
		if err != nil {
			e.end()
			e.idle.Stop()
			return
		}
		go e.serve()
		e.answer(ctx, request)
		return
	}
}

func (e *farEnd) read() (message, error) {
	_, data, err := e.conn.Read(context.Background())
	if err != nil {
		return message{}, err
	}
	return decode(data)
}

func (e *farEnd) cancel(number uint64) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if cancel, known := e.open[number]; known {
		cancel()
	}
}

// admit returns a new request's context. It fails if the peer has broken the rules.
func (e *farEnd) admit(number uint64) (ctx context.Context, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if _, known := e.open[number]; known || len(e.open) == mostRequestsAtOnce {
		return nil, errMalformed
	}
	e.idle.Stop()
	ctx, e.open[number] = context.WithCancel(e.ctx)
	return ctx, nil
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
	e.handler.ServeHTTP(reply, e.asHTTP(ctx, request))
	if reply.overflowed {
		*reply = recorder{status: statusAskOutside}
	}
}

// asHTTP keeps its large frame off a waiting poll's stack. Go sizes new stacks by the mean depth of all, and with that
// frame they would start at 8 KiB, not 4.
//
//go:noinline
func (e *farEnd) asHTTP(ctx context.Context, request message) *http.Request {
	inner := http.Request{
		Method: http.MethodPost, URL: &url.URL{Path: request.subject}, Header: request.header, Host: e.host,
		RemoteAddr: e.peer, Body: io.NopCloser(bytes.NewReader(request.body)), ContentLength: int64(len(request.body)),
	}
	return inner.WithContext(ctx)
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
