package api_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startIssuer(t *testing.T) (url string, sign func(ref string) string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	issuer := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: "RS256"}}}
	server := httptest.NewServer(issuer)
	t.Cleanup(server.Close)
	issuer.SetIssuer(server.URL)
	return server.URL, func(ref string) string {
		claims, err := json.Marshal(object{
			"iss": server.URL, "aud": "brine", "exp": time.Now().Add(time.Hour).Unix(), "sub": "repo:ops/site",
			"repository_id": "42", "ref": ref,
		})
		require.NoError(t, err)
		return oidctest.SignIDToken(key, "k", "RS256", string(claims))
	}
}

func testOIDC(t *testing.T, admin client, sign func(ref string) string) {
	main := sign("refs/heads/main")
	session := dig(admin.expect(http.StatusOK, http.MethodPost, "/login", "eauth=oidc&token="+main, "Content-Type",
		asForm), "return", 0)
	assert.Equal(t, "oidc:site", dig(session, "user"))
	assert.Equal(t, "repo:ops/site", dig(admin.get("/audit?user=site"), "return", 0, "detail"))
	job := admin.withToken(dig(session, "token").(string))
	assert.Equal(t, object{"web1": true}, job.low(local("web1", "test.ping")))
	job.refused(local("db1", "test.ping"))
	admin.withToken("").expect(http.StatusOK, http.MethodPost, "/run",
		with(local("web1", "test.ping"), "eauth", "oidc", "token", main))

	admin.expect(http.StatusUnauthorized, http.MethodPost, "/login",
		object{"eauth": "oidc", "token": sign("refs/pull/7/merge")})
	assert.Contains(t, dig(admin.get("/audit"), "return", 0, "detail"), `site: the claim ref is "refs/pull/7/merge"`)
}
