package api_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type (
	object = harness.Map
	list   = []any
)

const (
	asForm = "application/x-www-form-urlencoded"
	asYAML = "application/x-yaml"
)

var dig = harness.Dig

var described = sync.OnceValue(func() routers.Router {
	document, err := openapi3.NewLoader().LoadFromFile("../openapi.yaml")
	if err != nil {
		panic(err)
	}
	document.Servers = nil
	router, err := legacy.NewRouter(document)
	if err != nil {
		panic(err)
	}
	return router
})

// holdAgainstDescription fails unless openapi.yaml describes a reply.
func holdAgainstDescription(t *testing.T, method, url string, reply harness.Reply) {
	t.Helper()
	request, err := http.NewRequest(method, url, nil)
	require.NoError(t, err)
	route, _, err := described().FindRoute(request)
	if err != nil {
		require.Contains(t, []int{http.StatusNotFound, http.StatusMethodNotAllowed}, reply.Status,
			"%s %s is not described", method, url)
		return
	}
	response := route.Operation.Responses.Status(reply.Status)
	if reply.Status >= http.StatusBadRequest {
		response = route.Operation.Responses.Default()
	}
	require.NotNil(t, response, "%s %s: status %d is not described", method, url, reply.Status)
	for name := range response.Value.Headers {
		require.NotEmpty(t, reply.Header.Get(name))
	}
	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	if mediaType == asYAML {
		return
	}
	content := response.Value.Content.Get(mediaType)
	require.NotNil(t, content, "%s %s: the type %q is not described", method, url, mediaType)
	if content.Schema != nil {
		require.NoError(t, content.Schema.Value.VisitJSON(reply.JSON), "%s %s: %.500s", method, url, reply.Text)
	}
}

// client calls a fleet's API with one token, and holds every reply against openapi.yaml.
type client struct {
	t     *testing.T
	fleet *harness.Fleet
	token string
}

func (c client) do(method, path string, body any, headers ...string) harness.Reply {
	c.t.Helper()
	reply, err := c.fleet.Try(method, path, body, append([]string{"X-Auth-Token", c.token}, headers...)...)
	require.NoError(c.t, err)
	if reply.Header.Get("Content-Type") == "application/x-ndjson" {
		lines := "[" + strings.ReplaceAll(strings.TrimSpace(reply.Text), "\n", ",") + "]"
		require.NoError(c.t, json.Unmarshal([]byte(lines), &reply.JSON))
	}
	holdAgainstDescription(c.t, method, path, reply)
	return reply
}

// expect returns the body of a reply that has this status.
func (c client) expect(status int, method, path string, body any, headers ...string) any {
	c.t.Helper()
	reply := c.do(method, path, body, headers...)
	require.Equal(c.t, status, reply.Status, "%s %s %.300v: %.500s", method, path, body, reply.Text)
	return reply.JSON
}

func (c client) get(path string) any {
	c.t.Helper()
	return c.expect(http.StatusOK, http.MethodGet, path, nil)
}

func (c client) low(chunk object) any {
	c.t.Helper()
	return dig(c.expect(http.StatusOK, http.MethodPost, "/", []object{chunk}), "return", 0)
}

func (c client) refused(chunk object) {
	c.t.Helper()
	c.expect(http.StatusForbidden, http.MethodPost, "/", chunk)
}

// echo runs test.echo on one agent, and returns the job's id.
func (c client) echo(agent, text string) string {
	c.t.Helper()
	return dig(c.low(with(local(agent, "test.echo", text), "full_return", true)), agent, "jid").(string)
}

func (c client) withToken(token string) client {
	c.token = token
	return c
}

func (c client) as(user string) client {
	c.t.Helper()
	return c.withToken(dig(c.expect(http.StatusOK, http.MethodPost, "/login", credentials(user)), "return", 0,
		"token").(string))
}

func credentials(user string) object {
	return object{"eauth": "file", "username": user, "password": user + "-pass"}
}

func local(target any, function string, args ...any) object {
	return object{"client": "local", "tgt": target, "fun": function, "arg": append(list{}, args...)}
}

func runner(function string, pairs ...any) object {
	return with(object{"client": "runner", "fun": function}, pairs...)
}

func with(chunk object, pairs ...any) object {
	changed := maps.Clone(chunk)
	for i := 0; i < len(pairs); i += 2 {
		changed[pairs[i].(string)] = pairs[i+1]
	}
	return changed
}

// start runs a fleet in which each of users has these rules, and the password NAME-pass.
func start(t *testing.T, spec harness.Spec, users object) *harness.Fleet {
	t.Helper()
	table := with(users, "^filename", "$ROOT/etc/users", harness.AdminUser, list{".*", "@runner", "@wheel"})
	passwords := "unlisted:unlisted-pass\n"
	for user := range table {
		passwords += fmt.Sprintf("%s:%s-pass\n", user, user)
	}
	if spec.Files == nil {
		spec.Files = map[string]string{}
	}
	spec.Files["etc/users"] = passwords
	backends, _ := spec.Server["external_auth"].(object)
	spec.Server = with(merged(spec.Server), "external_auth", with(merged(backends), "file", table))
	return harness.Start(t, spec)
}

// merged is a copy that is never nil.
func merged(settings object) object {
	copied := object{}
	maps.Copy(copied, settings)
	return copied
}

// runAll runs tests against one fleet, each as its administrator.
func runAll(t *testing.T, fleet *harness.Fleet, tests map[string]func(*testing.T, client)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, client{t, fleet.For(t), fleet.Token}) })
	}
}

// streamReader is an open GET /events.
type streamReader struct {
	t      *testing.T
	header http.Header
	lines  *bufio.Reader
	close  func()
}

type event struct {
	cursor, tag, text string
	data              any
}

func (c client) subscribe(query string, headers ...string) streamReader {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), harness.Patience)
	c.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.fleet.URL+"/events?token="+c.token+query, nil)
	require.NoError(c.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = response.Body.Close() })
	require.Equal(c.t, http.StatusOK, response.StatusCode)
	holdAgainstDescription(c.t, http.MethodGet, "/events", harness.Reply{
		Status: response.StatusCode, Header: response.Header,
	})
	return streamReader{c.t, response.Header, bufio.NewReader(response.Body), cancel}
}

func (s streamReader) next() (e event) {
	s.t.Helper()
	for {
		line, err := s.lines.ReadString('\n')
		require.NoError(s.t, err)
		switch name, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); name {
		case "id":
			e.cursor = text
		case "tag":
			e.tag = text
		case "data":
			e.text = text
			require.NoError(s.t, json.Unmarshal([]byte(text), &e.data))
		case "":
			return e
		}
	}
}

// rest reads until the server ends the stream.
func (s streamReader) rest() string {
	s.t.Helper()
	text, err := io.ReadAll(s.lines)
	require.NoError(s.t, err)
	return string(text)
}
