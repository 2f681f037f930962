package vault

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

const hangUp = 0

// flaky stands in for a proxy before a Vault with a KV store of version 1, whose first answers for a secret fail.
func flaky(t *testing.T, status, failures int, client ...any) (*Client, *atomic.Int64) {
	var asked atomic.Int64
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("X-Vault-Request") != "true" || r.Header.Get("X-Vault-Namespace") != "team":
			http.Error(w, `{"errors": ["a header is missing"]}`, http.StatusBadRequest)
		case !strings.HasPrefix(r.URL.Path, "/v1/kv/") || asked.Add(1) > int64(failures):
			_, _ = w.Write([]byte(`{"data": {"word": "open"}}`))
		case status == hangUp:
			w.Header().Set("Content-Length", "100")
		case status == http.StatusBadGateway:
			http.Error(w, "<h1>Bad Gateway</h1>", status)
		default:
			w.Header().Set("Retry-After", "3600")
			http.Error(w, `{"errors": ["not now"]}`, status)
		}
	}))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	c, err := newClient(value.DictOf(
		"server", value.DictOf("url", server.URL, "namespace", "team", "verify", string(authority)),
		"auth", value.DictOf("token", "t"),
		"client", value.DictOf(append(client, "backoff_max", 0.001, "retry_after_max", 0.001)...)))
	require.NoError(t, err)
	return c, &asked
}

func TestWhatIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		action           string
		status, failures int
		client           []any
		asked            int64
		succeeds         bool
	}{
		{wire.VaultRead, 412, 5, nil, 6, true},
		{wire.VaultRead, 503, 6, nil, 6, false},
		{wire.VaultRead, 502, 1, nil, 2, true},
		{wire.VaultRead, hangUp, 1, nil, 2, true},
		{wire.VaultRead, 400, 1, nil, 1, false},
		{wire.VaultRead, 503, 1, []any{"max_retries", 0}, 1, false},
		{wire.VaultRead, 503, 1, []any{"retry_status", []int{412}}, 1, false},
		{wire.VaultWrite, 503, 1, nil, 1, false},
		{wire.VaultWrite, hangUp, 1, nil, 1, false},
		{wire.VaultWrite, 429, 1, nil, 2, true},
		{wire.VaultWrite, 412, 1, nil, 2, true},
		{wire.VaultWrite, 503, 1, []any{"retry_post", true}, 2, true},
	} {
		client, asked := flaky(t, c.status, c.failures, c.client...)
		_, err := client.Vault(t.Context(), wire.VaultRequest{Action: c.action, Path: "kv/a"})
		assert.Equal(t, c.succeeds, err == nil, "%+v: %v", c, err)
		assert.Equal(t, c.asked, asked.Load(), "%+v", c)
	}
}

func TestTheShapeOfTheSettingChoosesTheDefaultPolicies(t *testing.T) {
	const address = "https://vault.example.com"
	read := func(keys ...any) settings {
		s, _, err := readSettings(value.DictOf(append(keys, "auth", value.DictOf("token", "t"))...))
		require.NoError(t, err)
		return s
	}
	flat := read("url", address, "role_name", "agents")
	assert.Equal(t, []string{"saltstack/minions", "saltstack/minion/{minion}"}, flat.issue.policies)
	assert.Equal(t, "agents", flat.issue.Token.GetString("role_name"))
	assert.Equal(t, 100*time.Millisecond, flat.retries.Factor)

	server := value.DictOf("url", address)
	assert.Equal(t, []string{"saltstack/minions", "saltstack/{minion}"}, read("server", server).issue.policies)
	assert.Equal(t, []string{"a"}, read("server", server, "policies", []string{"a"}).issue.policies)
	assert.Equal(t, []string{"a"}, read("url", address, "policies", value.DictOf("assign", []string{"a"})).issue.policies)
}
