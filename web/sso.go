package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/brine-sh/brine/internal/core/auth"
)

// ticketCookie is followed by the login's state. So a callback counts only in the browser that started it, and each
// tab has its own.
const ticketCookie = "brine_sso_"

// longestNext keeps the cookie within what browsers store.
const longestNext = 1000

func (v *visit) setTicket(state, content string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: ticketCookie + state, Value: content, Path: v.link("login", "sso", "callback"), MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: auth.IsSecure(v.r),
	})
}

func (v *visit) startSSO() error {
	started, err := v.Auth.StartBrowserLogin(v.ctx)
	if errors.Is(err, auth.ErrNoSSO) {
		return refusal(http.StatusNotFound, "%v", err)
	} else if err != nil {
		return v.showLoginForm(v.explain(err))
	}
	kept := url.Values{"ticket": {started.Ticket}}
	if next := v.param("next"); len(next) <= longestNext {
		kept.Set("next", next)
	}
	v.setTicket(started.State, kept.Encode(), int(auth.TicketLife.Seconds()))
	return v.goTo(started.URL, "")
}

func (v *visit) finishSSO() error {
	cookie, err := v.r.Cookie(ticketCookie + v.param("state"))
	if err != nil {
		return v.showLoginForm(&problem{
			http.StatusBadRequest, "This login was not started in this browser, or took too long. Start it again.",
		})
	}
	v.setTicket(v.param("state"), "", -1)
	kept, _ := url.ParseQuery(cookie.Value) // What cannot be read has no ticket, and is refused.
	v.r.Form = url.Values{"next": {kept.Get("next")}}
	if code := v.param("error"); code != "" {
		return v.showLoginForm(&problem{
			http.StatusUnauthorized, fmt.Sprintf("The provider answered %.100s. %.300s", code, v.param("error_description")),
		})
	}
	who, token, err := v.Auth.Login(v.ctx, auth.Credentials{
		Eauth: auth.EauthSSO, Ticket: kept.Get("ticket"), Code: v.param("code"),
	}, v.Auth.AddressOf(v.r))
	if errors.Is(err, auth.ErrBadCredentials) {
		err = refusal(http.StatusUnauthorized, "That login was refused here. An administrator can see why with brine audit.")
	}
	if err != nil {
		return v.showLoginForm(v.explain(err))
	}
	return v.enter(who, token)
}
