package tunnel

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
)

const largestAnswer = 512 << 20

var (
	errClosed  = errors.New("the connection was closed")
	errSilent  = errors.New("it has fallen silent")
	errUseless = errors.New("it has been unavailable for too long")
)

// nearEnd is the client's end of one tunnel.
type nearEnd struct {
	conn *websocket.Conn
	tls  *tls.ConnectionState
	// ctx ends with the tunnel, and has the cause.
	ctx context.Context
	end context.CancelCauseFunc

	pingAfter, pingTimeout time.Duration
	silence                *time.Timer
	// reads counts the signs of life. Part of a long answer is one.
	reads atomic.Int64
	// unavailableSince is when the present row of 503s began, or nil.
	unavailableSince atomic.Pointer[time.Time]

	mutex   sync.Mutex
	last    uint64
	waiting map[uint64]chan message
}

func newNearEnd(conn *websocket.Conn, state *tls.ConnectionState, pingAfter, pingTimeout time.Duration) *nearEnd {
	e := &nearEnd{
		conn: conn, tls: state, pingAfter: pingAfter, pingTimeout: pingTimeout, waiting: map[uint64]chan message{},
	}
	e.ctx, e.end = context.WithCancelCause(context.Background())
	e.silence = time.AfterFunc(longestPause, e.ping)
	e.heard()
	context.AfterFunc(e.ctx, func() {
		e.silence.Stop()
		_ = conn.CloseNow()
	})
	conn.SetReadLimit(largestAnswer)
	go func() { e.end(e.receive()) }()
	return e
}

func (e *nearEnd) heard() {
	e.reads.Add(1)
	e.silence.Reset(e.pingAfter)
}

func (e *nearEnd) ping() {
	before := e.reads.Load()
	ctx, cancel := context.WithTimeout(e.ctx, e.pingTimeout)
	defer cancel()
	if e.conn.Ping(ctx) == nil {
		e.heard()
	} else if e.reads.Load() == before {
		e.end(errSilent)
	}
}

type heardReader struct {
	io.Reader
	end *nearEnd
}

func (r heardReader) Read(into []byte) (int, error) {
	// A read returns only once it is full, so a large one would look like silence.
	defer r.end.heard()
	return r.Reader.Read(into[:min(len(into), largestHead)])
}

func (e *nearEnd) receive() error {
	for {
		_, reader, err := e.conn.Reader(context.Background())
		if err != nil {
			return broken(err)
		}
		data, err := io.ReadAll(heardReader{reader, e})
		if err != nil {
			return broken(err)
		}
		answer, err := decode(data)
		if err != nil {
			return err
		}
		if answered := e.forget(answer.number); answered != nil {
			answered <- answer
		}
	}
}

func broken(err error) error {
	if errors.Is(err, io.EOF) {
		return errClosed
	}
	return err
}

// expect numbers a request. It returns no channel if the tunnel is full.
func (e *nearEnd) expect() (number uint64, answered chan message) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	// The far end counts a request for a moment after answering it.
	if len(e.waiting) >= mostRequestsAtOnce/2 {
		return 0, nil
	}
	e.last++
	e.waiting[e.last] = make(chan message, 1)
	return e.last, e.waiting[e.last]
}

func (e *nearEnd) forget(number uint64) chan message {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	defer delete(e.waiting, number)
	return e.waiting[number]
}

// send can wait only on a peer that does not read, which the next ping finds.
func (e *nearEnd) send(m message) {
	if err := e.conn.Write(context.Background(), websocket.MessageBinary, m.encode()); err != nil {
		e.end(broken(err))
	}
}

// roundTrip leaves the request's Body unread, for a second try outside.
func (e *nearEnd) roundTrip(request *http.Request) (*http.Response, error) {
	content, err := request.GetBody()
	body := make([]byte, request.ContentLength)
	if err == nil {
		_, err = io.ReadFull(content, body)
	}
	if err != nil {
		return nil, err
	}
	number, answered := e.expect()
	if answered == nil {
		return nil, errOutside
	}
	e.send(message{number: number, subject: request.URL.Path, header: request.Header, body: body})
	select {
	case answer := <-answered:
		return e.responseOf(answer)
	case <-e.ctx.Done():
		return nil, context.Cause(e.ctx)
	case <-request.Context().Done():
		// Its place is kept until the far end answers, as it does even now.
		go e.send(message{number: number})
		return nil, request.Context().Err()
	}
}

func (e *nearEnd) responseOf(answer message) (*http.Response, error) {
	status, err := strconv.Atoi(answer.subject)
	if err != nil {
		return nil, errMalformed
	} else if status == statusAskOutside {
		return nil, errOutside
	}
	e.leaveIfUseless(status)
	return &http.Response{
		StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Header: answer.header, TLS: e.tls,
		Body: io.NopCloser(bytes.NewReader(answer.body)), ContentLength: int64(len(answer.body)),
	}, nil
}

// leaveIfUseless ends a tunnel that has had only 503s for as long as silence is borne. A balancer that would send each
// plain request to a healthy server cannot move a tunnel; and to leave at once would have a whole fleet reconnect
// at every short outage of the database.
func (e *nearEnd) leaveIfUseless(status int) {
	if status != http.StatusServiceUnavailable {
		e.unavailableSince.Store(nil)
	} else if since := e.unavailableSince.Load(); since == nil {
		e.unavailableSince.Store(new(time.Now()))
	} else if time.Since(*since) > e.pingTimeout {
		e.end(errUseless)
	}
}
