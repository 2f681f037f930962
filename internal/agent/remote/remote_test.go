package remote_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/wire"
)

// server answers on loopback, under a key of its own. Its handler gets one request at a time.
type server struct {
	address, finger, certificate string

	mu       sync.Mutex
	requests []string
}

type handler func(path string, r *http.Request) (status int, answer any)

func allIsWell(string, *http.Request) (int, any) { return http.StatusOK, struct{}{} }

func serve(t *testing.T, handle handler) *server {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := wire.EncodePublicKey(public)
	require.NoError(t, err)
	s := &server{finger: wire.Fingerprint(key), certificate: filepath.Join(t.TempDir(), "ca.pem")}
	require.NoError(t, os.WriteFile(s.certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))

	listener := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		assert.Equal(t, 2, r.ProtoMajor)
		path := strings.TrimPrefix(r.URL.Path, wire.Prefix)
		s.requests = append(s.requests, path)
		status, answer := handle(path, r)
		w.WriteHeader(status)
		if raw, ok := answer.(string); ok {
			_, _ = io.WriteString(w, raw)
		} else {
			assert.NoError(t, json.NewEncoder(w).Encode(answer))
		}
	}))
	listener.EnableHTTP2, listener.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	listener.TLS = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, MinVersion: tls.VersionTLS13,
	}
	listener.StartTLS()
	t.Cleanup(listener.Close)
	s.address = listener.Listener.Addr().String()
	return s
}

func (s *server) seen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func connect(t *testing.T, dir string, options remote.Options, servers ...*server) *remote.Client {
	options.ID, options.Identity, options.CacheDir, options.Log = "web1", identity.In(dir), dir,
		slog.New(slog.DiscardHandler)
	options.Grains, options.RetryLimit = sync.OnceValue(value.NewDict), time.Minute
	for _, each := range servers {
		options.Addresses = append(options.Addresses, each.address)
	}
	client, err := remote.New(options)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestTrust(t *testing.T) {
	first, other := serve(t, allIsWell), serve(t, allIsWell)
	stranger := serve(t, func(string, *http.Request) (int, any) { return http.StatusNotFound, "no such page" })
	dir := t.TempDir()
	hello := func(options remote.Options, to *server) error {
		return connect(t, dir, options, to).Hello(t.Context(), wire.Hello{})
	}

	require.ErrorContains(t, hello(remote.Options{}, stranger), "404")
	require.NoError(t, hello(remote.Options{}, first), "only a real server is pinned")
	require.ErrorContains(t, hello(remote.Options{}, other), identity.In(dir).PinPath())
	require.ErrorContains(t, hello(remote.Options{Finger: first.finger}, other), "server_finger")
	require.ErrorContains(t, hello(remote.Options{CAFile: first.certificate}, other), "is not trusted")
	assert.Empty(t, other.seen(), "an untrusted server gets no token")
	require.NoError(t, hello(remote.Options{Finger: other.finger}, other))
	require.NoError(t, hello(remote.Options{CAFile: first.certificate}, first))

	for _, path := range []string{identity.In(dir).KeyPath(), identity.In(dir).PinPath()} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}
}

func TestSignsByTheServersClockAndReusesTheToken(t *testing.T) {
	dir := t.TempDir()
	key, err := identity.In(dir).Key()
	require.NoError(t, err)
	now, tokens := time.Now().Add(48*time.Hour), map[string]bool{}
	s := serve(t, func(_ string, r *http.Request) (int, any) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		tokens[token] = true
		if _, err := jwt.Parse(token, func(*jwt.Token) (any, error) { return key.Public(), nil },
			jwt.WithTimeFunc(func() time.Time { return now }), jwt.WithAudience(wire.Audience),
			jwt.WithSubject("web1")); err != nil {
			return http.StatusUnauthorized, wire.Failure{Code: wire.CodeBadToken, Now: now.Unix()}
		}
		return http.StatusOK, struct{}{}
	})
	client := connect(t, dir, remote.Options{}, s)
	for range 3 {
		require.NoError(t, client.MineSet(t.Context(), wire.MineUpdate{}))
	}
	assert.Len(t, s.seen(), 4)
	assert.Len(t, tokens, 2)
}

func TestOffersItsKeyUntilAccepted(t *testing.T) {
	offers := 0
	s := serve(t, func(path string, _ *http.Request) (int, any) {
		if path == wire.PathKey {
			offers++
		}
		switch {
		case offers >= 3:
			return http.StatusOK, wire.KeyStatus{State: wire.KeyAccepted}
		case path == wire.PathKey:
			return http.StatusOK, wire.KeyStatus{State: wire.KeyPending}
		}
		return http.StatusUnauthorized, wire.Failure{Code: wire.CodeKeyNotAccepted}
	})
	client := connect(t, t.TempDir(), remote.Options{}, s)
	_, err := client.Pillar(t.Context(), wire.PillarRequest{})
	require.ErrorContains(t, err, "is pending: accept it")
	require.NoError(t, client.Hello(t.Context(), wire.Hello{}))
	assert.Equal(t, []string{"/pillar", "/key", "/hello", "/key", "/key", "/hello"}, s.seen())
}

func TestMovesOnFromAServerThatIsAway(t *testing.T) {
	away := serve(t, func(string, *http.Request) (int, any) { return http.StatusBadGateway, "<html>" })
	well := serve(t, allIsWell)
	client := connect(t, t.TempDir(), remote.Options{}, away, well)
	for range 2 {
		_, err := client.Report(t.Context(), wire.Report{})
		require.NoError(t, err)
	}
	assert.Len(t, away.seen(), 1)
	assert.Len(t, well.seen(), 2)
}

func TestFiles(t *testing.T) {
	const content = "right"
	downloads := []string{"wrong", content, content}
	outages := 1
	s := serve(t, func(path string, r *http.Request) (int, any) {
		var request wire.FileRequest
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		switch {
		case outages > 0:
			outages--
			return http.StatusServiceUnavailable, wire.Failure{Code: wire.CodeUnavailable}
		case request.Path == "missing":
			return http.StatusOK, wire.FoundFile{}
		case request.Path == "odd":
			return http.StatusOK, wire.FoundFile{File: &tree.File{Hash: "../../elsewhere"}}
		case path == wire.PathFind:
			return http.StatusOK, wire.FoundFile{
				File: &tree.File{Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), Size: 5},
			}
		}
		next := downloads[0]
		downloads = downloads[1:]
		return http.StatusOK, next
	})
	client := connect(t, t.TempDir(), remote.Options{}, s)
	find := func(job tree.Source) string {
		file, err := job.Find(t.Context(), "base", "web/app.tar.gz")
		require.NoError(t, err)
		found, err := os.ReadFile(file.Path)
		require.NoError(t, err)
		require.Equal(t, content, string(found))
		return file.Path
	}
	job := client.Files()
	path := find(job)
	assert.Equal(t, "app.tar.gz", filepath.Base(path))
	assert.Len(t, s.seen(), 5, "an outage, then a download that does not match its hash, then one that does")
	find(job)
	assert.Empty(t, s.seen())
	find(client.Files())
	assert.Equal(t, []string{wire.PathFind}, s.seen())
	require.NoError(t, os.WriteFile(path, []byte("other"), 0o600))
	find(client.Files())

	s.seen()
	described, err := client.Files().(tree.Remote).Describe(t.Context(), "dev", "web/app.tar.gz")
	require.NoError(t, err)
	assert.EqualValues(t, len(content), described.Size)
	assert.Equal(t, []string{wire.PathFind}, s.seen(), "nothing is downloaded")

	_, err = job.Find(t.Context(), "base", "missing")
	require.ErrorIs(t, err, tree.ErrNotFound)
	_, err = job.Find(t.Context(), "base", "odd")
	require.ErrorContains(t, err, "as its hash")

	client.PruneCache()
	require.FileExists(t, path)
	require.NoError(t, os.Chtimes(filepath.Dir(path), time.Time{}, time.Now().AddDate(0, -1, 0)))
	client.PruneCache()
	require.NoFileExists(t, path)
}
