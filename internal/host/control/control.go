// Package control is how a function reaches the agent around it: directly when it runs as one of the agent's jobs,
// and through a private socket when it runs in salt-call.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path/filepath"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/schedule"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/sys/unixsock"
)

// Op is something that an agent can be asked to do.
type Op string

// The operations.
const (
	// ListJobs sets Jobs.
	ListJobs Op = "jobs"
	// SignalJob sends Signal to the job whose jid is Name, and sets Found.
	SignalJob Op = "signal"
	// RefreshGrains and RefreshPillar follow the same refresh in salt-call.
	RefreshGrains Op = "grains"
	RefreshPillar Op = "pillar"
	// Reload reads the beacons and the schedule again.
	Reload Op = "reload"
	// CollectSpool takes over the events that salt-call could not send, and the results that its returners left.
	CollectSpool Op = "spool"
	// RunScheduled starts the schedule's entry Name now.
	RunScheduled Op = "run"
	// NextScheduled sets Time to the next start of the entry Name, if it has one, and Past.
	NextScheduled Op = "next"
	// Upgrade carries out the request's Upgrade, and sets the reply's.
	Upgrade Op = "upgrade"
)

// Request asks for one operation.
type Request struct {
	Op      Op
	Name    string
	Signal  syscall.Signal
	Upgrade UpgradeOrder
}

// Reply answers a Request.
type Reply struct {
	Jobs    []Running
	Found   bool
	Time    time.Time
	Past    schedule.Past
	Upgrade *value.Dict
}

// Handler is an agent's side of the exchange.
type Handler func(ctx context.Context, request Request) (Reply, error)

// ErrNoAgent means that no agent runs with this configuration.
var ErrNoAgent = errors.New("the agent is not running")

const (
	requestLimit = 64 << 10
	answerWait   = 2 * time.Minute
)

type handlerKey struct{}

type answer struct {
	Reply Reply
	Error string
}

// WithHandler marks ctx as belonging to the agent that handler speaks for.
func WithHandler(ctx context.Context, handler Handler) context.Context {
	return context.WithValue(ctx, handlerKey{}, handler)
}

// Ask puts a request to the agent of a call's host.
func Ask(call *module.Call, request Request) (Reply, error) {
	if handler, ok := call.Context.Value(handlerKey{}).(Handler); ok {
		return handler(call.Context, request)
	}
	return Send(call.Context, call.Host.DataDir, request)
}

// Optional drops ErrNoAgent, for news that an agent does not need if it has yet to start.
func Optional(reply Reply, err error) (Reply, error) {
	if errors.Is(err, ErrNoAgent) {
		return reply, nil
	}
	return reply, err
}

func socketPath(dataDir string) string { return filepath.Join(dataDir, "agent.sock") }

// Send puts a request to the agent whose data is in dataDir.
func Send(ctx context.Context, dataDir string, request Request) (Reply, error) {
	conn, err := unixsock.Dial(ctx, socketPath(dataDir))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return Reply{}, ErrNoAgent
	}
	if err != nil {
		return Reply{}, fmt.Errorf("cannot reach the agent: %w", err)
	}
	ctx, hangUp := context.WithTimeout(ctx, answerWait)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	var got answer
	if err = json.NewEncoder(conn).Encode(request); err == nil {
		err = json.NewDecoder(conn).Decode(&got)
	}
	if err != nil {
		return Reply{}, fmt.Errorf("the agent did not answer: %w", err)
	}
	if got.Error != "" {
		return Reply{}, errors.New(got.Error)
	}
	return got.Reply, nil
}

// Serve answers requests in the background, until stop is called.
func Serve(ctx context.Context, dataDir string, handler Handler) (stop func(), err error) {
	listener, err := unixsock.Listen(socketPath(dataDir))
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err == nil {
				go respond(ctx, conn, handler)
			} else if errors.Is(err, net.ErrClosed) || retry.Pause(ctx, time.Second) != nil {
				return
			}
		}
	}()
	return func() { _ = listener.Close() }, nil
}

func respond(ctx context.Context, conn net.Conn, handler Handler) {
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(answerWait))
	var request Request
	var result answer
	err := json.NewDecoder(io.LimitReader(conn, requestLimit)).Decode(&request)
	if err == nil {
		result.Reply, err = handler(ctx, request)
	}
	if err != nil {
		result.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(result) // the asker reports a missing answer
}
