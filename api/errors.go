package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"

	"github.com/go-chi/chi/v5"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/auth/backend"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/store"
)

var errNoRoute = failure(http.StatusNotFound, "there is no such route")

func failure(status int, format string, details ...any) error {
	return &stream.Failure{Status: status, Message: fmt.Sprintf(format, details...)}
}

func badField(field, format string, details ...any) error {
	return &stream.Failure{Status: http.StatusBadRequest, Field: field, Message: fmt.Sprintf(format, details...)}
}

// open adapts a handler that needs no token, or that finds its caller by itself.
func (a *API) open(handle func(w http.ResponseWriter, r *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			a.WriteError(w, r, err)
		}
	}
}

// WriteError answers a request with the status and the message that an error calls for.
func (a *API) WriteError(w http.ResponseWriter, r *http.Request, err error) {
	told := a.explain(r, err)
	switch told.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Session")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", strconv.Itoa(int(a.auth.FailureWindow.Seconds())))
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	body := value.DictOf("status", told.Status, "return", told.Message)
	if told.Field != "" {
		body.Set("field", told.Field)
	}
	httpbody.Refuse(w, r, told.Status, func() {
		_ = a.reply(w, r, told.Status, body) // Two strings and a number can always be written out.
	})
}

// explain parts what the client is told from what is only logged.
func (a *API) explain(r *http.Request, err error) stream.Failure {
	told := stream.Failure{Message: err.Error()}
	told.Status, told.Field = statusOf(err)
	if told.Status != 0 {
		return told
	}
	switch {
	case errors.Is(err, context.Canceled) || r.Context().Err() != nil:
		told.Status, told.Message = http.StatusServiceUnavailable, "the server is stopping"
	case store.Unavailable(err):
		a.log.Warn("the database is unavailable", "route", routeOf(r), "cause", err)
		told.Status, told.Message = http.StatusServiceUnavailable, "the database is unavailable"
	default:
		a.log.Error("a request failed", "route", routeOf(r), "cause", err)
		told.Status, told.Message = http.StatusInternalServerError, "a fault in brine; the server's log has the cause"
	}
	if late, ok := errors.AsType[*chunkError](err); ok {
		told.Message = late.around(told.Message)
	}
	return told
}

// statusOf knows the errors whose text is for the client, and returns 0 for any other.
func statusOf(err error) (status int, field string) {
	if known, ok := errors.AsType[*stream.Failure](err); ok {
		return known.Status, known.Field
	}
	if invalid, ok := errors.AsType[*dispatch.InvalidError](err); ok {
		return http.StatusBadRequest, invalid.Field
	}
	if invalid, ok := errors.AsType[*decl.ArgumentError](err); ok {
		return http.StatusBadRequest, invalid.Name
	}
	switch {
	case errors.Is(err, auth.ErrUnauthenticated):
		status = http.StatusUnauthorized
	case errors.Is(err, dispatch.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, backend.ErrSlowDown):
		return http.StatusConflict, "interval"
	case errors.Is(err, store.ErrNotFound), errors.Is(err, auth.ErrNoSSO), errors.Is(err, backend.ErrNoDeviceFlow):
		status = http.StatusNotFound
	case errors.Is(err, store.ErrNameTaken), errors.Is(err, backend.ErrPending):
		status = http.StatusConflict
	case errors.Is(err, value.ErrTooLarge):
		status = http.StatusRequestEntityTooLarge
	case errors.Is(err, auth.ErrThrottled):
		status = http.StatusTooManyRequests
	case errors.Is(err, auth.ErrBackend):
		status = http.StatusServiceUnavailable
	}
	return status, ""
}

// routeOf is what the log may say of a request, whose URL can hold a token.
func routeOf(r *http.Request) string {
	return r.Method + " " + chi.RouteContext(r.Context()).RoutePattern()
}

func (a *API) recoverPanics(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			cause := recover()
			if err, ok := cause.(error); ok && errors.Is(err, http.ErrAbortHandler) {
				panic(cause)
			} else if cause != nil {
				a.WriteError(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		next.ServeHTTP(w, r)
	})
}

func (a *API) notFound(w http.ResponseWriter, r *http.Request) error {
	if r.Method == http.MethodGet && a.wantsApp(r) {
		return a.serveApp(w, r)
	}
	return errNoRoute
}

func (a *API) methodNotAllowed(w http.ResponseWriter, r *http.Request) error {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if a.router.Match(chi.NewRouteContext(), method, chi.RouteContext(r.Context()).RoutePath) {
			w.Header().Add("Allow", method)
		}
	}
	return failure(http.StatusMethodNotAllowed, "this route does not take %.20s", r.Method)
}
