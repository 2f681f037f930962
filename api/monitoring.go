package api

import "net/http"

func (a *API) addMonitoringRoutes() {
	a.router.Get("/healthz", a.monitor.Health)
	a.router.Get("/readyz", a.monitor.Readiness)
	a.router.Get("/metrics", a.open(a.showMetrics))
}

func (a *API) showMetrics(w http.ResponseWriter, r *http.Request) error {
	if !a.OpenStats {
		if _, err := a.auth.Caller(r); err != nil {
			return err
		}
	}
	a.monitor.Metrics().ServeHTTP(w, r)
	return nil
}
