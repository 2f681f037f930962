package webhooks

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/brine-sh/brine/internal/core/action"
)

// Actions returns the hooks that take a login, and the open ones that describe themselves, in order.
func (s Settings) Actions() (all []action.Action) {
	for _, path := range slices.Sorted(maps.Keys(s.hooks)) {
		h := s.hooks[path]
		if h.verify == "token" || h.verify == "none" && (h.description != "" || h.schema != nil) {
			all = append(all, action.Action{Path: path, Description: h.description, Schema: h.schema})
		}
	}
	return all
}

// Post implements action.Hooks. It makes the request that curl would, so that a form passes the same checks.
func (h *Handler) Post(w http.ResponseWriter, r *http.Request, path string, body []byte, key string) (string, error) {
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/hook/"+path, ""
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	r.Header.Del("Content-Length")
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Idempotency-Key", key)
	id, err := h.accept(w, r)
	if err != nil {
		refused := h.refusalOf(r, err)
		return "", &action.Refused{Status: refused.status, Cause: refused.cause, Field: refused.field}
	}
	return id, nil
}

// take verifies a delivery, and only then holds it against the schema, of which a stranger should learn nothing.
func (h *hook) take(d *delivery) (verified, error) {
	accepted, err := h.sender.verify(d)
	if err != nil || h.schema == nil {
		return accepted, err
	}
	content := accepted.data.Get("post")
	if message, wrapped := accepted.data.Lookup("message"); wrapped {
		// SNS's own messages, about the subscription, are not the sender's.
		if h.verify == "sns" && accepted.data.GetDict("post").GetString("Type") != "Notification" {
			return accepted, nil
		}
		content = message
	}
	if misfit := h.schema.Apply(content); misfit != nil {
		return verified{}, &refusal{status: http.StatusUnprocessableEntity, cause: misfit.Error(), field: misfit.Field}
	}
	return accepted, nil
}
