// Package vault reads and writes secrets in HashiCorp Vault or OpenBao, for a server or under an agent's policies.
package vault

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

const largestAnswer = 32 << 20

// Client talks to one Vault. It is safe for concurrent use.
type Client struct {
	settings
	http  *http.Client
	login login
}

// clients holds one client for each configuration, so that all who use it share one login.
var clients sync.Map

// Open returns the client that the vault setting describes. It does not connect.
func Open(opts *value.Dict) (*Client, error) {
	given := opts.GetDict("vault")
	if given.Len() == 0 {
		return nil, errors.New("there is no vault setting")
	}
	key := value.Repr(given)
	if known, ok := clients.Load(key); ok {
		return known.(*Client), nil
	}
	c, err := newClient(given)
	if err != nil {
		return nil, fmt.Errorf("the vault setting: %w", err)
	}
	first, _ := clients.LoadOrStore(key, c)
	return first.(*Client), nil
}

func newClient(given *value.Dict) (c *Client, err error) {
	c = &Client{}
	if c.settings, c.login.credentials, err = readSettings(given); err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: c.retries.ConnectTimeout}).DialContext
	if transport.TLSClientConfig, err = c.tlsConfig(); err != nil {
		return nil, fmt.Errorf("verify: %w", err)
	}
	c.http = &http.Client{
		Transport: transport, Timeout: c.retries.ConnectTimeout + c.retries.ReadTimeout, CheckRedirect: followStandby,
	}
	return c, nil
}

var errRedirect = errors.New("it redirects more than once, or away from https")

// followStandby allows the one redirect by which a standby names the active node. The token goes with it.
func followStandby(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > 1 || earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errRedirect
	}
	return nil
}

// refusal is an answer that is not a success.
type refusal struct {
	status     int
	message    string
	retryAfter time.Duration
}

func (r *refusal) Error() string { return r.message }

// brokenError is a request that got no whole answer.
type brokenError struct{ error }

func (e *brokenError) Unwrap() error { return e.error }

func isStatus(err error, status int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == status
}

// send makes a request, with retries. The answer is nil if it has no body. Vault takes PUT and POST alike: here PUT is
// for a write that does no harm when it is repeated.
func (c *Client) send(
	ctx context.Context, token, method, path string, data *value.Dict,
) (answer *value.Dict, err error) {
	err = c.retries.do(ctx, method == http.MethodGet || method == http.MethodPut, func() error {
		answer, err = c.sendOnce(ctx, token, method, path, data)
		return err
	})
	return answer, err
}

func (c *Client) sendOnce(ctx context.Context, token, method, path string, data *value.Dict) (*value.Dict, error) {
	request, err := c.newRequest(ctx, token, method, path, data)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	if err != nil {
		return nil, &brokenError{fmt.Errorf("the answer of Vault at %s was cut off: %w", c.URL, err)}
	}
	parsed, _ := value.FromJSON(body)
	answer, _ := parsed.(*value.Dict)
	wait, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	refused := &refusal{status: response.StatusCode, retryAfter: seconds(wait)}
	switch reasons := strings.Join(value.Strings(answer.Get("errors")), " "); {
	case answer == nil && response.StatusCode != http.StatusNoContent:
		// Not even its 404 may pass for a secret that is absent.
		refused.message = fmt.Sprintf("%s answered %s for %s, and not as Vault does", c.URL, response.Status, path)
		return nil, refused
	case response.StatusCode == http.StatusNotFound && reasons == "" && (answer.Has("errors") || answer.Has("data")) &&
		method == http.MethodGet:
		return nil, nil
	case response.StatusCode >= http.StatusMultipleChoices:
		refused.message = fmt.Sprintf("Vault at %s answered %s for %s: %s",
			c.URL, response.Status, path, strings.Join(strings.Fields(reasons), " "))
		return nil, refused
	}
	return answer, nil
}

func (c *Client) unreachable(cause error) error {
	err := fmt.Errorf("cannot reach Vault at %s: %w", c.URL, cause)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	if untrusted || errors.Is(cause, errRedirect) {
		return err
	}
	return &brokenError{err}
}

func (c *Client) newRequest(
	ctx context.Context, token, method, path string, data *value.Dict,
) (request *http.Request, err error) {
	if slices.Contains(strings.Split(path, "/"), "..") {
		return nil, fmt.Errorf("the Vault path %s may not hold '..'", path)
	}
	var body []byte
	if data != nil {
		if body, err = value.ToJSON(data, value.JSONOptions{}); err != nil {
			return nil, err
		}
	}
	path, query, _ := strings.Cut(path, "?")
	address := strings.TrimRight(c.URL, "/") + (&url.URL{Path: "/v1/" + path, RawQuery: query}).String()
	if request, err = http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body)); err != nil {
		return nil, err
	}
	// A Vault Agent or Proxy may require this.
	request.Header.Set("X-Vault-Request", "true")
	for name, text := range map[string]string{"X-Vault-Token": token, "X-Vault-Namespace": c.Namespace} {
		if text != "" {
			request.Header.Set(name, text)
		}
	}
	return request, nil
}
