// Package vault reads and writes secrets in HashiCorp Vault or OpenBao, for a server or under an agent's policies.
package vault

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire/trust"
)

const (
	requestTimeout = 30 * time.Second
	largestAnswer  = 32 << 20
)

type settings struct {
	URL       string      `arg:"url,required"`
	Verify    any         `arg:"verify"`
	Namespace string      `arg:"namespace"`
	RoleName  string      `arg:"role_name"`
	Auth      *value.Dict `arg:"auth,required"`
	Policies  []string    `arg:"policies" default:"[\"saltstack/minion/{minion}\", \"saltstack/minions\"]"`
}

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
	if c.settings, err = decl.Pick[settings](given); err != nil {
		return nil, err
	}
	if parsed, err := url.Parse(c.URL); err != nil || parsed.Host == "" || parsed.User != nil {
		return nil, errors.New("url must have the form https://host:port")
	}
	if c.login.credentials, err = readCredentials(c.Auth); err != nil {
		return nil, fmt.Errorf("auth: %w", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: c.Verify == false} //nolint:gosec // The operator's own choice.
	if file, ok := value.AsString(c.Verify); ok {
		if transport.TLSClientConfig.RootCAs, err = trust.ReadAuthorities(file); err != nil {
			return nil, fmt.Errorf("verify: %w", err)
		}
	}
	c.http = &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: followStandby}
	return c, nil
}

// followStandby allows the one redirect by which a standby names the active node. The token goes with it.
func followStandby(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > 1 || earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("it redirects more than once, or away from https")
	}
	return nil
}

// refusal is an answer of Vault's that is not a success.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func isStatus(err error, status int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == status
}

// send makes one request. The answer is nil if it has no body.
func (c *Client) send(ctx context.Context, token, method, path string, data *value.Dict) (*value.Dict, error) {
	request, err := c.newRequest(ctx, token, method, path, data)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach Vault at %s: %w", c.URL, failed.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	if err != nil {
		return nil, fmt.Errorf("the answer of Vault at %s was cut off: %w", c.URL, err)
	}
	parsed, _ := value.FromJSON(body)
	answer, _ := parsed.(*value.Dict)
	switch reasons := strings.Join(value.Strings(answer.Get("errors")), " "); {
	case answer == nil && response.StatusCode != http.StatusNoContent:
		// Not even its 404 may pass for a secret that is absent.
		return nil, fmt.Errorf("%s answered %s for %s, and not as Vault does", c.URL, response.Status, path)
	case response.StatusCode == http.StatusNotFound && reasons == "" && (answer.Has("errors") || answer.Has("data")) &&
		method == http.MethodGet:
		return nil, nil
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, &refusal{response.StatusCode, fmt.Sprintf("Vault at %s answered %s for %s: %s",
			c.URL, response.Status, path, strings.Join(strings.Fields(reasons), " "))}
	}
	return answer, nil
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
	for name, text := range map[string]string{"X-Vault-Token": token, "X-Vault-Namespace": c.Namespace} {
		if text != "" {
			request.Header.Set(name, text)
		}
	}
	return request, nil
}
