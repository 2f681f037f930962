package file

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
)

const payload = "payload\n"

var payloadHash = fmt.Sprintf("%x", sha256.Sum256([]byte(payload)))

// origin serves the payload, and counts how often it does.
type origin struct{ downloads atomic.Int32 }

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch w.Header().Set("ETag", `"v1"`); {
	case r.URL.Path == "/SUMS":
		_, _ = fmt.Fprintf(w, "\uFEFF%064d  other.bin\r\n%s *dist/app.bin\r\n", 0, strings.ToUpper(payloadHash))
	case r.URL.Path == "/cut":
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, payload)
	case r.URL.Path != "/app.bin":
		http.NotFound(w, r)
	case r.Header.Get("If-None-Match") == `"v1"`:
		w.WriteHeader(http.StatusNotModified)
	default:
		o.downloads.Add(1)
		_, _ = io.WriteString(w, payload)
	}
}

func serve(t *testing.T) (*origin, string) {
	handler := &origin{}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return handler, server.URL
}

func TestDownloadHappensOnce(t *testing.T) {
	for name, arguments := range map[string]func(url string) []any{
		"digest":      func(string) []any { return []any{"source_hash", payloadHash} },
		"typed":       func(string) []any { return []any{"source_hash", "sha256=" + payloadHash} },
		"hash file":   func(url string) []any { return []any{"source_hash", url + "/SUMS"} },
		"etag":        func(string) []any { return []any{"use_etag", true} },
		"skip_verify": func(string) []any { return []any{"skip_verify", true} },
		"not kept":    func(string) []any { return []any{"source_hash", payloadHash, "keep_source", false} },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			origin, url := serve(t)
			b.Converges("file.managed",
				append([]any{"name", b.put("f", "old"), "source", url + "/app.bin"}, arguments(url)...)...)
			assert.Equal(t, payload, b.read("f"))
			assert.EqualValues(t, 1, origin.downloads.Load())
			cached, _ := filepath.Glob(b.Host.CacheDir + "/extrn_files/*/*/app.bin")
			assert.Equal(t, name == "not kept", len(cached) == 0)
		})
	}
}

func TestListFallsBackToAMirror(t *testing.T) {
	b := newBench(t)
	_, url := serve(t)
	b.Converges("file.managed", "name", b.path("f"), "source",
		value.NewList("salt://none", url+"/gone", value.DictOf(url+"/app.bin", payloadHash)))
	assert.Equal(t, payload, b.read("f"))
}

func TestBadDownloadLeavesTheOldFileAndHidesCredentials(t *testing.T) {
	b := newBench(t)
	_, url := serve(t)
	file, withLogin := b.put("f", "old"), strings.Replace(url, "//", "//me:hunter2@", 1)
	for cause, arguments := range map[string][]any{
		"unable to verify":      {"/app.bin"},
		"does not match actual": {"/app.bin", "source_hash", url + "/SUMS", "source_hash_name", "other.bin"},
		"has the length of":     {"/app.bin", "source_hash", "md5=" + payloadHash},
		"broke off":             {"/cut", "skip_verify", true},
		"404":                   {"/gone", "skip_verify", true},
		"not a valid URL":       {"/%zz", "skip_verify", true},
	} {
		source := withLogin + arguments[0].(string) + "?token=hunter2"
		result := b.refuses(cause, "file.managed", append([]any{"name", file, "source", source}, arguments[1:]...)...)
		assert.NotContains(t, result.Comment, "hunter2")
	}
	b.Host.Opts.Set("http_max_body", 3)
	b.refuses("larger than http_max_body", "file.managed", "name", file, "source", url+"/app.bin", "skip_verify", true)
}

func TestCertificatesAreVerified(t *testing.T) {
	b := newBench(t)
	_, plain := serve(t)
	routes := http.NewServeMux()
	routes.Handle("/", &origin{})
	routes.Handle("/down", http.RedirectHandler(plain+"/app.bin", http.StatusFound))
	server := httptest.NewUnstartedServer(routes)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	b.refuses("certificate", "file.managed", "name", b.path("f"), "source", server.URL+"/app.bin", "skip_verify", true)
	b.Converges("file.managed", "name", b.path("f"), "source", server.URL+"/app.bin?1", "skip_verify", true,
		"verify_ssl", false)
	b.Host.Opts.Set("ca_bundle", b.write(b.salt+"/ca.pem",
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	b.Converges("file.managed", "name", b.path("g"), "source", server.URL+"/app.bin?2", "skip_verify", true)
	b.refuses("plain HTTP", "file.managed", "name", b.path("h"), "source", server.URL+"/down", "skip_verify", true)
	b.Converges("file.managed", "name", b.path("h"), "source", server.URL+"/down", "source_hash", payloadHash)
}
