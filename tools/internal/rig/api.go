package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
)

// loginTimeout is how long a server has to start.
const loginTimeout = 2 * time.Minute

// Post sends JSON to the API. It decodes the first item of the reply's "return" into result, unless that is nil.
func (s *Site) Post(ctx context.Context, path string, body, result any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json"}, "X-Auth-Token": {s.token},
	}
	response, err := s.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("POST %s: %s: %.300s", path, response.Status, text)
	} else if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(text, &struct{ Return []any }{[]any{result}})
}

// Call runs one lowstate chunk.
func (s *Site) Call(ctx context.Context, chunk map[string]any, result any) error {
	return s.Post(ctx, "/", []any{chunk}, result)
}

// AwaitLogin waits until the server takes a login. Later requests carry its token.
func (s *Site) AwaitLogin(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	login := map[string]any{"username": "bench", "password": s.password, "eauth": "file"}
	return Until(ctx, 100*time.Millisecond, "the server takes a login", func() bool {
		var session struct{ Token string }
		err := s.Post(ctx, "/login", login, &session)
		s.token = session.Token
		return err == nil
	})
}

// AcceptKeys accepts every key that has been offered.
func (s *Site) AcceptKeys(ctx context.Context) error {
	return s.Call(ctx, map[string]any{"client": "wheel", "fun": "key.accept", "match": "*"}, nil)
}

// Ping fails unless just that many agents answer.
func (s *Site) Ping(ctx context.Context, target, targetType string, expected int) error {
	var results map[string]any
	chunk := map[string]any{"client": "local", "tgt": target, "tgt_type": targetType, "fun": "test.ping"}
	if err := s.Call(ctx, chunk, &results); err != nil {
		return err
	}
	answered := 0
	for _, result := range results {
		if result == true {
			answered++
		}
	}
	if answered != expected {
		return fmt.Errorf("%d of %d agents answered a ping", answered, expected)
	}
	return nil
}

// Until tests a condition at intervals until it holds, or ctx ends.
func Until(ctx context.Context, interval time.Duration, what string, holds func() bool) error {
	for !holds() {
		if !retry.Sleep(ctx, interval) {
			return fmt.Errorf("waiting until %s: %w", what, ctx.Err())
		}
	}
	return nil
}

// TokenHeader is the line by which another program calls as the user who has logged in.
func (s *Site) TokenHeader() string { return "X-Auth-Token: " + s.token }
