// Package docker manages containers, images and networks through the Docker Engine's HTTP API.
package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/config"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/state"
	"github.com/brine-sh/brine/internal/value"
)

// engine is the daemon, as one job reaches it. Paths name no API version, so the daemon uses its own.
type engine struct{ call *module.Call }

// refusal is the daemon's own answer to a request that it did not carry out.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("Docker answered %d: %s", r.status, r.message) }

func (e engine) client() (*http.Client, error) {
	address, err := config.Option(e.call, "docker.url")
	if err != nil {
		return nil, err
	}
	env := shell.JobEnvironment(e.call).All()
	network, place, _ := strings.Cut(cmp.Or(address, env["DOCKER_HOST"], "unix:///var/run/docker.sock"), "://")
	if network == "unix" {
		place = "/" + strings.TrimLeft(place, "/")
	} else if network != "tcp" || env["DOCKER_TLS_VERIFY"] != "" {
		return nil, errors.New("brine reaches Docker only at a unix:// address, or a tcp:// one without TLS")
	}
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, network, place)
		if err != nil {
			return nil, state.NotYet(fmt.Errorf("cannot reach Docker: %w", err))
		}
		return conn, nil
	}}}, nil
}

func (e engine) send(method, path string, body io.Reader, header http.Header) ([]byte, error) {
	client, err := e.client()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(e.call.Context, method, "http://docker"+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		var complaint struct{ Message string }
		_ = json.Unmarshal(answer, &complaint) // Anything but JSON is quoted whole.
		return nil, &refusal{response.StatusCode, cmp.Or(complaint.Message, string(answer))}
	}
	return answer, err
}

// ask sends body, if there is one, as JSON, and returns the answer as a value.
func (e engine) ask(method, path string, body *value.Dict) (any, error) {
	var encoded []byte
	if body != nil {
		var err error
		if encoded, err = value.ToJSON(body, value.JSONOptions{}); err != nil {
			return nil, err
		}
	}
	answer, err := e.send(method, path, bytes.NewReader(encoded), http.Header{"Content-Type": {"application/json"}})
	if len(answer) == 0 || err != nil {
		return nil, err
	}
	return value.FromJSON(answer)
}

func (e engine) post(path string, body *value.Dict) error {
	_, err := e.ask(http.MethodPost, path, body)
	return err
}

func (e engine) delete(path string) error {
	_, err := e.ask(http.MethodDelete, path, nil)
	return err
}

// inspect returns nil if there is no such object.
func (e engine) inspect(path string) (*value.Dict, error) {
	answer, err := e.ask(http.MethodGet, path, nil)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusNotFound {
		return nil, nil
	}
	found, ok := answer.(*value.Dict)
	if !ok && err == nil {
		err = errors.New("the answer from Docker describes nothing")
	}
	return found, err
}

// named drops an object that Docker found only because its id begins with a short name, such as db.
func named(found *value.Dict, name string) *value.Dict {
	const shortID = 12
	if strings.TrimPrefix(found.GetString("Name"), "/") != name && len(name) < shortID {
		return nil
	}
	return found
}

func containerPath(name string) string { return "/containers/" + url.PathEscape(name) }
func imagePath(name string) string     { return "/images/" + url.PathEscape(name) }
func networkPath(name string) string   { return "/networks/" + url.PathEscape(name) }

func (e engine) container(name string) (*value.Dict, error) {
	found, err := e.inspect(containerPath(name) + "/json")
	return named(found, name), err
}

func (e engine) image(name string) (*value.Dict, error) { return e.inspect(imagePath(name) + "/json") }

func (e engine) network(name string) (*value.Dict, error) {
	found, err := e.inspect(networkPath(name))
	return named(found, name), err
}

func oldAndNew(old, updated any) *value.Dict { return value.DictOf("old", old, "new", updated) }
