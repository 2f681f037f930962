package backend_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth/backend"
	"github.com/brine-sh/brine/internal/data/value"
)

func TestOIDC(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	otherKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	issuer := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: "RS256"}}}
	server := httptest.NewServer(issuer)
	defer server.Close()
	issuer.SetIssuer(server.URL)

	login := settings[backend.OIDCLogin](t, "issuer", server.URL, "audience", "brine", "claims",
		value.DictOf("project_id", 42, "ref", value.NewList("main", "release/*"), "ref_protected", true))
	require.NoError(t, login.Validate())
	var verifier backend.OIDC
	check := func(signer *rsa.PrivateKey, changes map[string]any) (string, error) {
		claims := map[string]any{
			"iss": server.URL, "aud": "brine", "sub": "project_path:ops/site", "exp": time.Now().Add(time.Hour).Unix(),
			"project_id": "42", "ref": "release/7", "ref_protected": "true",
		}
		maps.Copy(claims, changes)
		encoded, err := json.Marshal(claims)
		require.NoError(t, err)
		return verifier.Check(t.Context(), login, oidctest.SignIDToken(signer, "k", "RS256", string(encoded)))
	}

	subject, err := check(key, nil)
	require.NoError(t, err)
	assert.Equal(t, "project_path:ops/site", subject)
	for claim, wrong := range map[string]any{
		"iss": server.URL + "/other", "aud": "other", "exp": 1, "project_id": "420", "ref": "main2", "ref_protected": nil,
	} {
		_, err = check(key, map[string]any{claim: wrong})
		require.ErrorIs(t, err, backend.ErrRefused, claim)
	}
	_, err = check(otherKey, nil)
	require.ErrorIs(t, err, backend.ErrRefused)
	_, err = verifier.Check(t.Context(), login, "not a token")
	require.ErrorIs(t, err, backend.ErrRefused)

	server.Close()
	_, err = check(otherKey, nil)
	require.ErrorContains(t, err, "for its keys")
	assert.NotErrorIs(t, err, backend.ErrRefused)
}

func TestOIDCLoginMustPinAnID(t *testing.T) {
	for _, claims := range []*value.Dict{value.DictOf("repository", "ops/site"), value.DictOf("repository_id", "*")} {
		login := settings[backend.OIDCLogin](t, "issuer", "https://ci.test", "audience", "brine", "claims", claims)
		require.ErrorContains(t, login.Validate(), "repository_id")
	}
	login := settings[backend.OIDCLogin](t, "issuer", "http://ci.test", "audience", "brine", "claims",
		value.DictOf("project_id", 1))
	assert.ErrorContains(t, login.Validate(), "https")
}
