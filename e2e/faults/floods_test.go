package faults_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/host/identity"
)

func TestFloodsAndSlowReadersHoldNobodyUp(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{Server: Map{"max_pending_keys": 50}, Agents: map[string]Map{"web1": nil}})
	t.Run("a client that stops reading events", func(t *testing.T) { stopReading(t, fleet.For(t)) })
	t.Run("new keys", func(t *testing.T) {
		f, dir := fleet.For(t), t.TempDir()
		answers := flood(t, f, func(n int) string {
			id := fmt.Sprint("new", n)
			client, err := remote.New(remote.Options{ID: id, Addresses: []string{fmt.Sprint("127.0.0.1:", f.AgentPort)},
				Identity: identity.In(dir + "/" + id), Log: slog.New(slog.DiscardHandler)})
			if err == nil {
				defer client.Close()
				_, err = client.StateSettings(t.Context(), false)
			}
			if strings.Contains(fmt.Sprint(err), "is pending: accept it") {
				return "pending"
			}
			return fmt.Sprint(err)
		})
		assert.Equal(t, map[string]int{
			"pending": 50, "50 keys are pending, which is the limit max_pending_keys": floodSize - 50,
		}, answers)
		assert.Len(t, harness.Dig(f.Wheel("key.list_all", nil), "minions_pre"), 50)
	})
	t.Run("wrong passwords", func(t *testing.T) {
		f := fleet.For(t)
		answers := flood(t, f, func(int) string {
			reply, _ := f.Try(http.MethodPost, "/login", Map{
				"username": harness.AdminUser, "password": "mistyped", "eauth": "file",
			})
			return fmt.Sprint(reply.Status)
		})
		assert.Equal(t, floodSize, answers["401"]+answers["429"], answers)
		assert.Greater(t, answers["429"], floodSize/2, answers)
	})
}

const floodSize = 300

// flood counts the answers to many requests, during which an accepted agent must go on answering.
func flood(t *testing.T, f *harness.Fleet, request func(n int) string) map[string]int {
	const senders = 30
	var mutex sync.Mutex
	var sending sync.WaitGroup
	answers := map[string]int{}
	for first := range senders {
		sending.Go(func() {
			for n := first; n < floodSize; n += senders {
				answer := request(n)
				mutex.Lock()
				answers[answer]++
				mutex.Unlock()
			}
		})
	}
	assert.Equal(t, Map{"web1": true}, f.Local("web1", "test.ping"))
	sending.Wait()
	assert.Equal(t, Map{"web1": true}, f.Local("web1", "test.ping"))
	return answers
}

// stopReading sends far more than the sockets' buffers hold. The reader then gets all of it, if need be by resuming.
func stopReading(t *testing.T, f *harness.Fleet) {
	const count = 100
	stream := openEvents(t, f, "")
	for n := range count {
		f.Hook("large", Map{"n": n, "noise": noise(200_000)})
	}
	assert.Equal(t, Map{"web1": true}, f.Local("web1", "test.ping"))
	var id, lastID string
	for next := 0; next < count; {
		line, err := stream.ReadString('\n')
		if err != nil {
			stream = openEvents(t, f, lastID)
			continue
		}
		switch field, text, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
		case "id":
			id = text
		case "data":
			var event any
			require.NoError(t, json.Unmarshal([]byte(text), &event))
			if harness.Dig(event, "tag") == "salt/netapi/hook/large" {
				require.EqualValues(t, next, harness.Dig(event, "data", "post", "n"))
				next++
			}
		case "":
			lastID = id
		}
	}
}

func openEvents(t *testing.T, f *harness.Fleet, after string) *bufio.Reader {
	request, err := http.NewRequest(http.MethodGet, f.URL+"/events", nil)
	require.NoError(t, err)
	request.Header.Set("X-Auth-Token", f.Token)
	if after != "" {
		request.Header.Set("Last-Event-ID", after)
	}
	answer, err := (&http.Client{Timeout: 2 * harness.Patience}).Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { _ = answer.Body.Close() })
	require.Equal(t, http.StatusOK, answer.StatusCode)
	return bufio.NewReader(answer.Body)
}
