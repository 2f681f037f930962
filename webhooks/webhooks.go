// Package webhooks turns inbound hooks into events. A hook is acknowledged only once its event is committed.
package webhooks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"github.com/brine-sh/brine/internal/config"
	"github.com/brine-sh/brine/internal/trace"
	"github.com/brine-sh/brine/internal/value"
	"github.com/brine-sh/brine/store"
)

const tagPrefix = "salt/netapi/hook"

// Settings are the server's settings for hooks.
type Settings struct {
	MaxBody    int         `arg:"max_hook_body" default:"2097152"`
	MaxNesting int         `arg:"max_nesting" default:"200"`
	MaxBacklog int         `arg:"max_backlog" default:"100000"`
	Listener   *value.Dict `arg:"rest_cherrypy"`
}

// Handler serves every path under /hook.
type Handler struct {
	Settings Settings
	// Authenticate returns nil if a request carries a valid token. Set it before serving.
	Authenticate func(*http.Request) error
	// Backlog counts the pending reactions. Set it before serving.
	Backlog func() int
	// Trace returns what a request's sender may see of all that an event caused. Set it before serving.
	Trace func(r *http.Request, eventID string) (*trace.Trace, error)

	open  bool
	store *store.Store
	log   *slog.Logger
}

// New returns a handler, or says which setting is wrong.
func New(cfg *config.Config, db *store.Store, log *slog.Logger) (*Handler, error) {
	settings, err := config.Read[Settings](cfg)
	if err != nil {
		return nil, err
	}
	open := settings.Listener.Get("webhook_disable_auth") == true
	return &Handler{Settings: settings, open: open, store: db, log: log}, nil
}

// refusal is an answer other than success.
type refusal struct {
	status int
	cause  string
}

func (r *refusal) Error() string { return r.cause }

func refuse(status int, format string, details ...any) error {
	return &refusal{status, fmt.Sprintf(format, details...)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	patience, err := trace.ParseWait(r.URL.Query())
	if err != nil {
		h.fail(w, r, refuse(http.StatusBadRequest, "%v", err))
		return
	}
	id, err := h.accept(w, r)
	switch {
	case err != nil:
		h.fail(w, r, err)
	case patience > 0:
		h.replyWithVerdict(w, r, id, patience)
	default:
		reply(w, http.StatusOK, value.DictOf("success", true, "event", id))
	}
}

func (h *Handler) fail(w http.ResponseWriter, r *http.Request, err error) {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		if !store.Unavailable(err) && r.Context().Err() == nil {
			h.log.Error("a hook's event could not be stored", "path", r.URL.Path, "cause", err)
		}
		refused = &refusal{http.StatusServiceUnavailable, "the event could not be stored; send it again"}
	}
	if refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	reply(w, refused.status, value.DictOf("success", false, "status", refused.status, "return", refused.cause))
}

func reply(w http.ResponseWriter, status int, body *value.Dict) {
	// Flat text and numbers always encode, and a sender that has gone needs no answer.
	encoded, _ := value.ToJSON(body, value.JSONOptions{})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encoded)
}

func (h *Handler) accept(w http.ResponseWriter, r *http.Request) (eventID string, err error) {
	tag, err := h.admit(w, r)
	if err != nil {
		return "", err
	}
	body, err := readBody(w, r, h.Settings.MaxBody)
	if err != nil {
		return "", err
	}
	data, err := eventData(r, body, h.Settings.MaxNesting)
	if err != nil {
		return "", err
	}
	delivery := store.Delivery{Event: store.NewEvent{Tag: tag, Data: data, Origin: store.OriginHook}}
	if key := r.Header.Get("Idempotency-Key"); key != "" {
		hash := sha256.Sum256(body)
		delivery.Keys = []store.DeliveryKey{{Scope: tag, Key: key, BodyHash: hash[:]}}
	}
	// A server that is stopping still answers what it has begun to store.
	delivered, err := h.store.Deliver(context.WithoutCancel(r.Context()), delivery)
	if delivered.Conflict {
		return "", refuse(http.StatusUnprocessableEntity, "this Idempotency-Key was first used with another body, for the event %s", delivered.EventID)
	}
	return delivered.EventID, err
}

// admit returns the event's tag, if the request may make one.
func (h *Handler) admit(w http.ResponseWriter, r *http.Request) (tag string, err error) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return "", refuse(http.StatusMethodNotAllowed, "a hook is sent by POST")
	}
	if !h.open {
		if err := h.Authenticate(r); store.Unavailable(err) {
			return "", err
		} else if err != nil {
			return "", refuse(http.StatusUnauthorized, "this hook needs a valid token")
		}
	}
	below := strings.TrimPrefix(r.URL.Path, "/hook")
	tag = tagPrefix + strings.TrimSuffix(path.Clean("/"+below), "/")
	if err := store.CheckTag(tag); err != nil {
		return "", refuse(http.StatusBadRequest, "%v", err)
	}
	if h.Backlog() >= h.Settings.MaxBacklog {
		return "", refuse(http.StatusServiceUnavailable, "%d reactions are pending, which is the limit max_backlog; send the hook again later", h.Settings.MaxBacklog)
	}
	return tag, nil
}

func readBody(w http.ResponseWriter, r *http.Request, limit int) ([]byte, error) {
	tooLarge := func() error {
		return refuse(http.StatusRequestEntityTooLarge, "the body is larger than max_hook_body, %d bytes", limit)
	}
	if r.ContentLength > int64(limit) {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body could not be read: %v", err)
	}
	return body, nil
}
