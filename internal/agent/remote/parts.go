package remote

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/wire"
)

// inParts gets large requests past a proxy that limits their size. A server itself never answers 413.
type inParts struct {
	transport
	limited atomic.Bool
}

// RoundTrip implements http.RoundTripper.
func (p *inParts) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil || request.GetBody != nil && request.ContentLength <= wire.PartSize {
		return p.transport.RoundTrip(request)
	}
	if p.limited.Load() {
		return p.sendParts(request, request.Body)
	}
	response, err := p.transport.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusRequestEntityTooLarge {
		return response, err
	}
	p.limited.Store(true)
	_ = response.Body.Close()
	if request.GetBody == nil {
		return nil, errors.New("a proxy limits the size of requests, so the next try goes in parts")
	}
	body, err := request.GetBody()
	if err != nil {
		return nil, err
	}
	return p.sendParts(request, body)
}

// sendParts returns the answer to the whole request, or to the first part that is refused.
func (p *inParts) sendParts(request *http.Request, body io.ReadCloser) (*http.Response, error) {
	defer body.Close()
	part := wire.Part{Request: rand.Text()}
	for ; ; part.Number++ {
		var err error
		if part.Data, err = io.ReadAll(io.LimitReader(body, wire.PartSize)); err != nil {
			return nil, err
		} else if len(part.Data) == 0 {
			break
		}
		encoded, _ := json.Marshal(part) // Text, numbers and bytes always encode.
		piece := withBody(request, encoded)
		piece.URL.Path = wire.Prefix + wire.PathPart
		piece.Header.Set("Content-Type", "application/json")
		response, err := p.transport.RoundTrip(piece)
		if err != nil || response.StatusCode != http.StatusOK {
			return response, err
		}
		_, _ = io.Copy(io.Discard, response.Body) // That frees the connection for the next.
		_ = response.Body.Close()
	}
	whole := withBody(request, nil)
	whole.Header.Set(wire.PartsHeader, fmt.Sprint(part.Request, " ", part.Number))
	return p.transport.RoundTrip(whole)
}

func withBody(request *http.Request, body []byte) *http.Request {
	other := request.Clone(request.Context())
	other.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	other.Body, other.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return other
}
