package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Receiver takes notifications on loopback, and keeps every try.
type Receiver struct {
	URL string
	// HangUp closes the connections that are open.
	HangUp func()

	mutex sync.Mutex
	tries []Received
}

// Received is one request.
type Received struct {
	Path, Body string
	Header     http.Header
	JSON       Map
	// Status is what it was answered, or 0 while it has not been.
	Status int
}

// NewReceiver answers each request with the status that answer returns, or with 200 if answer is nil.
func NewReceiver(t testing.TB, answer func(*http.Request, Received) int) *Receiver {
	r := &Receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		got := Received{Path: request.URL.Path, Body: string(body), Header: request.Header}
		if err != nil || json.Unmarshal(body, &got.JSON) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		r.mutex.Lock()
		place := len(r.tries)
		r.tries = append(r.tries, got)
		r.mutex.Unlock()
		status := http.StatusOK
		if answer != nil {
			status = answer(request, got)
		}
		r.mutex.Lock()
		r.tries[place].Status = status
		r.mutex.Unlock()
		w.WriteHeader(status)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL, r.HangUp = server.URL, server.CloseClientConnections
	return r
}

// Tries returns, in order, the requests under a path whose body holds a text.
func (r *Receiver) Tries(path, text string) []Received {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(r.tries), func(got Received) bool {
		return !strings.HasPrefix(got.Path, path) || !strings.Contains(got.Body, text)
	})
}

// Await is Tries, once there are at least count.
func (r *Receiver) Await(t testing.TB, count int, path, text string) []Received {
	t.Helper()
	Until(t, path+" has received "+text, func() bool { return len(r.Tries(path, text)) >= count })
	return r.Tries(path, text)
}
