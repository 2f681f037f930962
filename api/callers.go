package api

import (
	"net/http"

	"github.com/brine-sh/brine/internal/core/auth"
)

// guarded adapts a handler that needs a caller.
func (a *API) guarded(handle func(w http.ResponseWriter, r *http.Request, who *auth.Identity) error) http.HandlerFunc {
	return a.open(func(w http.ResponseWriter, r *http.Request) error {
		who, err := a.auth.Caller(r)
		if err != nil {
			return err
		}
		return handle(w, r, who)
	})
}

func (a *API) admitAddresses(next http.Handler) http.Handler {
	return a.open(func(w http.ResponseWriter, r *http.Request) error {
		if !a.auth.Admits(r) {
			return failure(http.StatusForbidden, "the address %s is not in authorized_ips", a.auth.AddressOf(r))
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
