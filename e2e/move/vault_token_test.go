package move

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

const (
	serverToken = "the-servers-token"
	// A token can give its children only policies that it has itself.
	serverTokenRequest = `{"id": "` + serverToken +
		`", "policies": ["brine", "saltstack/minions", "saltstack/minion/web", "saltstack/minion/db"]}`
)

func fillVault(post func(path, body string)) {
	post("secret/data/hosts/web", `{"data": {"password": "of-web"}}`)
	post("secret/data/hosts/db", `{"data": {"password": "of-db"}}`)
	post(policy("saltstack/minion/web", "secret/data/hosts/web", "read"))
	post(policy("saltstack/minion/db", "secret/data/hosts/db", "read"))
	post(policy("brine", "auth/token/create", "update"))
}

func startWithToken(t *testing.T, address string) *harness.Fleet {
	t.Helper()
	return harness.Start(t, harness.Spec{Agents: map[string]Map{"web": nil},
		Env: []string{"VAULT_TOKEN=" + serverToken}, Server: Map{
			"vault": Map{"url": address, "auth": Map{"method": "token", "token": "sdb://osenv/VAULT_TOKEN"}},
			"osenv": Map{"driver": "env"}, "ext_pillar": []Map{{"vault": "path=secret/hosts/{minion}"}},
		}})
}

func TestVaultWithAToken(t *testing.T) {
	t.Parallel()
	_, address, post := startVault(t)
	fillVault(post)
	post("auth/token/create", serverTokenRequest)
	fleet := startWithToken(t, address)

	assert.Equal(t, Map{"password": "of-web"}, fleet.Local("web", "pillar.items")["web"])
	assert.Equal(t, "of-web", fleet.Local("web", "vault.read_secret", "secret/hosts/web", "password")["web"])
	assert.Contains(t, fleet.Local("web", "vault.read_secret", "secret/hosts/db")["web"], "permission denied",
		"only the server's token may")

	post("auth/token/revoke", `{"token": "`+serverToken+`"}`)
	refused := fleet.CLI("salt", "web", "vault.read_secret", "secret/hosts/web")
	assert.NotZero(t, refused.Code)
	assert.Contains(t, refused.Stdout, "Vault at "+address+" answered 403")
	assert.NotZero(t, fleet.CLI("salt", "web", "pillar.items").Code)
	assert.NotContains(t, refused.Stdout+refused.Stderr+fleet.Server.Stderr(), serverToken)
}

func TestAShortLivedVaultTokenIsRenewedWhileIdle(t *testing.T) {
	t.Parallel()
	_, address, post := startVault(t)
	fillVault(post)
	// The short period counts from the first renewal, so a server that is slow to start still finds the token alive.
	post("auth/token/roles/server", `{"token_period": "1h"}`)
	post("auth/token/create/server", serverTokenRequest)
	post("auth/token/roles/server", `{"token_period": "12s"}`)

	target, err := url.Parse(address)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	var renewals atomic.Int64
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/auth/token/renew-self" && renewals.Add(1) == 2 {
			http.Error(w, `{"errors": ["Vault is sealed"]}`, http.StatusServiceUnavailable)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	fleet := startWithToken(t, front.URL)

	// They come each half period, and the third repeats the one that failed: by the fourth, the first has run out.
	harness.Until(t, "the token outlives its period", func() bool { return renewals.Load() >= 4 })
	assert.Equal(t, Map{"password": "of-web"}, fleet.Local("web", "pillar.items")["web"])
}
