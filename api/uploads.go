package api

import (
	"errors"
	"net/http"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/core/transfer"
	"github.com/brine-sh/brine/internal/data/value"
)

func ownerOf(who *auth.Identity) transfer.Owner {
	return transfer.Owner{Eauth: who.Eauth, User: who.Name()}
}

func (a *API) upload(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	if err := a.checkClient(r, clientLocal); err != nil {
		return err
	}
	if err := who.MayUpload(); err != nil {
		return err
	}
	id, err := a.transfers.Upload(ownerOf(who), httpbody.Stream(w, r))
	switch {
	case errors.Is(err, transfer.ErrNoRoom):
		return failure(http.StatusRequestEntityTooLarge, "%v", err)
	case errors.Is(err, httpbody.ErrCutOff):
		return badField("body", "%v", err)
	case err != nil:
		return err
	}
	return a.reply(w, r, http.StatusCreated, value.DictOf("id", id))
}

func (a *API) removeUpload(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	if err := a.transfers.Remove(ownerOf(who), pathValue(r, "id")); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
