package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/store"
)

const (
	typeEvents = "text/event-stream"
	// A stream rests at least this long between looks, however much the fleet prints.
	outputRest = 150 * time.Millisecond
)

type outputQuery struct {
	Cursor string `arg:"cursor"`
	Agent  string `arg:"agent"`
	Follow bool   `arg:"follow"`
}

type feedOpener func(reader *auth.Reader, ctx context.Context, id, agent string) (*auth.OutputFeed, error)

func (a *API) jobOutput(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	return a.serveOutput(w, r, who, (*auth.Reader).JobOutput, pathValue(r, "jid"))
}

func (a *API) traceOutput(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	return a.serveOutput(w, r, who, (*auth.Reader).TraceOutput, pathValue(r, "id"))
}

func (a *API) serveOutput(
	w http.ResponseWriter, r *http.Request, who *auth.Identity, open feedOpener, id string,
) error {
	query, err := readQuery[outputQuery](r)
	if err != nil {
		return err
	}
	given := cmp.Or(r.Header.Get("Last-Event-ID"), query.Cursor, "0")
	cursor, err := strconv.ParseInt(given, 10, 64)
	if err != nil || cursor < 0 {
		return badField("cursor", "%.40q is not a cursor that this route has given", given)
	}
	feed, err := open(a.auth.Reader(who), r.Context(), id, query.Agent)
	if errors.Is(err, store.ErrNotFound) {
		return failure(http.StatusNotFound, "there is nothing with the id %.40q in the history", id)
	} else if err != nil {
		return err
	}
	if query.Follow || preferred(r, typeJSON, typeEvents) == typeEvents {
		a.ended(r, a.streamOutput(r.Context(), who, feed, cursor, a.beginStream(w, typeEvents)))
		return nil
	}
	page, err := feed.After(r.Context(), cursor)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(page)
	if err == nil {
		_ = a.begin(w, http.StatusOK, typeJSON).send(encoded) // There is nobody left to tell.
	}
	return err
}

// streamOutput sends each page that has news, until one says that the output has ended.
func (a *API) streamOutput(
	ctx context.Context, who *auth.Identity, feed *auth.OutputFeed, cursor int64, out *outlet,
) error {
	var last stream.Output
	var lookedAt time.Time
	var took time.Duration
	// Kept apart from the database's errors, which Until rides out.
	var sendErr error
	err := a.store.Signals.Until(ctx, store.TopicOutput, func() (bool, error) {
		// A job of thousands of agents is costly to count, and so is looked at less often.
		if err := retry.Pause(ctx, max(outputRest, min(3*took, time.Second))-time.Since(lookedAt)); err != nil {
			return false, err
		}
		for {
			began := time.Now()
			if err := a.auth.Recheck(ctx, who); err != nil {
				return false, err
			}
			page, err := feed.After(ctx, cursor)
			if err != nil {
				return false, err
			}
			lookedAt, took = time.Now(), time.Since(began)
			sendErr = sendOutput(out, page, last)
			if cursor, last = page.Cursor, page; sendErr != nil || !page.More {
				return sendErr != nil || page.Ended, nil
			}
		}
	})
	return errors.Join(sendErr, err)
}

func sendOutput(out *outlet, page, last stream.Output) error {
	unchanged := page.Counts == last.Counts && slices.Equal(page.Slowest, last.Slowest)
	if unchanged && len(page.Pieces) == 0 && !page.Ended {
		return out.keepAlive(":\n")
	}
	data, err := json.Marshal(page)
	if err != nil {
		return err
	}
	return out.send(fmt.Appendf(nil, "id: %d\ndata: %s\n\n", page.Cursor, data))
}
