package grains

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/netinfo"
)

// lookupTimeout bounds the wait for DNS, which is asked only what /etc/hosts does not say.
const lookupTimeout = 500 * time.Millisecond

func (m machine) network(ctx context.Context, reverseLookups bool, log *slog.Logger) *value.Dict {
	interfaces, err := m.interfaces()
	if err != nil {
		log.Warn("the address grains are empty", "error", err)
	}
	hostname, hosts := m.uname().node, netinfo.ParseHosts(m.text("/etc/hosts"))
	ipv4, ipv6 := netinfo.Addresses(interfaces, netinfo.IPv4), netinfo.Addresses(interfaces, netinfo.IPv6)
	entries := m.entriesFor(ctx, hostname, hosts, log)
	fqdn, addresses := hostname, map[bool][]string{}
	if len(entries) > 0 {
		fqdn = entries[0].Names[0]
	}
	for _, entry := range entries {
		if is4, text := entry.Address.Is4(), entry.Address.String(); !slices.Contains(addresses[is4], text) {
			addresses[is4] = append(addresses[is4], text)
		}
	}
	host, domain, _ := strings.Cut(fqdn, ".")
	grains := value.DictOf(
		"localhost", hostname, "fqdn", fqdn, "host", host, "domain", domain,
		"fqdn_ip4", addresses[true], "fqdn_ip6", addresses[false],
		"fqdns", m.namesOf(ctx, slices.Concat(ipv4, ipv6), hosts, reverseLookups),
		"ipv4", netinfo.Texts(ipv4), "ipv6", netinfo.Texts(ipv6),
	)
	grains.Update(byInterface(interfaces))
	return grains
}

func byInterface(interfaces []netinfo.Interface) *value.Dict {
	hardware, both, only4, only6 := value.NewDict(), value.NewDict(), value.NewDict(), value.NewDict()
	for _, device := range interfaces {
		texts := map[bool][]string{}
		for _, address := range device.Addresses {
			texts[address.Addr().Is4()] = append(texts[address.Addr().Is4()], address.Addr().String())
		}
		if device.HardwareAddress != "" {
			hardware.Set(device.Name, device.HardwareAddress)
		}
		both.Set(device.Name, value.From(slices.Concat(texts[true], texts[false])))
		only4.Set(device.Name, value.From(texts[true]))
		only6.Set(device.Name, value.From(texts[false]))
	}
	return value.DictOf("hwaddr_interfaces", hardware, "ip_interfaces", both, "ip4_interfaces", only4,
		"ip6_interfaces", only6)
}

// entriesFor resolves the machine's own name. While DNS is silent its last answer stands, so that an outage does not
// rename the machine in every file that states write.
func (m machine) entriesFor(
	ctx context.Context, hostname string, hosts []netinfo.HostsEntry, log *slog.Logger,
) []netinfo.HostsEntry {
	own := slices.DeleteFunc(slices.Clone(hosts), func(entry netinfo.HostsEntry) bool { return !entry.HasName(hostname) })
	if len(own) > 0 {
		return own
	}
	answer, err := m.askDNS(ctx, hostname)
	if failure, ok := errors.AsType[*net.DNSError](err); err == nil || ok && failure.IsNotFound {
		m.remember("hostname", hostname, answer)
	} else if answer, ok = m.recall("hostname", hostname); !ok {
		log.Warn("the fqdn grain is the bare host name, which neither /etc/hosts nor DNS resolved", "error", err)
	}
	return netinfo.ParseHosts(answer)
}

// askDNS answers in the form of /etc/hosts.
func (m machine) askDNS(ctx context.Context, hostname string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	canonical, err := m.resolver.LookupCNAME(ctx, hostname)
	if err != nil {
		return "", err
	}
	addresses, err := m.resolver.LookupNetIP(ctx, "ip", canonical)
	var lines strings.Builder
	for _, address := range addresses {
		lines.WriteString(address.Unmap().String() + " " + strings.TrimSuffix(canonical, ".") + "\n")
	}
	return lines.String(), err
}

// namesOf returns the full names of the machine's own addresses.
func (m machine) namesOf(
	ctx context.Context, addresses []netip.Addr, hosts []netinfo.HostsEntry, askDNS bool,
) []string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	found := make([][]string, len(addresses))
	var group sync.WaitGroup
	for i, address := range addresses {
		if !address.IsGlobalUnicast() {
			continue
		}
		if at := slices.IndexFunc(hosts, func(entry netinfo.HostsEntry) bool { return entry.Address == address }); at >= 0 {
			found[i] = hosts[at].Names
		} else if askDNS {
			group.Go(func() { found[i], _ = m.resolver.LookupAddr(ctx, address.String()) })
		}
	}
	group.Wait()
	var names []string
	for _, name := range slices.Concat(found...) {
		if name = strings.TrimSuffix(name, "."); strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// gateways gives the default route's gateway, True if it has none, and False if there is no such route.
func (m machine) gateways() *value.Dict {
	grains := value.DictOf("ip_gw", false, "ip4_gw", false, "ip6_gw", false)
	for _, route := range slices.Backward(netinfo.ParseRoutes(m.text("/proc/net/route"), m.text("/proc/net/ipv6_route"))) {
		if route.Destination.Bits() != 0 {
			continue
		}
		key, gateway := "ip6_gw", any(route.Gateway.String())
		if route.Gateway.Is4() {
			key = "ip4_gw"
		}
		if route.Gateway.IsUnspecified() {
			gateway = true
		}
		grains.Set("ip_gw", true)
		grains.Set(key, gateway)
	}
	return grains
}

// dns prefers systemd-resolved's own file, since /etc/resolv.conf then names only its stub.
func (m machine) dns() *value.Dict {
	text, ok := m.read("/run/systemd/resolve/resolv.conf", "/etc/resolv.conf")
	if !ok {
		return nil
	}
	lists := map[string][]string{}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(strings.ReplaceAll(line, ";", "#"), "#")
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		directive := strings.ToLower(words[0])
		if directive == "search" || directive == "domain" {
			lists[directive] = nil
		}
		for _, word := range words[1:] {
			if !slices.Contains(lists[directive], word) {
				lists[directive] = append(lists[directive], word)
			}
		}
	}
	servers := map[bool][]string{}
	for _, server := range lists["nameserver"] {
		servers[strings.Contains(server, ":")] = append(servers[strings.Contains(server, ":")], server)
	}
	return value.DictOf("dns", value.DictOf(
		"nameservers", lists["nameserver"], "ip4_nameservers", servers[false], "ip6_nameservers", servers[true],
		"sortlist", lists["sortlist"], "domain", strings.Join(lists["domain"], " "), "search", lists["search"],
		"options", lists["options"],
	))
}
