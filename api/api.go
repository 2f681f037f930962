// Package api serves salt-api's routes and brine's own, as openapi.yaml describes them.
//
// A handler decodes its request, calls one operation and returns; its error is written in one place, errors.go.
package api

import (
	"crypto/tls"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/core/transfer"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/store"
)

// Options are what the API is built on.
type Options struct {
	Config     *config.Config
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	Auth       *auth.Service
	Monitor    *monitor.Monitor
	Transfers  *transfer.Service
	// Hooks is served under webhook_url, and Dashboard under /ui. Each finds its own callers.
	Hooks, Dashboard http.Handler
	Log              *slog.Logger
}

// API is one server's routes.
type API struct {
	settings
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	auth       *auth.Service
	monitor    *monitor.Monitor
	transfers  *transfer.Service
	log        *slog.Logger
	router     *chi.Mux
	stats      stats
}

// New reads rest_cherrypy, and builds the routes.
func New(o Options) (*API, error) {
	read, err := readSettings(o.Config)
	if err != nil {
		return nil, err
	}
	a := &API{
		settings: read, store: o.Store, dispatcher: o.Dispatcher, auth: o.Auth, monitor: o.Monitor, log: o.Log,
		router: chi.NewRouter(), stats: stats{since: time.Now()}, transfers: o.Transfers,
	}
	a.addRoutes()
	a.mountHooks(o.Hooks)
	a.router.Mount("/ui", o.Dashboard)
	return a, nil
}

func (a *API) addRoutes() {
	r := a.router
	r.Use(a.recoverPanics, a.stats.count, ignoreSpareSlashes)
	r.NotFound(a.open(a.notFound))
	r.MethodNotAllowed(a.open(a.methodNotAllowed))

	r.Get("/", a.open(a.welcome))
	r.Post("/", a.guarded(a.runChunks))
	r.Post("/run", a.open(a.runWithCredentials))
	r.Post("/token", a.open(a.makeTokens))
	if a.auth.HTTP.Sessions {
		r.Get("/login", a.open(a.promptLogin))
		r.Post("/login", a.open(a.login))
		r.Post("/login/device", a.open(a.startDeviceLogin))
		r.Post("/logout", a.guarded(a.logout))
	}
	r.Get("/minions", a.guarded(a.listMinions))
	r.Post("/minions", a.guarded(a.startOnMinions))
	r.Get("/minions/{id}", a.guarded(a.showMinion))
	r.Get("/jobs", a.guarded(a.listJobs))
	r.Get("/jobs/{jid}", a.guarded(a.showJob))
	r.Get("/jobs/{jid}/output", a.guarded(a.jobOutput))
	r.Get("/keys", a.guarded(a.listKeys))
	r.Post("/keys", a.open(a.generateKey))
	r.Get("/keys/{id}", a.guarded(a.showKey))
	r.Get("/events", a.guarded(a.streamEvents))
	r.Get("/events/{id}", a.guarded(a.showEvent))
	r.Get("/ws", a.guarded(a.socketEvents))
	r.Get("/ws/{token}", a.guarded(a.socketEvents))
	r.Get("/stats", a.open(a.showStats))

	r.Post(stream.PathJobs, a.guarded(a.startAndFollow))
	r.Get(stream.PathJobs+"/{jid}", a.guarded(a.attach))
	r.Post(stream.PathUploads, a.guarded(a.upload))
	r.Delete(stream.PathUploads+"/{id}", a.guarded(a.removeUpload))
	r.Get("/traces/{id}", a.guarded(a.showTrace))
	r.Get("/traces/{id}/output", a.guarded(a.traceOutput))
	r.Get("/tokens", a.guarded(a.listTokens))
	r.Post("/tokens", a.guarded(a.createToken))
	r.Delete("/tokens/{name}", a.guarded(a.revokeToken))
	r.Delete("/sessions/{eauth}/{user}", a.guarded(a.revokeSessions))
	r.Get("/audit", a.guarded(a.listAudit))
	a.addMonitoringRoutes()
	a.addFileRoutes()
}

// mountHooks serves rest_cherrypy's webhook_url by a handler that always sees its paths as starting with /hook.
func (a *API) mountHooks(hooks http.Handler) {
	prefix := path.Join("/", a.HookPath)
	a.router.Mount(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if usual := "/hook" + strings.TrimPrefix("/"+strings.TrimLeft(r.URL.Path, "/"), prefix); usual != r.URL.Path {
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = usual, ""
		}
		hooks.ServeHTTP(w, r)
	}))
}

// Public is the handler for Address.
func (a *API) Public() http.Handler {
	handler := a.admitAddresses(a.guardBrowsers(a.router))
	prefix := path.Join("/", a.RootPrefix)
	if prefix == "/" {
		return handler
	}
	return a.open(func(w http.ResponseWriter, r *http.Request) error {
		if !strings.HasPrefix(r.URL.Path+"/", prefix+"/") {
			return errNoRoute
		}
		http.StripPrefix(prefix, handler).ServeHTTP(w, r)
		return nil
	})
}

// Socket is the handler for the server's own socket, whose callers the system names, and where every client is enabled.
func (a *API) Socket() http.Handler {
	forAdministrators := monitor.WithProfiles(a.router)
	return a.open(func(w http.ResponseWriter, r *http.Request) error {
		admitted, err := a.auth.AdmitPeer(r)
		switch {
		case err != nil:
		case auth.SocketCaller(admitted).RequireAdministrator() == nil:
			forAdministrators.ServeHTTP(w, admitted)
		default:
			a.router.ServeHTTP(w, admitted)
		}
		return err
	})
}

// TLSConfig is for Address, or nil if disable_ssl is set. The server's own certificate serves where ssl_crt names none.
func (a *API) TLSConfig(own func(*tls.ClientHelloInfo) (*tls.Certificate, error)) (*tls.Config, error) {
	switch {
	case a.DisableTLS:
		return nil, nil
	case a.CertificateFile == "":
		return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: own}, nil
	}
	files := &certificateFiles{certificate: a.CertificateFile, key: a.KeyFile, chain: a.ChainFile, log: a.log}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: files.current}, files.load()
}

// ignoreSpareSlashes takes //jobs/ for /jobs, as CherryPy does for clients that join paths to a URL by hand. It also
// routes by the escaped path always, so that pathValue can unescape exactly once.
func ignoreSpareSlashes(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		chi.RouteContext(r.Context()).RoutePath = "/" + strings.Trim(r.URL.EscapedPath(), "/")
		next.ServeHTTP(w, r)
	})
}
