package docker_test

import (
	"cmp"
	"maps"
	"net/http"
	"net/netip"
	"slices"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
)

func (f *fake) createNetwork(r *http.Request) answer {
	var request struct {
		network.CreateRequest
		CheckDuplicate bool
	}
	if err := strictly(r, &request); err != nil {
		return answer{400, err.Error()}
	} else if request.Driver == "missing" {
		return answer{404, `plugin "missing" not found`}
	}
	ipam, ipv6 := *cmp.Or(request.IPAM, &network.IPAM{}), *cmp.Or(request.EnableIPv6, new(false))
	ipam.Driver = cmp.Or(ipam.Driver, "default")
	for _, spare := range map[bool][]string{false: {"172.18.0.0/16"}, true: {"172.18.0.0/16", "fd00:18::/64"}}[ipv6] {
		subnet := netip.MustParsePrefix(spare)
		if !slices.ContainsFunc(ipam.Config,
			func(pool network.IPAMConfig) bool { return pool.Subnet.Addr().Is4() == subnet.Addr().Is4() }) {
			ipam.Config = append(ipam.Config, network.IPAMConfig{Subnet: subnet, Gateway: subnet.Addr().Next()})
		}
	}
	for i, pool := range ipam.Config {
		if f.api >= 52 {
			ipam.Config[i].Gateway = cmp.Or(pool.Gateway, pool.Subnet.Addr().Next())
		}
	}
	f.Networks[request.Name] = &network.Inspect{Network: network.Network{
		Name: request.Name, ID: f.id(), Driver: cmp.Or(request.Driver, "bridge"), Scope: cmp.Or(request.Scope,
			"local"), IPAM: ipam,
		EnableIPv4: true, EnableIPv6: ipv6, Internal: request.Internal, Attachable: request.Attachable,
		Ingress: request.Ingress, Options: under(request.Options, nil), Labels: under(request.Labels, nil),
	}}
	return answer{201, network.CreateResponse{ID: f.Networks[request.Name].ID}}
}

func (f *fake) connect(r *http.Request, n *network.Inspect, joining bool) answer {
	var request network.ConnectRequest
	if err := strictly(r, &request); err != nil {
		return answer{400, err.Error()}
	}
	c, settings := f.container(request.Container), cmp.Or(request.EndpointConfig, &network.EndpointSettings{})
	fixed := cmp.Or(settings.IPAMConfig, &network.EndpointIPAMConfig{}).IPv4Address
	switch {
	case c == nil:
		return answer{404, "No such container: " + request.Container}
	case !joining && c.networks()[n.Name] == nil:
		return answer{500, "container is not connected to network " + n.Name}
	case !joining:
		delete(c.networks(), n.Name)
	case c.networks()[n.Name] != nil && c.State.Running:
		return answer{403, "endpoint already exists in network " + n.Name}
	case slices.Contains([]container.NetworkMode{"none", "host"}, c.HostConfig.NetworkMode):
		return answer{
			400, "container cannot be connected to multiple networks with one of the networks in private (none) mode",
		}
	case fixed.IsValid() && !slices.ContainsFunc(n.IPAM.Config, func(pool network.IPAMConfig) bool {
		return pool.Subnet.Contains(fixed)
	}):
		return answer{400, "no configured subnet contains IP address " + fixed.String()}
	default:
		c.networks()[n.Name] = settings
	}
	return answer{200, nil}
}

func (f *fake) networks(r *http.Request, name, action string) answer {
	all := slices.Collect(maps.Values(f.Networks))
	at := slices.IndexFunc(all, func(n *network.Inspect) bool { return n.Name == name || n.ID == name })
	switch {
	case name == "":
		return answer{200, all}
	case name == "create":
		return f.createNetwork(r)
	case name == "prune":
		return answer{200, network.PruneReport{}}
	case at < 0:
		return answer{404, "network " + name + " not found"}
	case r.Method == http.MethodPost:
		return f.connect(r, all[at], action == "POST connect")
	}
	shown := *all[at]
	shown.Containers = map[string]network.EndpointResource{}
	for id, c := range f.Containers {
		if c.networks()[shown.Name] != nil && c.State.Running {
			shown.Containers[id] = network.EndpointResource{Name: c.Name[1:]}
		}
	}
	switch {
	case r.Method == http.MethodGet:
		return answer{200, shown}
	case len(shown.Containers) > 0:
		return answer{403, "network has active endpoints"}
	}
	delete(f.Networks, shown.Name)
	return answer{204, nil}
}
