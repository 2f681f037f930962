package web

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/value"
)

type loginPage struct {
	Backends              []string
	Eauth, Username, Next string
	Problem, SSO          string
}

func (v *visit) sendToLogin() {
	address := v.link("login")
	if !v.isPost() {
		address += "?" + url.Values{"next": {strings.TrimPrefix(v.r.URL.RequestURI(), Path)}}.Encode()
	}
	http.Redirect(v.w, v.r, address, http.StatusSeeOther)
}

// showLogin also takes a link with a token, or with one that works once, as `brine dev` prints. It takes neither from
// another site, which could otherwise put a visitor into an account of its choice.
func (v *visit) showLogin() error {
	if site := v.r.Header.Get("Sec-Fetch-Site"); v.param("token")+v.param("once") != "" && (site == "" || site == "none") {
		return v.login()
	}
	return v.showLoginForm(&problem{Status: http.StatusOK})
}

func (v *visit) showLoginForm(told *problem) error {
	form := loginPage{
		Eauth: v.r.FormValue("eauth"), Username: v.r.FormValue("username"), Next: v.r.FormValue("next"),
		Problem: told.Message, SSO: v.Auth.SSOLink(),
	}
	if v.Auth.HTTP.Sessions {
		form.Backends = v.Auth.PasswordBackends()
	}
	return v.show(page{Template: "login", Title: "Log in", Status: told.Status, Data: form})
}

func (v *visit) login() error {
	who, token, err := v.admit()
	if err != nil {
		return v.showLoginForm(v.explain(err))
	}
	return v.enter(who, token)
}

// enter gives the browser its session, and sends it to the page that it had asked for.
func (v *visit) enter(who *auth.Identity, token string) error {
	seconds := 0
	if !who.Expire.IsZero() {
		seconds = int(time.Until(who.Expire).Seconds())
	}
	auth.SetSessionCookie(v.w, v.r, token, seconds)
	return v.goTo(v.within(v.r.FormValue("next")), "")
}

func (v *visit) admit() (who *auth.Identity, token string, err error) {
	if once := v.param("once"); once != "" {
		return v.Auth.Exchange(v.ctx, once, v.Auth.AddressOf(v.r))
	}
	if token = strings.TrimSpace(v.r.FormValue("token")); token != "" {
		carrying := v.r.Clone(v.ctx)
		carrying.Header.Set(auth.TokenHeader, token)
		who, err = v.Auth.Caller(carrying)
		return who, token, err
	}
	if !v.Auth.HTTP.Sessions {
		return nil, "", auth.ErrBadCredentials
	}
	form := v.r.PostForm
	return v.Auth.OpenSession(v.r,
		value.DictOf("eauth", form.Get("eauth"), "username", form.Get("username"), "password", form.Get("password")))
}

// within turns any text into an address inside the dashboard.
func (d *dashboard) within(next string) string {
	parsed, err := url.Parse(next)
	if err != nil {
		return d.link()
	}
	return (&url.URL{Path: d.base + path.Clean("/"+parsed.Path), RawQuery: parsed.RawQuery}).String()
}

func (v *visit) logout() error {
	if err := v.Auth.Logout(v.ctx, v.who); err != nil {
		return err
	}
	auth.SetSessionCookie(v.w, v.r, "", -1)
	return v.goTo(v.link("login"), "")
}
