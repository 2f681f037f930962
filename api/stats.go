package api

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

// stats counts this server's requests.
type stats struct {
	since          time.Time
	total, current atomic.Int64
}

func (s *stats) count(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.total.Add(1)
		s.current.Add(1)
		defer s.current.Add(-1)
		next.ServeHTTP(w, r)
	})
}

// showStats keeps CherryPy's names, which monitoring scripts read.
func (a *API) showStats(w http.ResponseWriter, r *http.Request) error {
	if !a.OpenStats {
		if _, err := a.auth.Caller(r); err != nil {
			return err
		}
	}
	total, uptime := int(a.stats.total.Load()), time.Since(a.stats.since).Seconds()
	return a.reply(w, r, http.StatusOK, value.DictOf("CherryPy Applications", value.DictOf(
		"Enabled", true, "Start Time", unixSeconds(a.stats.since), "Current Time", unixSeconds(time.Now()),
		"Uptime", uptime,
		"Total Requests", total, "Current Requests", int(a.stats.current.Load()),
		"Requests/Second", float64(total)/uptime)))
}
