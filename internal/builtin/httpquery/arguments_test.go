package httpquery_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/httpquery"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

// mirror answers with the headers that its query names, and with the request's body or else its cookies.
type mirror struct {
	*statetest.Bench
	url, dir string
	seen     http.Header
}

func newMirror(t *testing.T) *mirror {
	m := &mirror{Bench: statetest.New(t, httpquery.States(), httpquery.Functions()), dir: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.seen = r.Header
		for name, values := range r.URL.Query() {
			w.Header()[name] = values
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, string(body)+r.Header.Get("Cookie"))
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *mirror) file(content string) string {
	file, err := os.CreateTemp(m.dir, "")
	require.NoError(m.T, err)
	defer file.Close()
	_, err = file.WriteString(content)
	require.NoError(m.T, err)
	return file.Name()
}

func (m *mirror) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(m.T, err)
	return string(content)
}

func (m *mirror) try(arguments ...any) (*value.Dict, error) {
	data, err := m.Call().Invoke("http.query", nil,
		value.DictOf(append([]any{"url", m.url, "method", "POST"}, arguments...)...))
	result, _ := data.(*value.Dict)
	return result, err
}

func (m *mirror) query(arguments ...any) *value.Dict {
	data, err := m.try(arguments...)
	require.NoError(m.T, err)
	return data
}

func (m *mirror) body(arguments ...any) any { return m.query(arguments...).Get("body") }

func TestTemplates(t *testing.T) {
	m := newMirror(t)
	vars := value.DictOf("who", value.Marked("{{ 7 * 7 }}: x", value.Raw))
	rendered := func(template string, more ...any) any {
		return m.body(append([]any{"data_file", m.file(template), "data_render", true, "template_dict", vars}, more...)...)
	}
	assert.Equal(t, "{{ who }}", m.body("data_file", m.file("{{ who }}")))
	assert.Equal(t, "<{{ 7 * 7 }}: x>", rendered("<{{ who }}>", "data_renderer", "jinja"))
	assert.Equal(t, "2\n", rendered("#!jinja\n{{ 1 + 1 }}\n"))
	assert.Equal(t, "a="+url.QueryEscape("{{ 7 * 7 }}: x"), rendered("a: {{ who }}"))

	m.query("header_file", m.file("\uFEFFX-A: http://a:1\r\n\r\nX-B: {{ b }}\r\n"))
	assert.Equal(t, []string{"http://a:1", "{{ b }}"}, []string{m.seen.Get("X-A"), m.seen.Get("X-B")})
	m.query("header_file", m.file("X-A: {{ who }}"), "header_render", true, "template_dict", vars)
	assert.Equal(t, "{{ 7 * 7 }}: x", m.seen.Get("X-A"))
	_, err := m.try("header_file", m.file("X-A: {{ who }}"), "header_render", true, "header_renderer", "jinja",
		"template_dict", value.DictOf("who", value.Marked("a\nX-Admin: 1", value.Raw)))
	assert.ErrorContains(t, err, "text from an event")
}

func TestMultipart(t *testing.T) {
	m := newMirror(t)
	sent := m.body("data", "content", "formdata", true, "formdata_fieldname", "upload", "formdata_filename", `a "b".txt`)
	request := httptest.NewRequest("POST", "/", strings.NewReader(sent.(string)))
	request.Header = m.seen
	file, header, err := request.FormFile("upload")
	require.NoError(t, err)
	content, _ := io.ReadAll(file)
	assert.Equal(t, []string{`a "b".txt`, "content"}, []string{header.Filename, string(content)})
	_, err = m.try("data", "content", "formdata", true)
	assert.ErrorContains(t, err, "formdata_fieldname is required")
}

func TestFormsOfAResponse(t *testing.T) {
	m := newMirror(t)
	typed := func(kind string) *value.Dict { return value.DictOf("Content-Type", kind) }
	assert.Equal(t, "café", m.body("data", []byte("caf\xe9"), "params", typed("text/plain; charset=ISO-8859-1")))
	assert.Equal(t, []byte("\xff"), m.body("data", []byte("\xff"), "decode_body", false))
	assert.Equal(t, 200, m.query("handle", true).GetDict("handle").Get("code"))

	const document = `<r xmlns="u"><a id="1">x</a><b><c>1</c><c>2</c><d><e/></d></b></r>`
	decoded, headers := filepath.Join(m.dir, "decoded"), filepath.Join(m.dir, "headers")
	data := m.query("data", document, "params", typed("application/xml"), "decode", true, "decode_out", decoded,
		"headers_out", headers)
	treetest.Equal(t, `[{a: x}, {c: ['1', {c: '2'}], d: {e: null}}]`, data.Get("dict"))
	assert.Equal(t, document, m.read(decoded))
	assert.Contains(t, m.read(headers), "Content-Type: application/xml\n")
	assert.Contains(t, m.query("data", "<r>", "decode", true, "decode_type", "xml").Get("error"), "cannot be decoded")
}

func TestOptsOverrideSettings(t *testing.T) {
	m := newMirror(t)
	proxy, _ := url.Parse(m.url)
	assert.Equal(t, "through", m.body("url", "http://app.invalid/", "data", "through", "opts",
		value.DictOf("proxy_host", proxy.Hostname(), "proxy_port", proxy.Port())))
}

func setting(cookies ...any) []any { return []any{"params", value.DictOf("Set-Cookie", cookies)} }

func TestCookies(t *testing.T) {
	for _, format := range []string{"lwp", "mozilla"} {
		m := newMirror(t)
		jar := []any{"cookies", true, "cookie_jar", filepath.Join(m.dir, "jar"), "cookie_format", format}
		m.query(
			append(setting("kept=a=1; Max-Age=60", "session=2", "deep=3; Max-Age=60; Path=/deep",
				"alien=4; Max-Age=60; Domain=example.com"), jar...)...)
		assert.Equal(t, "kept=a=1", m.body(jar...), format)
		assert.Equal(t, "deep=3; kept=a=1", m.body(append(jar, "url", m.url+"/deep/er")...))
		assert.NotContains(t, m.read(filepath.Join(m.dir, "jar")), "alien")
		assert.Empty(t, m.body())
		m.query(append(setting("kept=; Max-Age=0"), jar...)...)
		assert.Empty(t, m.body(jar...))

		_, err := m.try(append(jar, "cookie_jar", m.file("my notes"))...)
		assert.ErrorContains(t, err, "is not a cookie jar")
	}
}

func TestJarsOfOtherPrograms(t *testing.T) {
	m := newMirror(t)
	python := "#LWP-Cookies-2.0\r\nSet-Cookie3: a=1; path=\"/\"; domain=\"127.0.0.1\"; path_spec; expires=\"2999-01-01 00:00:00Z\"; version=0\r\n" +
		"Set-Cookie3: old=1; path=\"/\"; domain=\"127.0.0.1\"; expires=\"2001-01-01 00:00:00Z\"; version=0\r\n"
	assert.Equal(t, "a=1", m.body("cookies", true, "cookie_jar", m.file(python)))
	curl := "# Netscape HTTP Cookie File\n\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tb\t2\n.example.com\tTRUE\t/\tFALSE\t0\tc\t3\n"
	assert.Equal(t, "b=2", m.body("cookies", true, "cookie_format", "mozilla", "cookie_jar", m.file(curl)))
}

func TestASessionStaysWithItsHost(t *testing.T) {
	m := newMirror(t)
	m.query(append(setting("session=s3cret; HttpOnly"), "persist_session", true)...)
	assert.Equal(t, "session=s3cret", m.body("persist_session", true))
	proxy, _ := url.Parse(m.url)
	assert.Empty(t, m.body("persist_session", true, "url", "http://other.invalid/", "opts",
		value.DictOf("proxy_host", proxy.Hostname(), "proxy_port", proxy.Port())))
	info, err := os.Stat(filepath.Join(m.Host.CacheDir, "cookies.session.p"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestADryRunAsksTheTestURL(t *testing.T) {
	m := newMirror(t)
	m.Observe = func() any { return nil }
	result := m.DryRun("http.query", "name", "http://127.0.0.1:0/", "status", 200, "test_url", m.url)
	assert.Equal(t, state.Pending, result.Verdict)
	assert.Equal(t, "Status 200 was found. (TEST MODE, TEST URL WAS: "+m.url+")", result.Comment)
}

func TestADryRunWritesNoFile(t *testing.T) {
	m, dir := newMirror(t), t.TempDir()
	m.Observe = func() any { return nil }
	result := m.DryRun("http.query", "name", m.url, "status", 200, "test_url", m.url, "text_out", dir+"/text",
		"headers_out", dir+"/headers", "decode", true, "decode_type", "plain", "decode_out", dir+"/decoded", "cookies",
		true, "cookie_jar", dir+"/jar")
	assert.Contains(t, result.Comment, "Status 200 was found")
	written, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, written)
}

func TestTextOutKeepsTheBytes(t *testing.T) {
	const body = "caf\xe9\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = w.Write([]byte(body))
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "out")
	_, err := newMirror(t).Call().Invoke("http.query", []any{server.URL}, value.DictOf("text_out", path))
	require.NoError(t, err)
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, body, string(written))
}
