package fetch

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire/trust"
)

const maxRedirects = 10

// NewClient returns a client with the host's settings for proxies, certificates and time limits, whose transport is an
// *http.Transport of its own. A caBundle replaces the setting of that name.
func NewClient(call *module.Call, insecure bool, caBundle string) (*http.Client, error) {
	settings, err := decl.Pick[settings](call.Opts())
	if err != nil {
		return nil, err
	}
	settings.CABundle = cmp.Or(caBundle, settings.CABundle)
	return settings.client(Options{Insecure: insecure})
}

func (s settings) client(options Options) (_ *http.Client, err error) {
	config := &tls.Config{InsecureSkipVerify: options.Insecure} // The state said verify_ssl: False.
	if s.CABundle != "" {
		if config.RootCAs, err = trust.ReadAuthorities(s.CABundle); err != nil {
			return nil, fmt.Errorf("ca_bundle: %w", err)
		}
	}
	return &http.Client{
		Timeout: s.RequestTimeout,
		Transport: &http.Transport{
			Proxy: s.proxy, TLSClientConfig: config, TLSHandshakeTimeout: s.ConnectTimeout,
			DialContext: (&net.Dialer{Timeout: s.ConnectTimeout}).DialContext,
			// Some servers label a .tar.gz as gzip-encoded; unpacking it on the way would change its hash.
			DisableCompression: true, DisableKeepAlives: true,
		},
		CheckRedirect: options.checkRedirect,
	}, nil
}

// checkRedirect lets a request leave HTTPS only if a hash will check what it brings, or it asks for no content.
func (o Options) checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer")
	if len(earlier) > maxRedirects {
		return errors.New("too many redirects")
	}
	if earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" && o.Sum.IsZero() && !o.probing {
		return errors.New("it redirects from HTTPS to plain HTTP, and there is no source_hash to check it by")
	}
	return nil
}
