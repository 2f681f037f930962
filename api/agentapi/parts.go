package agentapi

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	// mostParts is for one request. An agent may have twice as many waiting.
	mostParts       = largestRequest / wire.PartSize
	longestPartName = 64
)

func (s *server) keepPart(link fleet.Link, ctx context.Context, part wire.Part) error {
	if part.Number >= mostParts || len(part.Data) > wire.PartSize || len(part.Request) > longestPartName {
		return invalid(fmt.Errorf("the request is larger than the limit of %d bytes for one in parts", largestRequest))
	}
	added, err := s.Store.AddPart(ctx, link.Agent(), part, 2*mostParts)
	if err == nil && !added {
		return &wire.Failure{Code: wire.CodeUnavailable, Message: "too many of this agent's parts are waiting"}
	}
	return err
}

// joiningParts gives a request that was sent in parts its body back.
func (s *server) joiningParts(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if named := r.Header.Get(wire.PartsHeader); named != "" {
			link, err := s.authenticate(r)
			if err != nil {
				s.fail(w, r, err)
				return
			}
			body := &partsReader{ctx: r.Context(), store: s.Store, agent: link.Agent()}
			if _, err := fmt.Sscan(named, &body.request, &body.count); err != nil {
				s.fail(w, r, invalid(fmt.Errorf("the header %s: %w", wire.PartsHeader, err)))
				return
			}
			r.Body, r.ContentLength = io.NopCloser(body), -1
		}
		next.ServeHTTP(w, r)
	})
}

// partsReader holds one part at a time. A part that is missing reads as a request that was cut off.
type partsReader struct {
	ctx            context.Context
	store          *store.Store
	agent, request string
	taken, count   int
	unread         []byte
}

func (p *partsReader) Read(into []byte) (n int, err error) {
	if len(p.unread) == 0 {
		if p.taken >= p.count {
			return 0, io.EOF
		}
		if p.unread, err = p.store.TakePart(p.ctx, p.agent, p.request, p.taken); err != nil {
			return 0, err
		}
		p.taken++
	}
	n = copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}
