package api

import (
	"net/http"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/value"
)

func (a *API) promptLogin(w http.ResponseWriter, r *http.Request) error {
	if a.wantsApp(r) {
		return a.serveApp(w, r)
	}
	w.Header().Set("WWW-Authenticate", "Session")
	return a.reply(w, r, http.StatusOK, value.DictOf("status", nil, "return", "Please log in"))
}

func (a *API) login(w http.ResponseWriter, r *http.Request) error {
	chunk, err := a.readChunk(w, r)
	if err != nil {
		return err
	}
	who, token, err := a.auth.OpenSession(r, chunk)
	if err != nil {
		return err
	}
	w.Header().Set(auth.TokenHeader, token)
	auth.SetSessionCookie(w, r, token, int(who.Expire.Sub(who.Start).Seconds()))
	var permissions any = who.Permissions()
	if !value.Truth(permissions) {
		permissions = value.NewDict() // As in Salt.
	}
	return a.returning(w, r, value.NewList(value.DictOf("token", token, "expire", unixSeconds(who.Expire),
		"start", unixSeconds(who.Start), "user", who.Name(), "eauth", who.Eauth, "perms", permissions)))
}

func (a *API) startDeviceLogin(w http.ResponseWriter, r *http.Request) error {
	started, err := a.auth.StartDeviceLogin(r.Context(), a.auth.AddressOf(r))
	if err != nil {
		return err
	}
	return a.reply(w, r, http.StatusOK, value.DictOf(
		"url", started.URL, "code", started.UserCode, "ticket", started.Ticket, "interval", started.Interval))
}

func (a *API) logout(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	if err := a.auth.Logout(r.Context(), who); err != nil {
		return err
	}
	auth.SetSessionCookie(w, r, "", -1)
	return a.returning(w, r, "Your token has been cleared")
}

func (a *API) makeTokens(w http.ResponseWriter, r *http.Request) error {
	chunks, err := a.readChunks(w, r, largestLogin)
	if err != nil {
		return err
	}
	tokens := value.NewList()
	for _, chunk := range chunks {
		if !chunk.Has("eauth") {
			return badField("eauth", "'eauth' is required, with 'username' and 'password'")
		}
		who, token, err := a.auth.OpenSession(r, chunk)
		if err != nil {
			return err
		}
		made := value.DictOf("start", unixSeconds(who.Start), "expire", unixSeconds(who.Expire), "name", who.Name(),
			"eauth", who.Eauth)
		if len(who.Groups()) > 0 {
			made.Set("groups", value.From(who.Groups()))
		}
		made.Set("token", token)
		tokens.Append(made)
	}
	return a.reply(w, r, http.StatusOK, tokens)
}
