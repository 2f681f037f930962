package fetch

import (
	"net/http"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Transport returns a new transport with the host's settings for proxies, certificates and connecting.
func Transport(call *module.Call, insecure bool) (*http.Transport, error) {
	settings, err := decl.Pick[settings](call.Opts())
	if err != nil {
		return nil, err
	}
	client, err := settings.client(Options{Insecure: insecure})
	if err != nil {
		return nil, err
	}
	return client.Transport.(*http.Transport), nil
}
