// Package remote is an agent's HTTPS client for its server.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/tunnel"
)

const (
	connectLimit = 5 * time.Second
	// idleLimit ends a connection that served only a large file or result.
	idleLimit = 15 * time.Second
	// largestAnswer bounds any answer but a file.
	largestAnswer = 512 << 20
)

// Options are what a Client is made of.
type Options struct {
	ID string
	// Addresses are the servers, as host:port. The next is tried when one cannot be reached.
	Addresses []string
	Identity  identity.Store
	// Finger is the fingerprint that the server's key must have, and CAFile holds the authorities to trust. With
	// neither, the key is pinned at first contact.
	Finger, CAFile string
	// JoinToken goes with the key. Its pin stands in for a Finger and a CAFile that are both missing.
	JoinToken jointoken.Token
	// SaltKeys is the pki_dir of a minion on this host. Its keys vouch for the agent, and at first contact for the
	// server.
	SaltKeys string
	CacheDir string
	// Grains returns the current grains, which go with a request for pillar when the server lacks them.
	Grains func() *value.Dict
	// AutosignGrains names the grains that go with the key, for the server's autosign_grains_dir.
	AutosignGrains []string
	// NoLegacyStart goes with each Hello.
	NoLegacyStart bool
	// SetTrustedGrains, if set, is given the grains that the server vouches for, before the job that may read them.
	SetTrustedGrains func(*value.Dict)
	// RetryLimit is how long a job's request waits for a server that is away.
	RetryLimit time.Duration
	// Lasting says that the client will make many requests, for which it pays to open a tunnel.
	Lasting bool
	Log     *slog.Logger
}

// Client implements wire.Server.
type Client struct {
	options    Options
	http       transport
	verifier   *verifier
	signer     *signer
	current    atomic.Int64 // which address
	sentGrains atomic.Pointer[value.Dict]
}

type transport interface {
	http.RoundTripper
	CloseIdleConnections()
}

// New makes a client, and the agent's key if it has none. It does not connect.
func New(options Options) (*Client, error) {
	key, err := options.Identity.Key()
	if err != nil {
		return nil, err
	}
	trusted := &verifier{
		store: options.Identity, finger: options.Finger, caFile: options.CAFile, saltKeys: options.SaltKeys,
		log: options.Log,
	}
	if options.Finger == "" && options.CAFile == "" {
		trusted.finger, trusted.fromToken = options.JoinToken.Finger, true
	}
	tlsConfig, err := trusted.config()
	if err != nil {
		return nil, err
	}
	// The kernel's probes find a dead peer at no cost to the server. A ping, after more silence than a poll has,
	// finds one that hangs.
	dialer := &net.Dialer{
		Timeout:         connectLimit,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 3},
	}
	http2 := &http.HTTP2Config{SendPingTimeout: wire.PollWait + 5*time.Second, PingTimeout: 15 * time.Second}
	if len(options.Addresses) > 1 {
		// With another server to go to, it pays to leave one that hangs before a task's usual ttl has passed.
		http2 = &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: connectLimit}
	}
	http2.MaxEncoderHeaderTableSize = wire.HeaderTableSize
	plain := &http.Transport{
		DialContext:         dialer.DialContext,
		TLSClientConfig:     tlsConfig,
		TLSHandshakeTimeout: 4 * connectLimit,
		ForceAttemptHTTP2:   true,
		IdleConnTimeout:     idleLimit,
		DisableCompression:  true,
		HTTP2:               http2,
	}
	client := &Client{options: options, http: plain, verifier: trusted, signer: &signer{id: options.ID, key: key}}
	if options.Lasting {
		client.http = tunnel.NewTransport(wire.Prefix+wire.PathTunnel, plain)
	}
	client.http = &inParts{transport: client.http}
	return client, nil
}

// Close drops the connection.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Away tells whether err means that the server could not be asked, so that asking again may help.
func Away(err error) bool {
	_, unreachable := errors.AsType[*unreachableError](err)
	return unreachable || wire.HasCode(err, wire.CodeUnavailable)
}

type unreachableError struct {
	address string
	cause   error
}

func (e *unreachableError) Error() string {
	cause := e.cause
	if op, ok := errors.AsType[*net.OpError](cause); ok {
		cause = op.Err // without the local port, so that repeats read alike
	}
	return fmt.Sprintf("cannot reach the server at %s: %v", e.address, cause)
}

func (e *unreachableError) Unwrap() error { return e.cause }

// call makes one request, and decodes the answer into reply unless that is nil.
func (c *Client) call(ctx context.Context, path string, request, reply any) error {
	return c.stream(ctx, path, request, func(body io.Reader) error {
		answer, err := io.ReadAll(io.LimitReader(body, largestAnswer))
		if err != nil || reply == nil {
			return err
		}
		if err := json.Unmarshal(answer, reply); err != nil {
			return fmt.Errorf("the server's answer to %s cannot be read: %w", path, err)
		}
		return nil
	})
}

// withRetries repeats an attempt while the server is away, so that a job outlasts a restart.
func (c *Client) withRetries(ctx context.Context, attempt func() error) error {
	var delay retry.Backoff
	var deadline time.Time
	for {
		err := attempt()
		if !Away(err) {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(c.options.RetryLimit)
		} else if time.Now().After(deadline) {
			return err
		}
		if !delay.Wait(ctx) {
			return err
		}
	}
}

func (c *Client) stream(ctx context.Context, path string, request any, read func(io.Reader) error) error {
	body, err := json.Marshal(request)
	if err != nil {
		return &wire.Failure{Code: wire.CodeInvalid, Message: "the request cannot be encoded: " + err.Error()}
	}
	return c.send(ctx, path, jsonBody(body), read)
}

// payload opens a request's body, anew for each attempt.
type payload func() (body io.Reader, contentType string)

func jsonBody(encoded []byte) payload {
	return func() (io.Reader, string) { return bytes.NewReader(encoded), "application/json" }
}

func (c *Client) send(ctx context.Context, path string, body payload, read func(io.Reader) error) (err error) {
	for range c.options.Addresses {
		turn := c.current.Load()
		address := c.options.Addresses[turn%int64(len(c.options.Addresses))]
		signedBy := c.signer.public()
		err = c.post(ctx, c.signer, address, path, body, read)
		if failure, ok := errors.AsType[*wire.Failure](err); ok && failure.Code == wire.CodeBadToken {
			c.signer.correct(failure.Now)
			err = c.post(ctx, c.signer, address, path, body, read)
		}
		if wire.HasCode(err, wire.CodeKeyNotAccepted) && c.followRotation(ctx, address, signedBy) {
			err = c.post(ctx, c.signer, address, path, body, read)
		}
		_, untrusted := errors.AsType[*untrustedError](err)
		if errors.Is(ctx.Err(), context.Canceled) || !Away(err) && !untrusted {
			break
		}
		// A server that let the request time out is left too, or every later one would go to it again.
		c.current.CompareAndSwap(turn, turn+1)
		if ctx.Err() != nil {
			break
		}
	}
	return err
}

func (c *Client) post(
	ctx context.Context, by *signer, address, path string, open payload, read func(io.Reader) error,
) error {
	token, err := by.token()
	if err != nil {
		return err
	}
	where := url.URL{Scheme: "https", Host: address, Path: wire.Prefix + path}
	body, contentType := open()
	if pipe, isPipe := body.(io.Closer); isPipe {
		defer pipe.Close()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, where.String(), body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", contentType)
	if jid := tree.ReaderOf(ctx).Job; jid != "" {
		request.Header.Set(wire.JobHeader, jid)
	}
	return c.exchange(request, read)
}

// exchange sends a request, and gives read the answer of a server that is trusted.
func (c *Client) exchange(request *http.Request, read func(io.Reader) error) error {
	address := request.URL.Host
	response, err := c.http.RoundTrip(request)
	if err != nil {
		if untrusted := asUntrusted(address, err); untrusted != nil {
			return untrusted
		}
		return &unreachableError{address: address, cause: err}
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return failureOf(address, response)
	}
	if err := c.verifier.confirm(response.TLS); err != nil {
		// The connection may date from before the server's key was rotated.
		_ = response.Body.Close()
		c.Close()
		return err
	}
	return read(cutOffReader{address: address, body: response.Body})
}

// cutOffReader tells a connection that broke in mid-answer from other faults of whoever reads it.
type cutOffReader struct {
	address string
	body    io.Reader
}

func (r cutOffReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &unreachableError{address: r.address, cause: err}
	}
	return n, err
}

func failureOf(address string, response *http.Response) error {
	var failure wire.Failure
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&failure) == nil && failure.Code != "" {
		// Only a 503 says that the server is away; another 5xx may be this request's doing.
		if response.StatusCode != http.StatusServiceUnavailable && failure.Code == wire.CodeUnavailable {
			failure.Code = ""
		}
		return &failure
	}
	// This came from a proxy, whose word is no reason to drop anything but what is too large for it.
	if response.StatusCode == http.StatusRequestEntityTooLarge {
		return &wire.Failure{Code: wire.CodeInvalid, Message: address + " answered " + response.Status}
	}
	return &unreachableError{address: address, cause: errors.New("it answered " + response.Status)}
}
