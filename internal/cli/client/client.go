// Package client is the command lines' client of the server's API, over its socket or a URL.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/sys/unixsock"
	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/internal/wire/trust"
)

// Client talks to one server.
type Client struct {
	http        *http.Client
	base, token string
	// socket is "" for a remote server.
	socket string
}

// OverSocket returns a client of the server on this host, which asks for no login.
func OverSocket(path string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return unixsock.Dial(ctx, path) }
	return &Client{http: &http.Client{Transport: &http.Transport{DialContext: dial}}, base: "http://brine", socket: path}
}

// Remote says where a server is, how to tell that it is that server, and who is calling.
type Remote struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// CA holds PEM certificates to trust in place of the system's.
	CA string `json:"ca,omitempty"`
	// Finger is the fingerprint of the server's TLS key. It replaces the check of its certificate.
	Finger string `json:"finger,omitempty"`
}

// OverURL returns a client of a remote server.
func OverURL(remote Remote) (*Client, error) {
	address, err := url.Parse(remote.URL)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, fmt.Errorf("'%s' is not a URL such as https://salt.example.com:8000", remote.URL)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = remote.tlsConfig(); err != nil {
		return nil, err
	}
	// A redirect would carry the token to wherever it points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		http: &http.Client{Transport: transport, CheckRedirect: stay}, base: strings.TrimRight(remote.URL, "/"),
		token: remote.Token,
	}, nil
}

func (r Remote) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if r.CA != "" {
		authorities, err := trust.ParseAuthorities("the CA file", r.CA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = authorities
	}
	if r.Finger != "" {
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if !trust.Descends(state.PeerCertificates, r.Finger) {
				shown := trust.Fingerprint(state.PeerCertificates[0])
				return fmt.Errorf("the server's key has the fingerprint %s, not %s", shown, r.Finger)
			}
			return nil
		}
	}
	return config, nil
}

// Do sends body, unless it is nil, as JSON. An answer that is not a success comes back as a *stream.Failure.
// The caller closes what is returned.
func (c *Client) Do(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	var encoded []byte
	if body != nil {
		var err error
		if encoded, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	return c.send(ctx, method, path, bytes.NewReader(encoded), nil)
}

func (c *Client) send(
	ctx context.Context, method, path string, body io.Reader, headers http.Header,
) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	maps.Copy(request.Header, headers)
	if c.token != "" {
		request.Header.Set("X-Auth-Token", c.token)
	}
	if sudoer := os.Getenv("SUDO_USER"); sudoer != "" && c.socket != "" && os.Geteuid() == 0 {
		request.Header.Set(stream.SudoHeader, sudoer)
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, c.explain(err)
	}
	if reply.StatusCode/100 != 2 {
		defer reply.Body.Close()
		return nil, failureOf(reply)
	}
	return reply.Body, nil
}

// Call is Do for an answer that is one JSON document, which it reads into answer.
func (c *Client) Call(ctx context.Context, method, path string, body, answer any) error {
	reply, err := c.Do(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer reply.Close()
	if err := json.NewDecoder(reply).Decode(answer); err != nil {
		return fmt.Errorf("the answer from %s is not brine's: %w", path, err)
	}
	return nil
}

func failureOf(reply *http.Response) error {
	failure := &stream.Failure{}
	if json.NewDecoder(io.LimitReader(reply.Body, 1<<20)).Decode(failure) != nil || failure.Message == "" {
		failure.Message = "the server answered " + reply.Status
	}
	failure.Status = reply.StatusCode
	return failure
}

func (c *Client) explain(err error) error {
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isUntrusted:
		return fmt.Errorf(
			"%s is not trusted (%w). Log in with --ca-file, or, if you have checked that this is its key, "+
				"with --server-finger %s",
			c.base, untrusted.Err, trust.Fingerprint(untrusted.UnverifiedCertificates[0]))
	case c.socket == "":
		return err
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf(
			"without publisher_acl, only the server's own user may open %s: use sudo, or `brine login URL`", c.socket)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf(
			"no server is listening on %s: start it, name its config folder with -c, or use `brine login URL`", c.socket)
	}
	return err
}
