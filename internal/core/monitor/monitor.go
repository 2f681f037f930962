// Package monitor lets an operator watch a server: health checks, Prometheus metrics, and a log line for each job.
package monitor

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const databaseTimeout = 3 * time.Second

// Monitor counts what this server does. Sum its counters over the servers; its gauges are the same on each.
type Monitor struct {
	store    *store.Store
	log      *slog.Logger
	registry *prometheus.Registry

	reactions, jobs  *prometheus.CounterVec
	hookSeconds      *prometheus.HistogramVec
	reactionDelay    prometheus.Histogram
	jobSecondsByKind *prometheus.HistogramVec
}

// New returns a monitor with a registry of its own.
func New(db *store.Store, log *slog.Logger) *Monitor {
	registry := prometheus.NewRegistry()
	registry.MustRegister(vitals{db}, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	made := promauto.With(registry)
	histogram := func(name, help string, buckets int) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 4, buckets)}
	}
	m := &Monitor{
		store: db, log: log, registry: registry,
		reactions: made.NewCounterVec(prometheus.CounterOpts{
			Name: "brine_reactions_total", Help: "Reactions settled, by outcome.",
		}, []string{"status"}),
		jobs: made.NewCounterVec(prometheus.CounterOpts{
			Name: "brine_jobs_total", Help: "Jobs ended, by outcome.",
		}, []string{"kind", "status"}),
		hookSeconds: made.NewHistogramVec(histogram("brine_hook_seconds",
			"Time to answer a hook, by HTTP status.", 8), []string{"code"}),
		reactionDelay: made.NewHistogram(histogram("brine_reaction_delay_seconds",
			"Time from an event until a worker took up its reaction.", 11)),
		jobSecondsByKind: made.NewHistogramVec(histogram("brine_job_seconds", "Time from a job's start to its end.",
			13), []string{"kind"}),
	}
	m.startAtZero()
	return m
}

// startAtZero makes each series exist before its first count, which increase() would otherwise miss.
func (m *Monitor) startAtZero() {
	for _, status := range []string{
		store.ReactionDispatched, store.ReactionEmpty, store.ReactionFailed, store.ReactionSuppressed,
	} {
		m.reactions.WithLabelValues(status)
	}
	for _, kind := range []string{wire.KindModule, wire.KindRunner, wire.KindWheel} {
		m.jobSecondsByKind.WithLabelValues(kind)
		for _, status := range []string{store.JobSucceeded, store.JobFailed, store.JobCancelled} {
			m.jobs.WithLabelValues(kind, status)
		}
	}
	for _, code := range strings.Fields("200 400 401 403 405 409 413 415 422 424 503") {
		m.hookSeconds.WithLabelValues(code)
	}
}

// TimeHooks measures the handler of hooks.
func (m *Monitor) TimeHooks(hooks http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.hookSeconds, hooks)
}

// CountReactions takes reactions that have been committed.
func (m *Monitor) CountReactions(settled []store.PendingReaction) {
	for _, reaction := range settled {
		m.reactions.WithLabelValues(store.ReactionOutcome(reaction.Status, reaction.Failed())).Inc()
		m.reactionDelay.Observe(reaction.Age.Seconds())
	}
}

// OnEnded counts and logs jobs, once their end has been committed.
func (m *Monitor) OnEnded(ctx context.Context, tx *store.Tx, jobs []store.Job) error {
	tx.AfterCommit(func() {
		for _, job := range jobs {
			m.jobs.WithLabelValues(job.Kind, job.Status).Inc()
			m.jobSecondsByKind.WithLabelValues(job.Kind).Observe(job.EndedAt.Sub(job.CreatedAt).Seconds())
			level := slog.LevelInfo
			if job.Status == store.JobSucceeded {
				level = slog.LevelDebug
			}
			m.log.Log(ctx, level, "a job has ended", "jid", job.JID, "status", job.Status, "function", job.Function,
				"user", job.User, "event", job.CauseEvent, "parent", job.ParentJID)
		}
	})
	return nil
}

// Metrics serves Prometheus's format. While the database is away it still gives this server's own figures.
func (m *Monitor) Metrics() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Health answers for as long as the process serves.
func (*Monitor) Health(w http.ResponseWriter, _ *http.Request) {
	_, _ = fmt.Fprintln(w, "ok")
}

// Readiness answers 503 while the server could not store a hook.
func (m *Monitor) Readiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), databaseTimeout)
	defer cancel()
	if err := m.store.Ping(ctx); err != nil {
		http.Error(w, "the database cannot be used", http.StatusServiceUnavailable)
		return
	}
	m.Health(w, r)
}
