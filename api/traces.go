package api

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/store"
)

func (a *API) showTrace(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	patience, err := trace.ParseWait(r.URL.Query())
	if err != nil {
		return badField("wait", "%v", err)
	}
	ctx, id := r.Context(), pathValue(r, "id")
	if err := trace.Admit(ctx, a.store, a.auth.Reader(who), id); errors.Is(err, store.ErrNotFound) {
		return failure(http.StatusNotFound, "there is no event or job with the id %.40q", id)
	} else if err != nil {
		return err
	}
	if patience > 0 {
		if _, err := trace.Wait(ctx, a.store, id, patience); err != nil {
			return err
		}
	}
	// The token may have ended during the wait.
	if who, err = a.auth.Caller(r); err != nil {
		return err
	}
	built, err := a.auth.Reader(who).Trace(ctx, id)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(built)
	if err == nil {
		_ = a.begin(w, http.StatusOK, typeJSON).send(encoded) // There is nobody left to tell.
	}
	return err
}
