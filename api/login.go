package api

import (
	"net/http"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

func (a *API) promptLogin(w http.ResponseWriter, r *http.Request) error {
	if a.wantsApp(r) {
		return a.serveApp(w, r)
	}
	w.Header().Set("WWW-Authenticate", "Session")
	return a.reply(w, r, http.StatusOK, value.DictOf("status", nil, "return", "Please log in"))
}

// OpenSession logs in by the credentials in a chunk: eauth, and username and password, or token.
func (a *API) OpenSession(r *http.Request, chunk *value.Dict) (who *auth.Identity, token string, err error) {
	offered, err := decl.Pick[auth.Credentials](chunk)
	if err != nil {
		return nil, "", err
	}
	if err := a.checkLoginAddress(r, offered); err != nil {
		return nil, "", err
	}
	return a.auth.Login(r.Context(), offered, a.addressOf(r))
}

func (a *API) login(w http.ResponseWriter, r *http.Request) error {
	chunk, err := a.readChunk(w, r)
	if err != nil {
		return err
	}
	who, token, err := a.OpenSession(r, chunk)
	if err != nil {
		return err
	}
	w.Header().Set(tokenHeader, token)
	SetSessionCookie(w, r, token, int(who.Expire.Sub(who.Start).Seconds()))
	var permissions any = who.Permissions()
	if !value.Truth(permissions) {
		permissions = value.NewDict() // As in Salt.
	}
	return a.returning(w, r, value.NewList(value.DictOf("token", token, "expire", unixSeconds(who.Expire),
		"start", unixSeconds(who.Start), "user", who.Name(), "eauth", who.Eauth, "perms", permissions)))
}

// SetSessionCookie has a browser keep a token for some seconds, or forget it if they are negative.
func SetSessionCookie(w http.ResponseWriter, r *http.Request, token string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: token, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (a *API) logout(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	if err := a.auth.Logout(r.Context(), who); err != nil {
		return err
	}
	SetSessionCookie(w, r, "", -1)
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
		who, token, err := a.OpenSession(r, chunk)
		if err != nil {
			return err
		}
		made := value.DictOf("start", unixSeconds(who.Start), "expire", unixSeconds(who.Expire), "name", who.Name(), "eauth", who.Eauth)
		if len(who.Groups()) > 0 {
			made.Set("groups", value.From(who.Groups()))
		}
		made.Set("token", token)
		tokens.Append(made)
	}
	return a.reply(w, r, http.StatusOK, tokens)
}
