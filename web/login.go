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

// sendToLogin has the login lead back to the page that was wanted. For a form that is the page that held it.
func (v *visit) sendToLogin() {
	next, notice := strings.TrimPrefix(v.r.URL.RequestURI(), Path), ""
	if v.isPost() {
		next = ""
		if held, err := url.Parse(v.r.Referer()); err == nil && strings.HasPrefix(held.Path+"/", v.base+"/") {
			next = strings.TrimPrefix(held.RequestURI(), v.base)
		}
		if !v.isScript() && v.r.URL.Path != Path+"/logout" {
			notice = "Your session had ended, so nothing was done. Log in and try again."
		}
	}
	next = strings.TrimPrefix(v.within(next), v.base)
	_ = v.goTo(v.link("login")+"?"+url.Values{"next": {next}}.Encode(), notice) // A redirect does not fail.
}

// showLogin also takes a link with a token, or with one that works once, as `brine dev` prints. It takes neither from
// another site, which could otherwise put a visitor into an account of its choice.
func (v *visit) showLogin() error {
	offered := v.param("token")+v.param("salt_token")+v.param("once") != ""
	if site := v.r.Header.Get("Sec-Fetch-Site"); offered && (site == "" || site == "none") {
		return v.login()
	}
	// Another tab may have logged in since this one was sent here.
	if next := v.param("next"); next != "" && !offered {
		if _, err := v.Auth.Caller(v.r); err == nil {
			return v.goTo(v.within(next), "")
		}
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

// within turns any text into an address inside the dashboard. It drops a token, which would outrank the new session.
func (d *dashboard) within(next string) string {
	parsed, err := url.Parse(next)
	if err != nil {
		return d.link()
	}
	inside := url.URL{Path: path.Clean("/" + parsed.Path), RawQuery: parsed.RawQuery, Fragment: parsed.Fragment}
	if strings.HasPrefix(inside.Path, "/login") {
		return d.link()
	}
	if query := parsed.Query(); query.Has("token") || query.Has("salt_token") {
		query.Del("token")
		query.Del("salt_token")
		inside.RawQuery = query.Encode()
	}
	inside.Path = d.base + inside.Path
	return inside.String()
}

func (v *visit) logout() error {
	if err := v.Auth.Logout(v.ctx, v.who); err != nil {
		return err
	}
	auth.SetSessionCookie(v.w, v.r, "", -1)
	return v.goTo(v.link("login"), "")
}
