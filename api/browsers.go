package api

import (
	"net/http"
	"slices"

	"github.com/brine-sh/brine/internal/core/auth"
)

// guardBrowsers lets the pages of the listed origins call the API, and keeps all others from doing so with a
// visitor's cookie. Programs send no Origin, and pass.
func (a *API) guardBrowsers(next http.Handler) http.Handler {
	return a.open(func(w http.ResponseWriter, r *http.Request) error {
		origin := r.Header.Get("Origin")
		listed := slices.Contains(a.Origins, origin)
		w.Header().Add("Vary", "Origin")
		if listed {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Allow-Credentials", "true")
			w.Header().Set("Access-Control-Expose-Headers", auth.TokenHeader+", "+cursorHeader)
		}
		isPreflight := r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
		switch {
		case isPreflight && listed:
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
			w.Header().Set("Access-Control-Allow-Headers",
				"Authorization, Cache-Control, Content-Type, Idempotency-Key, Last-Event-ID, X-Auth-Token, X-Requested-With")
			w.Header().Set("Access-Control-Max-Age", "1400")
			w.WriteHeader(http.StatusOK)
		case isPreflight || a.forgeries.Check(r) != nil:
			return errForeignOrigin(origin)
		default:
			next.ServeHTTP(w, r)
		}
		return nil
	})
}

func errForeignOrigin(origin string) error {
	return failure(http.StatusForbidden, "the origin %.200q is not in cors_origin", origin)
}
