// Package agentapi serves the agent protocol of package wire over HTTP.
package agentapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/core/proposal"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/core/transfer"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/tunnel"
	"github.com/brine-sh/brine/store"
)

const (
	// Anyone may offer a key.
	largestOffer = 16 << 10
	// A report holds at least one result, and JSON can make its text six times longer.
	largestRequest = 128 << 20
	largestOutput  = 1 << 20
	bodyTimeout    = 5 * time.Minute

	heavyRequestsAtOnce = 500
)

// Options are what the routes are made of.
type Options struct {
	Store  *store.Store
	Fleet  *fleet.Fleet
	Roster *roster.Roster
	Files  tree.Source
	Vault  VaultFor
	Tops   fleet.TopsFor
	// Enroller is nil without the setting autoscale.
	Enroller Enroller
	Tunnels  *tunnel.Server
	// Transfers has the files of salt-cp and cp.push.
	Transfers *transfer.Service
	// Proposals has the trees of plans.
	Proposals *proposal.Service
	// Binary opens brine's executable for a processor.
	Binary       func(machine string) (*os.File, error)
	OnSpotNotice SpotListener
	// Reports takes in results and events, of which a whole fleet can send large ones together.
	Reports *httpbody.Intake
	Log     *slog.Logger
}

type server struct {
	Options
	tokens    tokenCache
	checksums sync.Map
}

// New returns the routes.
func New(options Options) chi.Router {
	s := &server{Options: options}
	router := chi.NewRouter()
	router.Use(readingForJob, s.joiningParts)
	post := func(path string, handle func(http.ResponseWriter, *http.Request) error) {
		router.Post(wire.Prefix+path, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				s.fail(w, r, err)
			}
		})
	}
	router.Get(wire.Prefix+wire.PathTunnel, s.Tunnels.Accept(router))
	post(wire.PathKey, s.offer)
	post(wire.PathRotate, answer(s, acknowledged(fleet.Link.Rotate)))
	post(wire.PathEnrol, s.enrol)
	post(wire.PathSpot, answer(s, acknowledged(s.spot)))
	router.Get(wire.Prefix+wire.PathBinary, s.withBinary(sendBinary))
	router.Get(wire.Prefix+wire.PathChecksum, s.withBinary(s.sendChecksum))
	post(wire.PathHello, fewAtOnce(s, acknowledged(fleet.Link.Hello)))
	post(wire.PathPoll, answer(s, fleet.Link.Poll))
	post(wire.PathClaim, answer(s, fleet.Link.Claim))
	post(wire.PathReport, s.report)
	post(wire.PathOutput, s.output)
	post(wire.PathPart, answer(s, acknowledged(s.keepPart)))
	post(wire.PathPillar, fewAtOnce(s, fleet.Link.Pillar))
	post(wire.PathPlan, fewAtOnce(s, s.planPillars))
	post(wire.PathMineGet, answer(s, fleet.Link.MineGet))
	post(wire.PathMineSet, answer(s, acknowledged(fleet.Link.MineSet)))
	post(wire.PathPublish, answer(s, fleet.Link.Publish))
	post(wire.PathSettings, answer(s, fleet.Link.StateSettings))
	post(wire.PathVault, answer(s, s.vault))
	post(wire.PathTops, answer(s, s.tops))
	post(wire.PathEnvs, answer(s, s.envs))
	post(wire.PathFind, answer(s, s.find))
	post(wire.PathFindAll, answer(s, s.findAll))
	post(wire.PathList, answer(s, s.list))
	post(wire.PathDownload, s.download)
	post(wire.PathUpload, s.sendUpload)
	post(wire.PathPush, s.takePush)
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, &wire.Failure{
			Code: wire.CodeNotFound, Message: "this port is for brine's agents, and has no such route",
		})
	})
	return router
}

type operation[In, Out any] func(fleet.Link, context.Context, In) (Out, error)

// answer serves an operation to accepted agents.
func answer[In, Out any](s *server, operate operation[In, Out]) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		link, input, err := receive[In](s, w, r)
		if err != nil {
			return err
		}
		output, err := operate(link, r.Context(), input)
		if err != nil {
			return err
		}
		return send(w, http.StatusOK, output)
	}
}

// fewAtOnce is answer for requests that take much memory once parsed, and that a whole fleet makes together when it
// starts. Only an accepted agent can take a place, and it holds none while it sends or receives, where it might stall.
func fewAtOnce[In, Out any](s *server, operate operation[In, Out]) func(http.ResponseWriter, *http.Request) error {
	places := semaphore.NewWeighted(heavyRequestsAtOnce)
	inPlace := func(r *http.Request, body []byte) (output Out, err error) {
		if err := places.Acquire(r.Context(), 1); err != nil {
			return output, err
		}
		defer places.Release(1)
		// The key may have gone during the wait.
		link, err := s.authenticate(r)
		if err != nil {
			return output, err
		}
		input, err := parse[In](body)
		if err != nil {
			return output, err
		}
		return operate(link, r.Context(), input)
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		if _, err := s.authenticate(r); err != nil {
			return err
		}
		body, err := readBody(w, r, largestRequest)
		if err != nil {
			return err
		}
		output, err := inPlace(r, body)
		if err != nil {
			return err
		}
		return send(w, http.StatusOK, output)
	}
}

func (s *server) report(w http.ResponseWriter, r *http.Request) error {
	link, err := s.authenticate(r)
	if err != nil {
		return err
	}
	body, done, err := s.Reports.Read(w, r, link.Agent(), httpbody.Bounds{Bytes: largestRequest, Time: bodyTimeout})
	if err != nil {
		return bodyFailure(err, largestRequest)
	}
	defer done()
	// The key may have gone during the wait.
	if link, err = s.authenticate(r); err != nil {
		return err
	}
	report, err := parse[wire.Report](body)
	if err != nil {
		return err
	}
	receipt, err := link.Report(r.Context(), report)
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, receipt)
}

func (s *server) output(w http.ResponseWriter, r *http.Request) error {
	link, err := s.authenticate(r)
	if err != nil {
		return err
	}
	output, err := decode[wire.Output](w, r, largestOutput)
	if err != nil {
		return err
	}
	terms, err := link.Output(r.Context(), output)
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, terms)
}

func acknowledged[In any](operate func(fleet.Link, context.Context, In) error) operation[In, struct{}] {
	return func(link fleet.Link, ctx context.Context, input In) (struct{}, error) {
		return struct{}{}, operate(link, ctx, input)
	}
}

// receive reads no body until it knows who sends it.
func receive[In any](s *server, w http.ResponseWriter, r *http.Request) (link fleet.Link, input In, err error) {
	if link, err = s.authenticate(r); err == nil {
		input, err = decode[In](w, r, largestRequest)
	}
	return link, input, err
}

func decode[In any](w http.ResponseWriter, r *http.Request, limit int) (input In, err error) {
	body, err := readBody(w, r, limit)
	if err != nil {
		return input, err
	}
	return parse[In](body)
}

func readBody(w http.ResponseWriter, r *http.Request, limit int) ([]byte, error) {
	body, err := httpbody.ReadWithin(w, r, httpbody.Bounds{Bytes: limit, Time: bodyTimeout})
	if err != nil {
		return nil, bodyFailure(err, limit)
	}
	return body, nil
}

func bodyFailure(err error, limit int) error {
	switch {
	case errors.Is(err, httpbody.ErrTooLarge):
		return invalid(fmt.Errorf("the request is larger than the limit of %d bytes", limit))
	case errors.Is(err, httpbody.ErrBusy):
		return &wire.Failure{Code: wire.CodeUnavailable, Message: err.Error()}
	}
	return &wire.Failure{Code: wire.CodeUnavailable, Message: "the request was cut off"}
}

func parse[In any](body []byte) (input In, err error) {
	if err := json.Unmarshal(body, &input); err != nil {
		return input, invalid(fmt.Errorf("the request cannot be read: %w", err))
	}
	return input, nil
}

func invalid(err error) error {
	return &wire.Failure{Code: wire.CodeInvalid, Message: err.Error()}
}

// encode spares a pillar the second pass in which encoding/json checks what a type has written itself.
func encode(output any) ([]byte, error) {
	if dict, isDict := output.(*value.Dict); isDict && dict != nil {
		return value.Encode(dict)
	}
	return json.Marshal(output)
}

func send(w http.ResponseWriter, status int, output any) error {
	body, err := encode(output)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// An agent that has gone asks again.
	_, _ = w.Write(body)
	return nil
}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	failure, known := errors.AsType[*wire.Failure](err)
	switch {
	case known:
	case store.Unavailable(err) || r.Context().Err() != nil:
		failure = &wire.Failure{Code: wire.CodeUnavailable, Message: "the server cannot answer just now"}
	case store.BadData(err):
		failure = &wire.Failure{Code: wire.CodeInvalid, Message: err.Error()}
	default:
		// A 4xx would make the agent drop what it sent. On a 500 it tries again, and lets its other reports go ahead.
		s.Log.Error("an agent's request failed", "path", r.URL.Path, "cause", err)
		_ = send(w, http.StatusInternalServerError, wire.Failure{
			Code: wire.CodeUnavailable, Message: "the server failed; its log has the cause",
		})
		return
	}
	status := map[string]int{
		wire.CodeKeyNotAccepted: http.StatusUnauthorized, wire.CodeBadToken: http.StatusUnauthorized,
		wire.CodeRefused: http.StatusForbidden, wire.CodeNotFound: http.StatusNotFound,
		wire.CodeInvalid: http.StatusBadRequest, wire.CodeUnavailable: http.StatusServiceUnavailable,
	}[failure.Code]
	_ = send(w, status, wire.Failure{Code: failure.Code, Message: failure.Message, Now: time.Now().Unix()})
}
