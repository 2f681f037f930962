package monitor

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/brine-sh/brine/internal/core/drift"
	"github.com/brine-sh/brine/store"
)

// vitals reads the installation's gauges from the database at each scrape.
type vitals struct {
	store *store.Store
}

// Describe implements prometheus.Collector. Describing nothing allows gauges to be absent while the database is.
func (vitals) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (v vitals) Collect(metrics chan<- prometheus.Metric) {
	gauge := func(name, help string, figure float64) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, figure)
	}
	ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
	defer cancel()
	const upHelp = "Whether this server can use the database."
	now, err := v.store.Vitals(ctx)
	if err != nil {
		gauge("brine_database_up", upHelp, 0)
		return
	}
	gauge("brine_database_up", upHelp, 1)
	gauge("brine_backlog", "Reactions that are pending.", float64(now.Backlog))
	gauge("brine_backlog_age_seconds", "The age of the oldest pending reaction's event.", now.BacklogAge.Seconds())
	gauge("brine_agents_online", "Agents that are connected to any server.", float64(now.AgentsOnline))
	gauge("brine_agents_accepted", "Agents whose keys are accepted.", float64(now.AgentsAccepted))
	gauge("brine_keys_pending", "Keys that wait for a decision.", float64(now.KeysPending))
	gauge("brine_jobs_running", "Jobs that are running.", float64(now.JobsRunning))
	gauge("brine_jobs_waiting", "Runs that wait for an approval.", float64(now.JobsWaiting))
	gauge("brine_servers", "Servers that share the database.", float64(now.Servers))
	if counts, err := v.store.DriftCounts(ctx); err == nil {
		standing := prometheus.NewDesc("brine_drift_agents", "Accepted agents, by how they stand against their highstate.",
			[]string{"status"}, nil)
		for _, status := range drift.Statuses() {
			metrics <- prometheus.MustNewConstMetric(standing, prometheus.GaugeValue, float64(counts[status]), status)
		}
	}
}
