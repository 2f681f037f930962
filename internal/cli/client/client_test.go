package client

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/internal/wire/trust"
)

func clientOf(t *testing.T, remote Remote) *Client {
	client, err := OverURL(remote)
	require.NoError(t, err)
	return client
}

func TestAServerIsTrustedOnlyByCAOrFingerprint(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "{}")
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	finger := trust.Fingerprint(server.Certificate())
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))

	assert.ErrorContains(t, clientOf(t, Remote{URL: server.URL}).Logout(t.Context()), "--server-finger "+finger)
	assert.ErrorContains(t, clientOf(t, Remote{URL: server.URL, Finger: "00:11"}).Logout(t.Context()), "not 00:11")
	assert.NoError(t, clientOf(t, Remote{URL: server.URL, Finger: finger}).Logout(t.Context()))
	assert.NoError(t, clientOf(t, Remote{URL: server.URL, CA: ca}).Logout(t.Context()))
}

func TestATokenFollowsNoRedirect(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	defer server.Close()
	assert.EqualError(t, clientOf(t, Remote{URL: server.URL, Token: "secret"}).Logout(t.Context()),
		"the server answered 307 Temporary Redirect")
}

// run plays the replies in turn, and returns what the handler saw and how many jobs were started.
func run(t *testing.T, replies ...string) (seen []string, posts int64, err error) {
	var requests, started atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			started.Add(1)
		}
		fmt.Fprint(w, replies[requests.Add(1)-1])
	}))
	defer server.Close()
	err = clientOf(t, Remote{URL: server.URL}).Run(t.Context(), stream.Request{}, func(update stream.Update) error {
		switch {
		case update.Job != nil:
			seen = append(seen, update.Job.JID)
		case update.Result != nil:
			seen = append(seen, update.Result.Agent)
		case update.End != nil:
			seen = append(seen, update.End.Status)
		}
		return nil
	})
	return seen, started.Load(), err
}

func TestAReplyThatBreaksOffIsTakenUpWithoutRepeats(t *testing.T) {
	const start = `{"job": {"jid": "1"}} {"result": {"agent": "a"}} `
	seen, posts, err := run(t, start+`{"res`, `{"failure": {"status": 503}}`,
		start+`{"result": {"agent": "b"}} {"end": {"status": "failed"}}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"1", "a", "b", "failed"}, seen)
	assert.EqualValues(t, 1, posts)

	_, _, err = run(t, start, `{"failure": {"status": 401, "return": "expired"}}`)
	assert.EqualError(t, err, "expired")

	_, posts, err = run(t, "")
	assert.ErrorContains(t, err, "the job may have started")
	assert.EqualValues(t, 1, posts)
}
