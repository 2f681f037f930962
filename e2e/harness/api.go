package harness

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Reply is the API's answer.
type Reply struct {
	Status int
	Header http.Header
	Text   string
	// JSON is nil unless Text is JSON.
	JSON any
}

// Dig follows keys and indexes into decoded JSON, and returns nil where the path leads nowhere.
func Dig(data any, path ...any) any {
	for _, step := range path {
		object, _ := data.(Map)
		list, _ := data.([]any)
		if index, isIndex := step.(int); !isIndex {
			data = object[step.(string)]
		} else if index < len(list) {
			data = list[index]
		} else {
			return nil
		}
	}
	return data
}

// Try sends one request with no token. A body that is not a string goes as JSON. headers are names and values in turn.
func (f *Fleet) Try(method, path string, body any, headers ...string) (Reply, error) {
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return Reply{}, err
		}
		text = string(encoded)
	}
	request, err := http.NewRequest(method, f.URL+path, strings.NewReader(text))
	if err != nil {
		return Reply{}, err
	}
	// A kept connection would be dead after a restart.
	request.Close = true
	// A server that refuses a body unread closes the connection, which would race with sending it.
	if len(text) > 64<<10 {
		request.Header.Set("Expect", "100-continue")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := (&http.Client{Timeout: 2 * Patience}).Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer answer.Body.Close()
	received, err := io.ReadAll(answer.Body)
	reply := Reply{Status: answer.StatusCode, Header: answer.Header, Text: string(received)}
	_ = json.Unmarshal(received, &reply.JSON) // Not every answer is JSON.
	return reply, err
}

// HTTP is Try as the admin. It fails the test if there is no answer.
func (f *Fleet) HTTP(method, path string, body any, headers ...string) Reply {
	f.t.Helper()
	reply, err := f.Try(method, path, body, append([]string{"X-Auth-Token", f.Token}, headers...)...)
	require.NoError(f.t, err)
	return reply
}

func (f *Fleet) succeed(method, path string, body any) any {
	f.t.Helper()
	reply := f.HTTP(method, path, body)
	require.Equal(f.t, http.StatusOK, reply.Status, "%s %s %v: %s", method, path, body, reply.Text)
	return reply.JSON
}

// AwaitLogin waits until the server takes the admin's login, and sets Token.
func (f *Fleet) AwaitLogin() {
	f.t.Helper()
	Until(f.t, "a login succeeds", func() bool {
		require.False(f.t, f.Server.Ended(), "the server ended")
		reply, _ := f.Try(http.MethodPost, "/login", Map{"username": AdminUser, "password": AdminPassword, "eauth": "file"})
		f.Token, _ = Dig(reply.JSON, "return", 0, "token").(string)
		return f.Token != ""
	})
}

// Low runs one lowstate chunk, and returns its result.
func (f *Fleet) Low(chunk Map) any {
	f.t.Helper()
	return Dig(f.succeed(http.MethodPost, "/", []Map{chunk}), "return", 0)
}

// Local runs a function on the agents that a glob matches, and returns their results by id.
func (f *Fleet) Local(target, function string, args ...any) Map {
	f.t.Helper()
	results, _ := f.Low(Map{"client": "local", "tgt": target, "fun": function, "arg": append([]any{}, args...)}).(Map)
	return results
}

// Runner runs a runner, and returns its result.
func (f *Fleet) Runner(function string, keywords Map) any {
	f.t.Helper()
	chunk := Map{"client": "runner", "fun": function}
	maps.Copy(chunk, keywords)
	return f.Low(chunk)
}

// Wheel runs a wheel function, and returns its result.
func (f *Fleet) Wheel(function string, keywords Map) any {
	f.t.Helper()
	chunk := Map{"client": "wheel", "fun": function}
	maps.Copy(chunk, keywords)
	return Dig(f.Low(chunk), "data", "return")
}

// Hook posts to a path under /hook/, and returns the id of the event.
func (f *Fleet) Hook(path string, body any) string {
	f.t.Helper()
	id, _ := Dig(f.succeed(http.MethodPost, "/hook/"+path, body), "event").(string)
	require.NotEmpty(f.t, id)
	return id
}

// AwaitReactions waits until none of an event's reactions is pending, and returns them.
func (f *Fleet) AwaitReactions(event string) (reactions []any) {
	f.t.Helper()
	Until(f.t, "event "+event+" has reacted", func() bool {
		reactions, _ = Dig(f.succeed(http.MethodGet, "/events/"+event, nil), "reactions").([]any)
		return !slices.ContainsFunc(reactions, func(reaction any) bool { return Dig(reaction, "status") == "pending" })
	})
	return reactions
}

// Job returns a job's details: info[0] of GET /jobs/JID.
func (f *Fleet) Job(jid string) Map {
	f.t.Helper()
	info, _ := Dig(f.succeed(http.MethodGet, "/jobs/"+jid, nil), "info", 0).(Map)
	return info
}

// AwaitJob waits until a job is no longer running, and returns its details.
func (f *Fleet) AwaitJob(jid string) (info Map) {
	f.t.Helper()
	Until(f.t, "job "+jid+" ends", func() bool {
		info = f.Job(jid)
		return info["Status"] != "running"
	})
	return info
}
