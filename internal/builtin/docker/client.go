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
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/builtin/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// engine is the daemon, as one job reaches it.
type engine struct {
	call *module.Call
	// silence is how long the daemon may say nothing. Zero is for ever.
	silence time.Duration
}

func engineOf(call *module.Call) engine { return engine{call: call} }

// forCleanup returns an engine that outlives the job, since a cancelled job must still clean up.
func (e engine) forCleanup() engine {
	return engine{e.call.WithContext(context.WithoutCancel(e.call.Context)), time.Minute}
}

// timeoutConn fails a read that waits too long.
type timeoutConn struct {
	net.Conn
	silence time.Duration
}

func (c timeoutConn) Read(into []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.silence)); err != nil {
		return 0, err
	}
	return c.Conn.Read(into)
}

// daemonError is the daemon's own answer to a request that it did not carry out.
type daemonError struct {
	status  int
	message string
}

func (r *daemonError) Error() string {
	return fmt.Sprintf("Docker answered %d: %s", r.status, r.message)
}

func (e engine) address() (network, place string, err error) {
	address, err := config.Option(e.call, "docker.url")
	env := shell.JobEnvironment(e.call).All()
	network, place, _ = strings.Cut(cmp.Or(address, env["DOCKER_HOST"], "unix:///var/run/docker.sock"), "://")
	switch {
	case network == "unix":
		return network, "/" + strings.TrimLeft(place, "/"), err
	case (network == "tcp" || network == "http") && env["DOCKER_TLS_VERIFY"] == "":
		return "tcp", strings.TrimSuffix(place, "/"), err
	}
	return "", "", errors.New("brine reaches Docker only at a unix:// address, or a tcp:// one without TLS")
}

func (e engine) client() (*http.Client, error) {
	network, place, err := e.address()
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := (&net.Dialer{}).DialContext(ctx, network, place)
			if err != nil {
				return nil, state.NotYet(fmt.Errorf("cannot reach Docker: %w", err))
			}
			if e.silence > 0 {
				return timeoutConn{conn, e.silence}, nil
			}
			return conn, nil
		}}}, nil
}

const pingPath = "/_ping"

func (e engine) apiVersion() (string, error) {
	response, err := e.open(http.MethodGet, pingPath, nil, nil)
	if err != nil {
		return "", err
	}
	return response.Header.Get("Api-Version"), response.Body.Close()
}

// open returns a response that reports no error. The caller closes its body.
func (e engine) open(method, path string, body io.Reader, header http.Header) (*http.Response, error) {
	client, err := e.client()
	if err != nil {
		return nil, err
	}
	if path != pingPath {
		// Docker deprecates paths with no version of the API, so they name the daemon's own.
		version, err := e.apiVersion()
		if err != nil {
			return nil, err
		}
		path = "/v" + version + path
	}
	request, err := http.NewRequestWithContext(e.call.Context, method, "http://docker"+path, body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // The status is the error.
	var complaint struct{ Message string }
	_ = json.Unmarshal(answer, &complaint) // Anything but JSON is quoted whole.
	return nil, &daemonError{response.StatusCode, cmp.Or(complaint.Message, string(answer))}
}

func (e engine) send(method, path string, body io.Reader, header http.Header) ([]byte, error) {
	response, err := e.open(method, path, body, header)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func tarHeader() http.Header { return http.Header{"Content-Type": {"application/x-tar"}} }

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

// object is ask for an answer that is a mapping.
func (e engine) object(method, path string, body *value.Dict) (*value.Dict, error) {
	answer, err := e.ask(method, path, body)
	found, ok := answer.(*value.Dict)
	if !ok && err == nil {
		err = errors.New("the answer from Docker describes nothing")
	}
	return found, err
}

func (e engine) list(path string) (found []*value.Dict, err error) {
	answer, err := e.ask(http.MethodGet, path, nil)
	for _, item := range value.Listify(answer) {
		if described, ok := item.(*value.Dict); ok {
			found = append(found, described)
		}
	}
	return found, err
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
	found, err := e.object(http.MethodGet, path, nil)
	if isMissing(err) {
		return nil, nil
	}
	return found, err
}

func isMissing(err error) bool {
	refused, ok := errors.AsType[*daemonError](err)
	return ok && refused.status == http.StatusNotFound
}

// hasAPI tells whether the daemon has version 1.minor of the API.
func (e engine) hasAPI(minor int) (bool, error) {
	version, err := e.apiVersion()
	own, _ := strconv.Atoi(strings.TrimPrefix(version, "1."))
	return own >= minor, err
}

// withQuery adds parameters to a path, as names and values in turn. Empty ones are left out, and mappings go as JSON.
func withQuery(path string, parameters ...any) string {
	query := url.Values{}
	for name, content := range nonEmpty(value.DictOf(parameters...)).All() {
		text := value.Str(content)
		if _, isMapping := content.(*value.Dict); isMapping || content == true {
			encoded, _ := value.ToJSON(content, value.JSONOptions{}) // They hold only text.
			text = string(encoded)
		}
		query.Set(value.Str(name), text)
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

const shortID = 12

func short(id string) string {
	id = strings.TrimPrefix(id, "sha256:")
	return id[:min(len(id), shortID)]
}

// named drops an object that Docker found only because its id begins with a short name, such as db.
func named(found *value.Dict, name string) *value.Dict {
	if strings.TrimPrefix(found.GetString("Name"), "/") != name && len(name) < shortID {
		return nil
	}
	return found
}

func containerPath(name string) string { return "/containers/" + url.PathEscape(name) }
func imagePath(name string) string     { return "/images/" + url.PathEscape(name) }
func volumePath(name string) string    { return "/volumes/" + url.PathEscape(name) }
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

func (e engine) volume(name string) (*value.Dict, error) { return e.inspect(volumePath(name)) }

// existing makes absence an error.
func existing(find func(string) (*value.Dict, error), name string) (*value.Dict, error) {
	found, err := find(name)
	if found == nil {
		return nil, cmp.Or(err, fmt.Errorf("'%s' does not exist", name))
	}
	return found, nil
}

// nonEmpty returns the fields whose values are true in Python's sense.
func nonEmpty(fields *value.Dict) *value.Dict {
	kept := value.NewDict()
	for key, content := range fields.All() {
		if value.Truth(content) {
			kept.Set(key, content)
		}
	}
	return kept
}

func oldAndNew(old, updated any) *value.Dict { return value.DictOf("old", old, "new", updated) }
