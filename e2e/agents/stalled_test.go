package agents_test

import (
	"crypto/ed25519"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/wire"
)

func TestRequestsThatStallHoldUpNoOtherAgentsPillar(t *testing.T) {
	t.Parallel()
	const placesOnTheServer = 500
	f := harness.Start(t, harness.Spec{Server: object{"auto_accept": true}, Files: map[string]string{
		"pillar/top.sls": "base: {'*': [word]}\n", "pillar/word.sls": "word: here\n",
	}})
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	key, err := wire.EncodePublicKey(public)
	require.NoError(t, err)
	claims := jwt.MapClaims{"sub": "stalled", "aud": wire.Audience, "exp": time.Now().Add(9 * time.Minute).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(private)
	require.NoError(t, err)

	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	// The server says "continue" when it begins to read a body.
	var beingRead atomic.Int64
	traced := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { beingRead.Add(1) }})
	post := func(path string, body io.Reader) {
		request, _ := http.NewRequestWithContext(traced, http.MethodPost,
			fmt.Sprint("https://127.0.0.1:", f.AgentPort, wire.Prefix, path), body)
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Expect": {"100-continue"}}
		if response, err := transport.RoundTrip(request); err == nil {
			_ = response.Body.Close()
		}
	}
	post(wire.PathKey, strings.NewReader(fmt.Sprintf(`{"id": "stalled", "public_key": %q}`, key)))
	beingRead.Store(0)
	for range placesOnTheServer {
		body, rest := io.Pipe()
		t.Cleanup(func() { _ = rest.Close() })
		go post(wire.PathPillar, body)
	}
	harness.Until(t, "the server waits for every body", func() bool { return beingRead.Load() == placesOnTheServer })

	f.StartAgent("web1")
	f.AwaitOnline("web1")
	assert.Equal(t, "here", f.Local("web1", "pillar.get", "word")["web1"])
}
