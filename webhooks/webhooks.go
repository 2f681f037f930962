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

// Handler serves every path under /hook.
type Handler struct {
	Settings
	Store    *store.Store
	Auth     *auth.Service
	Refusals *monitor.Refusals
	Bodies   *httpbody.Intake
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
	// field is the one that does not fit the hook's schema.
	field string
}

func (r *refusal) Error() string {
	if r.detail == nil {
		return r.cause
	}
	return r.cause + ": " + r.detail.Error()
}

func refuse(status int, format string, details ...any) error {
	return &refusal{status: status, cause: fmt.Sprintf(format, details...)}
}

// postpone asks the sender to try again later.
func postpone(cause string, detail error) *refusal {
	return &refusal{status: http.StatusServiceUnavailable, cause: cause, detail: detail}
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
	// GitLab turns a hook off after four answers that are not 2xx, and would send none of the later pushes.
	case patience > 0 && !strings.HasPrefix(r.UserAgent(), "GitLab/"):
		h.replyWithVerdict(w, r, id, patience)
	default:
		reply(w, http.StatusOK, value.DictOf("success", true, "event", id))
	}
}

// refusalOf notes why a request failed, and returns what its sender is told.
func (h *Handler) refusalOf(r *http.Request, err error) *refusal {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		if !store.Unavailable(err) && r.Context().Err() == nil {
			h.Log.Error("a hook's event could not be stored", "path", r.URL.Path, "cause", err)
		}
		refused = postpone("the event could not be stored; send it again", nil)
	}
	h.noteRefusal(r, refused)
	return refused
}

func (h *Handler) fail(w http.ResponseWriter, r *http.Request, err error) {
	refused := h.refusalOf(r, err)
	listed := h.hooks.covering(pathBelow(r))
	if refused.status == http.StatusUnauthorized && listed != nil && listed.verify == "basic" {
		// Some senders give their password only when challenged.
		w.Header().Set("WWW-Authenticate", `Basic realm="brine"`)
	}
	if refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	answer := value.DictOf("success", false, "status", refused.status, "return", refused.cause)
	if refused.field != "" {
		answer.Set("field", refused.field)
	}
	httpbody.Refuse(w, r, refused.status, func() { reply(w, refused.status, answer) })
}

// noteRefusal counts under the listed hook, and all other paths together, so that a sender cannot add rows.
func (h *Handler) noteRefusal(r *http.Request, refused *refusal) {
	below := pathBelow(r)
	name := store.UnlistedHooks
	if listed := h.hooks.covering(below); listed != nil {
		name = "/" + listed.path
	}
	h.count(name, fmt.Sprintf("/%.200s", below), peerOf(r), refused)
}

func (h *Handler) count(hookName, path, sender string, refused *refusal) {
	h.Refusals.Add(store.Refusals{Hook: hookName, Count: 1, Latest: []store.Refusal{{
		At: time.Now(), Path: path, Sender: sender, Status: refused.status, Reason: fmt.Sprintf("%.500s", refused),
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
	at, from, err := h.admit(w, r)
	if err != nil {
		return "", err
	}
	release := func() {}
	defer func() { release() }()
	body := sync.OnceValues(func() ([]byte, error) {
		// A listed hook's sender has proved nothing yet, so it must not use up what the true one needs.
		bounds := httpbody.Bounds{Bytes: at.maxBody, Time: httpbody.Timeout}
		body, done, err := h.Bodies.Read(w, r, from.share+" "+peerOf(r), bounds)
		if err != nil {
			return nil, at.unreadable(err)
		}
		release = done
		return body, nil
	})
	accepted, err := at.take(&delivery{Request: r, body: body, nesting: h.MaxNesting, arrived: time.Now()})
	if err != nil {
		return "", err
	}
	tag := tagOf(pathBelow(r))
	toStore := store.Delivery{
		Event: store.NewEvent{
			Tag: tag, Data: accepted.data, Origin: store.OriginHook, Sender: from.share, TakenBy: accepted.takenBy,
		},
		Keys: at.scoped(accepted.keys),
	}
	if from.user != nil {
		toStore.Event.Poster = from.user.FullName()
	}
	if at.verify == "token" {
		accepted.data.Set("user", from.user.FullName())
	}
	if key := r.Header.Get("Idempotency-Key"); key != "" && len(accepted.keys) == 0 {
		hash := sha256.Sum256([]byte(accepted.data.GetString("body")))
		toStore.Keys = []store.DeliveryKey{{Scope: tag, Key: key, BodyHash: hash[:]}}
	}
	if _, unproved := at.sender.(anyone); !unproved {
		toStore.Then = h.OnVerified
	}
	// A server that is stopping still answers what it has begun to store.
	delivered, err := h.Store.Deliver(context.WithoutCancel(r.Context()), toStore)
	if delivered.Conflict {
		return "", refuse(http.StatusUnprocessableEntity,
			"this Idempotency-Key was first used with another body, for the event %s", delivered.EventID)
	}
	if delivered.Repeated && len(accepted.keys) > 0 {
		h.noteRepeatElsewhere(r, delivered.EventID, tag)
	}
	if at.verify == "token" && err == nil && !delivered.Repeated {
		h.Auth.RecordPost(r.Context(), from.user, pathBelow(r), delivered.EventID)
	}
	return delivered.EventID, err
}

// noteRepeatElsewhere tells the operator of a repeat whose first delivery came to another path. It is a replay, or else
// two of a sender's webhooks share an entry, and this path's reactors would never run.
func (h *Handler) noteRepeatElsewhere(r *http.Request, eventID, tag string) {
	if first, err := h.Store.Event(r.Context(), eventID); err == nil && first.Tag != tag {
		h.noteRefusal(r, &refusal{status: http.StatusOK, cause: fmt.Sprintf(
			"no event was made, since the same delivery came first as %s; give each path its own entry in webhooks",
			first.Tag)})
	}
}

// pathBelow is the decoded, cleaned path under /hook, which both picks the hook and forms the tag.
func pathBelow(r *http.Request) string {
	return cleanPath(strings.TrimPrefix(r.URL.Path, "/hook"))
}

// admit returns the request's hook, if the request may go on to be verified by it, and who sends it.
func (h *Handler) admit(w http.ResponseWriter, r *http.Request) (at *hook, from origin, err error) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return nil, from, refuse(http.StatusMethodNotAllowed, "a hook is sent by POST")
	}
	at = h.hooks.covering(pathBelow(r))
	if from, err = h.originOf(r, at); err != nil {
		return nil, from, err
	}
	tag := tagOf(pathBelow(r))
	if err := store.CheckTag(tag); err != nil {
		return nil, from, refuse(http.StatusBadRequest, "%v", err)
	}
	if err := h.checkShare(from.share, tag); err != nil {
		return nil, from, err
	}
	if at == nil {
		at = &hook{sender: anyone{}, maxBody: h.MaxBody, limit: "max_hook_body"}
	}
	return at, from, nil
}

func (h *Handler) checkShare(sender, tag string) error {
	file := h.Store.FullShare(sender, tag)
	if file == "" {
		return nil
	}
	cause := fmt.Sprintf(
		"%d of this sender's reactions are pending, which is the limit max_backlog; send the hook again later",
		h.MaxBacklog)
	return postpone(cause, fmt.Errorf("they wait for %s", file))
}

// origin is who sends a request.
type origin struct {
	// share names whose share of the limits it counts in: a listed hook's one sender, a user, or else an address.
	share string
	// user is nil unless it comes with the token of one who may post it.
	user *auth.Identity
}

func (h *Handler) originOf(r *http.Request, listed *hook) (origin, error) {
	if listed != nil && listed.verify == "sqs" {
		return origin{}, refuse(http.StatusForbidden, "this hook reads a queue, and takes no requests")
	}
	who, err := h.userOf(r, listed)
	switch needed := h.needsToken(listed); {
	case needed && err != nil:
		return origin{}, err
	case needed:
		return origin{"user " + who.FullName(), who}, nil
	case listed != nil:
		return origin{"hook /" + listed.path, who}, nil
	}
	return origin{"address " + peerOf(r), who}, nil
}

func (h *Handler) userOf(r *http.Request, listed *hook) (*auth.Identity, error) {
	who, err := h.Auth.Caller(r)
	if store.Unavailable(err) {
		return nil, err
	} else if err != nil {
		return nil, unauthorised("this hook needs a valid token")
	}
	if err := who.MayPost(pathBelow(r)); err != nil {
		if listed != nil && listed.verify == "token" {
			h.Auth.RecordPost(r.Context(), who, pathBelow(r), "")
		}
		return nil, &refusal{
			status: http.StatusForbidden, cause: err.Error(), detail: fmt.Errorf("the sender is %s", who.Name()),
		}
	}
	return who, nil
}

func peerOf(r *http.Request) string {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	return address
}

func (h *hook) unreadable(err error) error {
	switch {
	case errors.Is(err, httpbody.ErrTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, "the body is larger than %s, %d bytes", h.limit, h.maxBody)
	case errors.Is(err, httpbody.ErrBusy):
		return postpone("there is no room for a large body just now; send it again", err)
	}
	return refuse(http.StatusBadRequest, "the body could not be read: %v", err)
}
