package api_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// testResume hangs up again and again while four senders post, and must still get each event once.
func testResume(t *testing.T, admin client) {
	const senders, each, only = 4, 40, "&tag=salt/netapi/hook/count"
	events := admin.subscribe(only)
	cursor := events.header.Get("X-Last-Event-ID")
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for n := range each {
				_, err := admin.fleet.Try(http.MethodPost, "/hook/count", object{"n": sender*each + n},
					"X-Auth-Token", admin.token)
				assert.NoError(t, err)
			}
		})
	}
	defer sending.Wait()
	seen := map[any]bool{}
	for i := range senders * each {
		if i%17 == 0 {
			events.close()
			events = admin.subscribe(only, "Last-Event-ID", cursor)
		}
		event := events.next()
		cursor, seen[dig(event.data, "data", "post", "n")] = event.cursor, true
	}
	assert.Len(t, seen, senders*each)
	admin.expect(http.StatusBadRequest, http.MethodGet, "/events", nil, "Last-Event-ID", "999999999")
}

func testReactions(t *testing.T, admin client) {
	id := dig(admin.expect(http.StatusOK, http.MethodPost, "/hook/ping", object{"a": 1}), "event").(string)
	admin.fleet.AwaitReactions(id)
	event := admin.get("/events/" + id)
	assert.Subset(t, event, object{"tag": "salt/netapi/hook/ping", "origin": "hook"})
	assert.Equal(t, "dispatched", dig(event, "reactions", 0, "status"))
	assert.Len(t, dig(event, "reactions", 0, "jids"), 1)
	assert.NotContains(t, admin.do(http.MethodGet, "/events/"+id, nil).Text, admin.token)
}

func testSlowReader(t *testing.T, admin client) {
	requests := func() any { return dig(admin.get("/stats"), "CherryPy Applications", "Current Requests") }
	harness.Until(t, "no other request is open", func() bool { return requests() == 1.0 })
	stalled := admin.subscribe("")
	harness.Until(t, "the reader is dropped", func() bool {
		admin.fleet.Hook("bulk", object{"text": strings.Repeat("x", 1<<20)})
		return requests() == 1.0
	})
	_, err := io.Copy(io.Discard, stalled.lines)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func testSocket(t *testing.T, admin client) {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	awaitMessage := func(conn *websocket.Conn, parts ...string) {
		for {
			_, message, err := conn.Read(ctx)
			require.NoError(t, err)
			if strings.HasPrefix(string(message), parts[0]) && strings.Contains(string(message), parts[1]) {
				return
			}
		}
	}
	connect := func(path string) *websocket.Conn {
		conn, _, err := websocket.Dial(ctx, admin.fleet.URL+path, nil)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.CloseNow() })
		conn.SetReadLimit(-1)
		require.NoError(t, conn.Write(ctx, websocket.MessageText, []byte("websocket client ready")))
		awaitMessage(conn, "server received message", "")
		return conn
	}
	plain, formatted := connect("/ws/"+admin.token), connect("/ws?format_events&token="+admin.token)
	admin.low(local("web1", "grains.items"))
	awaitMessage(plain, `data: {"tag": "salt/job/`, "/ret/web1")
	awaitMessage(formatted, `{"jobs": `, `"state": "complete"`)
	awaitMessage(formatted, `{"minions": [{"grains": `, `"id": "web1"`)

	foreign := &websocket.DialOptions{
		HTTPHeader: http.Header{"Origin": {"https://other.test"}, "Cookie": {"session_id=" + admin.token}},
	}
	_, response, err := websocket.Dial(ctx, admin.fleet.URL+"/ws", foreign)
	require.Error(t, err)
	assert.Equal(t, http.StatusForbidden, response.StatusCode)
}
