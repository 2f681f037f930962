package httpquery_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/httpquery"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestQuery(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/missing" {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		user, _, _ := r.BasicAuth()
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "[%q, %q, %q, %q, %q]", r.Method, r.URL.RawQuery, body, user, r.Header.Get("X-A"))
	}))
	defer server.Close()
	b := statetest.New(t, nil, httpquery.Functions())
	query := func(address string, arguments ...any) *value.Dict {
		data, err := b.Call().Invoke("http.query", []any{address}, value.DictOf(arguments...))
		require.NoError(t, err)
		return data.(*value.Dict)
	}
	data := query(server.URL+"?a=1", "verify_ssl", false, "method", "POST", "params", value.DictOf("b", "x&y"), "data",
		value.DictOf("c", 2), "username", "me", "header_dict", value.DictOf("X-A", 3), "decode", true, "status", true)
	assert.Equal(t, "['POST', 'a=1&b=x%26y', 'c=2', 'me', '3']", value.Repr(data.Get("dict")))
	assert.Equal(t, 200, data.Get("status"))
	assert.Equal(t, "HTTP 404: Not Found", query(server.URL+"/missing", "verify_ssl", false).Get("error"))

	refusal := query(strings.Replace(server.URL, "//", "//me:s3cret@", 1) + "?token=s3cret").GetString("error")
	assert.Contains(t, refusal, "certificate")
	assert.NotContains(t, refusal, "s3cret")
	assert.Contains(t, query(server.URL, "header_dict", value.DictOf("X-A", "a\r\nB: c")).GetString("error"),
		"invalid header")
}

func TestStates(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) < 4 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "ready 12")
	}))
	defer server.Close()
	b := statetest.New(t, httpquery.States())
	b.Observe = func() any { return requests.Load() }
	assert.Equal(t, state.Pending, b.DryRun("http.query", "name", server.URL, "status", 200).Verdict)

	failed := b.Apply("http.query", "name", server.URL, "status", 200)
	assert.Equal(t, state.Failed, failed.Verdict)
	assert.Equal(t, "Status 200 was not found. HTTP 503: Service Unavailable", failed.Comment)
	assert.Equal(t, 503, failed.Extra.GetDict("data").Get("status"))

	waited := b.Apply("http.wait_for_successful_query", "name", server.URL, "status", 200, "match", `y \d+`,
		"match_type", "pcre", "request_interval", 0)
	assert.Equal(t, state.Succeeded, waited.Verdict, waited.Comment)
	assert.EqualValues(t, 4, requests.Load())

	assert.Equal(t, state.Failed, b.Apply("http.query", "name", server.URL, "match", "ready", "status",
		[]any{201, 204}, "status_type", "list").Verdict)
	assert.Equal(t, state.Failed,
		b.Apply("http.wait_for_successful_query", "name", server.URL, "match", "never", "wait_for", 0.01).Verdict)
	assert.Contains(t, b.Apply("http.query", "name", server.URL).Comment, "is required")
}
