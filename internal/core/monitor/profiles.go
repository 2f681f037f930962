package monitor

import (
	"net/http"
	"net/http/pprof"
	"strings"
)

const profilesPrefix = "/debug/pprof/"

// WithProfiles adds Go's profiles to a handler. They show memory, so they are for administrators on the socket alone.
func WithProfiles(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name, isProfile := strings.CutPrefix(r.URL.Path, profilesPrefix); {
		case !isProfile:
			next.ServeHTTP(w, r)
		case name == "profile":
			pprof.Profile(w, r)
		case name == "trace":
			pprof.Trace(w, r)
		default:
			pprof.Index(w, r)
		}
	})
}
