// Package web serves the dashboard: pages rendered on the server, with a Go file and a template for each.
//
// A page reads through auth.Reader and acts through auth.Service.Start, as the API does. Its one script keeps a page
// live by fetching the same address again, so every view works without it, and has an address that can be shared.
package web

import (
	"html/template"
	"log/slog"
	"net/http"
	"path"
	"regexp"
	"sync"

	"github.com/brine-sh/brine/internal/core/action"
	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/store"
)

// Path is where the dashboard is mounted.
const Path = "/ui"

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Options are what the dashboard is built on.
type Options struct {
	Config     *config.Config
	Roster     *roster.Roster
	Auth       *auth.Service
	Dispatcher *dispatch.Dispatcher
	Runs       *orchestrate.Orchestrator
	Fleet      *fleet.Fleet
	Hooks      action.Hooks
	Refusals   *monitor.Refusals
	Log        *slog.Logger
}

type dashboard struct {
	Options
	// base is Path as a browser sees it, under any root_prefix.
	base      string
	templates func() map[string]*template.Template
	tally     eventTally
	linkToOne *regexp.Regexp
}

// New returns the handler for Path and all under it.
func New(o Options) http.Handler {
	d := &dashboard{
		Options: o, base: path.Join("/", o.Config.Opts.GetDict("rest_cherrypy").GetString("root_prefix"), Path),
	}
	d.linkToOne = linkToOne(d.base)
	d.templates = sync.OnceValue(d.parseTemplates)
	routes := http.NewServeMux()
	for pattern, handler := range d.routes() {
		routes.Handle(pattern, handler)
	}
	// The origins in cors_origin may call the API, but not send the dashboard's forms.
	return withPolicy(http.NewCrossOriginProtection().Handler(routes))
}

func (d *dashboard) routes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /ui/assets/{name}":             serveAsset,
		"GET /ui/login":                     d.open((*visit).showLogin),
		"POST /ui/login":                    d.open((*visit).login),
		"GET " + auth.SSOPath:               d.open((*visit).startSSO),
		"GET " + auth.SSOPath + "/callback": d.open((*visit).finishSSO),
		"POST /ui/logout":                   d.guarded((*visit).logout),

		"GET /ui":                      d.guarded((*visit).overview),
		"GET /ui/{$}":                  d.guarded((*visit).overview),
		"GET /ui/events":               d.guarded((*visit).events),
		"GET /ui/events/{id}":          d.guarded((*visit).event),
		"GET /ui/events/{id}/payload":  d.guarded((*visit).downloadPayload),
		"POST /ui/events/{id}/replay":  d.guarded((*visit).replay),
		"GET /ui/refused":              d.guarded((*visit).refused),
		"GET /ui/jobs":                 d.guarded((*visit).jobs),
		"GET /ui/jobs/{jid}":           d.guarded((*visit).job),
		"GET /ui/jobs/{jid}/result":    d.guarded((*visit).downloadResult),
		"POST /ui/jobs/{jid}/{action}": d.guarded((*visit).steerJob),
		"GET /ui/runs":                 d.guarded((*visit).runs),
		"GET /ui/runs/{jid}":           d.guarded((*visit).job),
		"GET /ui/agents":               d.guarded((*visit).agents),
		"GET /ui/agents/{id}":          d.guarded((*visit).agent),
		"GET /ui/drift":                d.guarded((*visit).drift),
		"GET /ui/keys":                 d.guarded((*visit).keys),
		"POST /ui/keys":                d.guarded((*visit).decideKey),
		"POST /ui/join":                d.guarded((*visit).makeJoinToken),
		"POST /ui/join/{id}/revoke":    d.guarded((*visit).revokeJoinToken),
		"GET /ui/actions":              d.guarded((*visit).actions),
		"POST /ui/actions":             d.guarded((*visit).postAction),
		"GET /ui/command":              d.guarded((*visit).previewCommand),
		"POST /ui/command":             d.guarded((*visit).sendCommand),
		"/":                            d.guarded(func(*visit) error { return store.ErrNotFound }),
	}
}

func withPolicy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
