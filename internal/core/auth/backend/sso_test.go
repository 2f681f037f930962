package backend_test

import (
	"maps"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth/backend"
	"github.com/brine-sh/brine/internal/testkit/testsso"
)

func TestSSO(t *testing.T) {
	type claims = testsso.Claims
	provider := testsso.New(t)
	sso := &backend.SSO{Callback: "https://brine.test/back", SSOSettings: settings[backend.SSOSettings](t,
		"^issuer", provider.URL, "^client_id", testsso.ClientID, "^client_secret", testsso.Secret)}
	require.NoError(t, sso.Validate())
	proofs := backend.Proofs{State: "state", Nonce: "nonce", Verifier: "verifier"}
	codeFor := func(changes, info claims) string {
		ada := claims{"email": "ada@example.com", "email_verified": true, "groups": []string{"ops"}}
		maps.Copy(ada, changes)
		provider.Become(ada, info)
		address, err := sso.BrowserURL(t.Context(), proofs)
		require.NoError(t, err)
		page, err := http.Get(address)
		require.NoError(t, err)
		defer page.Body.Close()
		back, err := page.Location()
		require.NoError(t, err)
		return back.Query().Get("code")
	}

	for _, code := range []string{
		codeFor(nil, nil),
		codeFor(claims{"groups": nil, "email_verified": nil}, claims{"groups": "ops", "email_verified": "true"}),
	} {
		person, err := sso.CheckCode(t.Context(), proofs, code)
		require.NoError(t, err)
		assert.Equal(t, backend.Person{User: "ada@example.com", Subject: "42", Groups: []string{"ops"}}, person)
		_, err = sso.CheckCode(t.Context(), proofs, code)
		assert.ErrorIs(t, err, backend.ErrRefused, "a code works once")
	}
	for _, wrong := range []claims{
		{"iss": provider.URL + "/other"}, {"aud": "other"}, {"exp": 1}, {"nonce": "other"}, {"nonce": nil}, {"email": nil},
		{"email_verified": false}, {"email_verified": nil}, {"groups": nil, "sub": "43"},
	} {
		_, err := sso.CheckCode(t.Context(), proofs, codeFor(wrong, nil))
		assert.ErrorIs(t, err, backend.ErrRefused, "%v", wrong)
	}
	_, err := sso.CheckCode(t.Context(), backend.Proofs{Nonce: "nonce", Verifier: "other"}, codeFor(nil, nil))
	assert.ErrorIs(t, err, backend.ErrRefused, "the code of another login")

	device, err := sso.StartDevice(t.Context(), proofs)
	require.NoError(t, err)
	_, err = sso.CheckDevice(t.Context(), proofs, device.DeviceCode)
	assert.ErrorIs(t, err, backend.ErrPending)

	sso.Secret = "wrong"
	_, err = sso.CheckCode(t.Context(), proofs, codeFor(nil, nil))
	assert.ErrorContains(t, err, "invalid_client")
	assert.NotErrorIs(t, err, backend.ErrRefused, "the fault is not the user's")
}
