package webhooks

import (
	"net/http"
	"time"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/data/value"
)

// replyWithVerdict answers once all that an event caused has ended. The event is stored whatever happens here, so no
// status may be one on which clients send a request again, as they do on 408, 429 and 5xx.
func (h *Handler) replyWithVerdict(w http.ResponseWriter, r *http.Request, eventID string, patience time.Duration) {
	verdict, err := trace.Wait(r.Context(), h.Store, eventID, patience)
	if err != nil {
		h.Log.Error("what a hook caused could not be followed", "event", eventID, "cause", err)
	}
	answer := value.DictOf("success", verdict == trace.Succeeded, "event", eventID, "verdict", verdict)
	switch verdict {
	case trace.Succeeded:
		reply(w, http.StatusOK, answer)
	case trace.Failed:
		// A sender with no token learns only the verdict.
		if who, err := h.Auth.Caller(r); err == nil {
			if seen, err := h.Auth.Reader(who).Trace(r.Context(), eventID); err == nil {
				answer.Set("failures", value.From(seen.Failures))
			}
		}
		reply(w, http.StatusFailedDependency, answer)
	default:
		reply(w, http.StatusConflict, answer)
	}
}
