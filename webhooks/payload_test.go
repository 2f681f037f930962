package webhooks

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestBodiesAreReadAsTheirTypeSays(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for _, each := range [][3]string{
		{"application/json", `{"b": 1.10, "a": 12345678901234567890123}`, "{'b': 1.1, 'a': 12345678901234567890123}"},
		{"application/json; charset=utf-8", "\ufeff[1, \"\\u0000\"]\r\n", `[1, '\x00']`},
		{"application/json", "", "{}"},
		{"application/json", "null", "None"},
		{"application/x-yaml", "a: [1]", "{'a': [1]}"},
		{form, "a=007&b=x+y&a=2", "{'a': ['007', '2'], 'b': 'x y'}"},
		{form, `{"a": 1}`, "{'a': 1}"},
		{"text/plain", `{"Type": "Notification"}`, "{'Type': 'Notification'}"},
		{"", "just words", "'just words'"},
	} {
		post, err := parseBody(each[0], []byte(each[1]), 200)
		require.NoError(t, err, each)
		assert.Equal(t, each[2], value.Repr(post), each)
	}
}

func TestBodiesThatCannotBeReadAreRefused(t *testing.T) {
	for _, each := range [][2]string{
		{"application/json", `{"a": `},
		{"application/json", `{"a": 1} trailing`},
		{"application/json", strings.Repeat("[", 100_000)},
		{"application/x-yaml", "a: ["},
		{"application/x-www-form-urlencoded", "a=%zz"},
		{"image/png", "x"},
	} {
		_, err := parseBody(each[0], []byte(each[1]), 200)
		var refused *refusal
		require.ErrorAs(t, err, &refused, each[0])
		assert.Contains(t, []int{http.StatusBadRequest, http.StatusUnsupportedMediaType}, refused.status)
	}
}

func TestCredentialsStayOutOfAnEventsHeaders(t *testing.T) {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/hook/a?token=SECRET", nil)
	for _, name := range []string{"authorization", "cookie", "x-auth-token", "x-gitlab-token"} {
		request.Header.Set(name, "SECRET")
	}
	request.Header.Set("X-GitHub-Event", "push")
	headers := headersOf(request)
	assert.NotContains(t, value.Repr(headers), "SECRET")
	assert.Equal(t, "push", headers.Get("X-Github-Event"))
	assert.Equal(t, "Authorization, Cookie, X-Auth-Token, X-Gitlab-Token", headers.Get("Withheld-Headers"))
}
