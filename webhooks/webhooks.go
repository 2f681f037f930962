// Package webhooks turns inbound hooks into events. A hook is acknowledged only once its event is committed.
package webhooks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

const tagPrefix = "salt/netapi/hook"

// Handler serves every path under /hook.
type Handler struct {
	Settings
	Store    *store.Store
	Auth     *auth.Service
	Refusals *monitor.Refusals
	// Backlog counts the pending reactions.
	Backlog func() int
	// OnVerified, if set, is called in the transaction that stores the event of a sender that has proved itself.
	OnVerified func(tx *store.Tx, event store.NewEvent)
	Log        *slog.Logger
}

// refusal is an answer other than success.
type refusal struct {
	status int
	cause  string
	// detail is for the operator, and not for the sender.
	detail error
}

func (r *refusal) Error() string { return r.cause }

func refuse(status int, format string, details ...any) error {
	return &refusal{status: status, cause: fmt.Sprintf(format, details...)}
}

// postpone asks the sender to try again later.
func postpone(cause string, detail error) *refusal {
	return &refusal{http.StatusServiceUnavailable, cause, detail}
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
			h.Log.Error("a hook's event could not be stored", "path", r.URL.Path, "cause", err)
		}
		refused = postpone("the event could not be stored; send it again", nil)
	}
	h.noteRefusal(r, refused)
	if listed := h.hooks.covering(pathBelow(r)); refused.status == http.StatusUnauthorized && listed != nil && listed.verify == "basic" {
		// Some senders give their password only when challenged.
		w.Header().Set("WWW-Authenticate", `Basic realm="brine"`)
	}
	if refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	httpbody.Refuse(w, r, refused.status, func() {
		reply(w, refused.status, value.DictOf("success", false, "status", refused.status, "return", refused.cause))
	})
}

// noteRefusal counts under the listed hook, and all other paths together, so that a sender cannot add rows.
func (h *Handler) noteRefusal(r *http.Request, refused *refusal) {
	below := pathBelow(r)
	name := store.UnlistedHooks
	if listed := h.hooks.covering(below); listed != nil {
		name = "/" + listed.path
	}
	reason := refused.cause
	if refused.detail != nil {
		reason += ": " + refused.detail.Error()
	}
	sender, _, _ := net.SplitHostPort(r.RemoteAddr)
	h.Refusals.Add(store.Refusals{Hook: name, Count: 1, Latest: []store.Refusal{{
		At: time.Now(), Path: fmt.Sprintf("/%.200s", below), Sender: sender, Status: refused.status, Reason: fmt.Sprintf("%.500s", reason),
	}}})
}

func reply(w http.ResponseWriter, status int, body *value.Dict) {
	// Flat text and numbers always encode, and a sender that has gone needs no answer.
	encoded, _ := value.ToJSON(body, value.JSONOptions{})
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	w.WriteHeader(status)
	_, _ = w.Write(encoded)
}

func (h *Handler) accept(w http.ResponseWriter, r *http.Request) (eventID string, err error) {
	at, err := h.admit(w, r)
	if err != nil {
		return "", err
	}
	body := sync.OnceValues(func() ([]byte, error) { return at.readBody(w, r) })
	accepted, err := at.sender.verify(&delivery{Request: r, body: body, nesting: h.MaxNesting})
	if err != nil {
		return "", err
	}
	tag := tagOf(pathBelow(r))
	toStore := store.Delivery{Event: store.NewEvent{Tag: tag, Data: accepted.data, Origin: store.OriginHook}}
	// No sender signs the path, so a replay to another one under the same hook is still a repeat.
	for _, id := range accepted.ids {
		toStore.Keys = append(toStore.Keys, store.DeliveryKey{Scope: "signed " + at.path, Key: id})
	}
	if key := r.Header.Get("Idempotency-Key"); key != "" && len(accepted.ids) == 0 {
		hash := sha256.Sum256([]byte(accepted.data.GetString("body")))
		toStore.Keys = []store.DeliveryKey{{Scope: tag, Key: key, BodyHash: hash[:]}}
	}
	if _, unproved := at.sender.(anyone); !unproved {
		toStore.Then = h.OnVerified
	}
	// A server that is stopping still answers what it has begun to store.
	delivered, err := h.Store.Deliver(context.WithoutCancel(r.Context()), toStore)
	if delivered.Conflict {
		return "", refuse(http.StatusUnprocessableEntity, "this Idempotency-Key was first used with another body, for the event %s", delivered.EventID)
	}
	return delivered.EventID, err
}

// pathBelow is the decoded, cleaned path under /hook, which both picks the hook and forms the tag.
func pathBelow(r *http.Request) string {
	return cleanPath(strings.TrimPrefix(r.URL.Path, "/hook"))
}

// admit returns the request's hook, if the request may go on to be verified by it.
func (h *Handler) admit(w http.ResponseWriter, r *http.Request) (*hook, error) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return nil, refuse(http.StatusMethodNotAllowed, "a hook is sent by POST")
	}
	at := h.hooks.covering(pathBelow(r))
	if at == nil && !h.open {
		if _, err := h.Auth.Caller(r); store.Unavailable(err) {
			return nil, err
		} else if err != nil {
			return nil, unauthorised("this hook needs a valid token")
		}
	}
	if err := store.CheckTag(tagOf(pathBelow(r))); err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	if h.Backlog() >= h.MaxBacklog {
		return nil, refuse(http.StatusServiceUnavailable, "%d reactions are pending, which is the limit max_backlog; send the hook again later", h.MaxBacklog)
	}
	if at == nil {
		at = &hook{sender: anyone{}, maxBody: h.MaxBody, limit: "max_hook_body"}
	}
	return at, nil
}

func (h *hook) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := httpbody.Read(w, r, h.maxBody)
	if errors.Is(err, httpbody.ErrTooLarge) {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than %s, %d bytes", h.limit, h.maxBody)
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body could not be read: %v", err)
	}
	return body, nil
}
