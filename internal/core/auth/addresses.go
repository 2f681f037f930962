package auth

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// HTTPSettings are those under rest_cherrypy that say who may call, and from where.
type HTTPSettings struct {
	_ struct{} `under:"rest_cherrypy"`

	Sessions   bool      `arg:"enable_sessions" default:"true" help:"Serve /login and /logout. With False there is no single sign-on either."`
	Authorised []network `arg:"authorized_ips" unset:"all" help:"The only addresses or networks that are served."`
	Proxies    []network `arg:"trusted_proxies" help:"The addresses or networks whose X-Forwarded-For is believed. Set it behind a proxy, or all clients count as one address."`
	LoginFrom  *loginACL `arg:"api_acl" help:"Limits the addresses from which users may log in."`
}

// network is an address, a network, or "*" for all.
type network struct {
	prefix netip.Prefix
	all    bool
}

// UnmarshalValue implements decl.Unmarshaler.
func (n *network) UnmarshalValue(v any) (err error) {
	text := value.Str(v)
	if n.all = text == "*"; n.all {
		return nil
	}
	if address, err := netip.ParseAddr(text); err == nil {
		n.prefix = netip.PrefixFrom(address, address.BitLen())
	} else if n.prefix, err = netip.ParsePrefix(text); err != nil {
		return fmt.Errorf("must be an address or a network, not %q", text)
	}
	return nil
}

func contains(networks []network, address string) bool {
	parsed, _ := netip.ParseAddr(address) // What is no address is in no network.
	for _, n := range networks {
		if n.all || n.prefix.Contains(parsed) {
			return true
		}
	}
	return false
}

type loginACL struct {
	_ struct{} `under:"rest_cherrypy" prefix:"api_acl:"`

	Users map[string][]network `arg:"users" help:"For each user, or '*' for the rest, the addresses or networks from which they may log in. A name has no backend before it."`
}

// AddressOf is the peer's address or, behind trusted proxies, the address from which the first of them was called.
func (s *Service) AddressOf(r *http.Request) string {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		forwarded, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !contains(s.HTTP.Proxies, address) {
			break
		}
		address = forwarded.Unmap().WithZone("").String()
	}
	return address
}

// Admits applies authorized_ips.
func (s *Service) Admits(r *http.Request) bool {
	return len(s.HTTP.Authorised) == 0 || contains(s.HTTP.Authorised, s.AddressOf(r))
}

func readHTTPSettings(cfg *config.Config) (HTTPSettings, error) {
	const section = "rest_cherrypy"
	read, err := decl.Pick[HTTPSettings](cfg.Opts.GetDict(section))
	if err != nil {
		err = fmt.Errorf("%s: %s: %w", cfg.Where(section), section, err)
	}
	return read, err
}
