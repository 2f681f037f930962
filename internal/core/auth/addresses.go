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
	Sessions   bool      `arg:"enable_sessions" default:"true" help:"Serve /login and /logout."`
	Authorised []network `arg:"authorized_ips" help:"If set, the only addresses or networks that are served."`
	Proxies    []network `arg:"trusted_proxies" help:"The addresses or networks whose X-Forwarded-For is believed."`
	LoginFrom  *loginACL `arg:"api_acl" help:"Under users: the addresses from which each may log in."`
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
	Users map[string][]network `arg:"users" help:"By user, or '*' for the rest."`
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
