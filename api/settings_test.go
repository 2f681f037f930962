package api

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log/slog"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// newAPI has no database, so it serves only what needs none.
func newAPI(t *testing.T, listener *value.Dict) (*API, error) {
	t.Helper()
	cfg, err := config.FromDict(config.Server, t.TempDir(), value.DictOf(section, listener))
	require.NoError(t, err)
	if _, err := auth.Check(cfg); err != nil {
		return nil, err
	}
	access, err := decl.Pick[auth.HTTPSettings](listener)
	require.NoError(t, err)
	return New(Options{
		Config: cfg, Auth: &auth.Service{HTTP: access},
		Hooks:     http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) }),
		Dashboard: http.NotFoundHandler(), Log: slog.New(slog.DiscardHandler),
	})
}

func TestWrongSettingsAreNamed(t *testing.T) {
	for key, wrong := range map[string]any{
		"port": 70000, "ssl_crt": "alone.crt", "cors_origin": "*", "authorized_ips": "intranet", "max_request_body_size": 0,
		"static_path": "/files/{name", "webhook_url": "/", "app_path": "/jobs",
	} {
		_, err := newAPI(t, value.DictOf(key, wrong))
		assert.ErrorContains(t, err, "master: rest_cherrypy: ", key)
		assert.ErrorContains(t, err, "'"+key+"'")
	}
}

func TestPathsCanBeMoved(t *testing.T) {
	a, err := newAPI(t, value.DictOf("root_prefix", "/salt/", "webhook_url", "in/ci", "enable_sessions", false))
	require.NoError(t, err)
	answer := func(method, path string) *httptest.ResponseRecorder {
		recorder := httptest.NewRecorder()
		a.Public().ServeHTTP(recorder, httptest.NewRequest(method, path, nil))
		return recorder
	}
	assert.Contains(t, answer(http.MethodGet, "/salt").Body.String(), "Welcome")
	assert.Equal(t, "/hook/a/b", answer(http.MethodPost, "/salt//in/ci/a/b").Body.String())
	for _, path := range []string{"/", "/salt/hook", "/salt/login", "/saltrun"} {
		assert.Equal(t, http.StatusNotFound, answer(http.MethodPost, path).Code, path)
	}
}

func TestForwardedAddressIsIgnoredUnlessTheProxyIsTrusted(t *testing.T) {
	a, err := newAPI(t, value.DictOf("authorized_ips", "192.0.2.7"))
	require.NoError(t, err)
	request, recorder := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
	request.Header.Set("X-Forwarded-For", "192.0.2.7")
	a.Public().ServeHTTP(recorder, request)
	assert.Equal(t, http.StatusForbidden, recorder.Code)
}

func TestCertificateIsReadAgainWhenItChanges(t *testing.T) {
	crt, key := filepath.Join(t.TempDir(), "crt"), filepath.Join(t.TempDir(), "key")
	issue := func(serial int64) (writeKey func()) {
		public, private, err := ed25519.GenerateKey(nil)
		require.NoError(t, err)
		template := &x509.Certificate{SerialNumber: big.NewInt(serial)}
		certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		require.NoError(t, err)
		secret, err := x509.MarshalPKCS8PrivateKey(private)
		require.NoError(t, err)
		write := func(name, kind string, content []byte) {
			require.NoError(t, os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
			require.NoError(t, os.Chtimes(name, time.Time{}, time.Unix(serial, 0)))
		}
		write(crt, "CERTIFICATE", certificate)
		return func() { write(key, "PRIVATE KEY", secret) }
	}
	a, err := newAPI(t, value.DictOf("ssl_crt", crt, "ssl_key", key))
	require.NoError(t, err)
	_, err = a.TLSConfig(nil)
	require.ErrorContains(t, err, "ssl_crt")

	issue(1)()
	secure, err := a.TLSConfig(nil)
	require.NoError(t, err)
	served := func() int64 {
		certificate, err := secure.GetCertificate(nil)
		require.NoError(t, err)
		return certificate.Leaf.SerialNumber.Int64()
	}
	assert.EqualValues(t, 1, served())
	writeKey := issue(2)
	assert.EqualValues(t, 1, served(), "half of a renewal changes nothing")
	writeKey()
	assert.EqualValues(t, 2, served())
}
