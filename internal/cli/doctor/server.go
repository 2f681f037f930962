package doctor

import (
	"crypto/tls"
	"net/http"
	"time"

	"github.com/brine-sh/brine/api"
	"github.com/brine-sh/brine/internal/cli/client"
	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/migrations"
	"github.com/brine-sh/brine/store"
	"github.com/brine-sh/brine/store/postgres"
)

const renewWithin = 14 * 24 * time.Hour

func (e *examination) checkServer() {
	warnings, accessErr := auth.Check(e.cfg)
	for _, warning := range warnings {
		e.note(Warning, "config", warning, "correct external_auth")
	}
	_, fleetErr := config.Read[fleet.Settings](e.cfg)
	listener, listenerErr := decl.Pick[api.ListenerSettings](e.cfg.Opts.GetDict("rest_cherrypy"))
	for _, err := range []error{accessErr, fleetErr, listenerErr} {
		if err != nil {
			e.badConfig(err)
		}
	}
	e.checkCertificate(listener)
	e.checkDatabase()
	if reply, err := client.OverSocket(e.cfg.SocketPath()).Do(e.ctx, http.MethodGet, "/readyz", nil); err != nil {
		e.note(Fault, "server", err.Error(), "start it with `systemctl start brine-server`, and read its log")
	} else {
		_ = reply.Close()
		e.pass("server", "running, and ready")
		e.checkExtensions()
	}
}

func (e *examination) checkCertificate(listener api.ListenerSettings) {
	if listener.DisableTLS {
		e.note(Warning, "certificate", "the API is plain HTTP", "remove disable_ssl, unless a proxy in front provides TLS")
		return
	} else if listener.CertificateFile == "" {
		e.pass("certificate", "the API uses the server's own; webhook senders need ssl_crt to name one that they trust")
		return
	}
	pair, err := tls.LoadX509KeyPair(listener.CertificateFile, listener.KeyFile)
	if err != nil {
		e.note(Fault, "certificate", err.Error(), "make ssl_crt and ssl_key name a certificate and its own key, as PEM")
		return
	}
	const renew = "renew it; the server takes up the new files by itself"
	switch ends := pair.Leaf.NotAfter; {
	case time.Now().After(ends):
		e.note(Fault, "certificate", listener.CertificateFile+" expired on "+ends.Format(time.DateOnly), renew)
	case time.Until(ends) < renewWithin:
		e.note(Warning, "certificate", listener.CertificateFile+" expires on "+ends.Format(time.DateOnly), renew)
	default:
		e.pass("certificate", "valid until %s", ends.Format(time.DateOnly))
	}
}

func (e *examination) checkDatabase() {
	database, err := postgres.Reach(e.ctx, e.cfg, e.log)
	if err != nil {
		e.note(Fault, "database", err.Error(), "do as this says, or name a database in database_url")
		return
	}
	defer database.Close()
	facts, err := store.Inspect(e.ctx, database.URL)
	if err != nil {
		e.note(Fault, "database", err.Error(), "check database_url, that Postgres is up, and its pg_hba.conf")
		return
	}
	switch _, err := migrations.Pending(facts.Migrations); {
	case err != nil:
		e.note(Fault, "database", err.Error(), "upgrade brine on this host, or restore a backup from before the upgrade")
	case facts.ReadOnly:
		e.note(Fault, "database", "it is read-only", "make database_url name the primary")
	case !facts.Durable:
		e.note(Fault, "database", "a crash can lose events that were acknowledged", "turn on fsync and synchronous_commit")
	default:
		e.pass("database", "Postgres %s, with %d migrations applied", facts.Version, len(facts.Migrations))
	}
	e.checkClock(facts.Skew, "the database's")
}
