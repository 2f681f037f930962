package jinja

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// address is an IP address, perhaps with the length of its network's prefix.
type address struct {
	netip.Addr
	bits      int
	hasPrefix bool
}

func (a address) String() string {
	if a.hasPrefix {
		return a.Addr.String() + "/" + strconv.Itoa(a.bits)
	}
	return a.Addr.String()
}

func (a address) network() netip.Prefix { return netip.PrefixFrom(a.Addr, a.bits).Masked() }

func parseAddress(v any) (address, bool) {
	if n, ok := v.(int); ok && n >= 0 && n <= math.MaxUint32 {
		v = netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(n)))).String()
	}
	text, _ := value.AsString(v)
	host, suffix, hasPrefix := strings.Cut(text, "/")
	ip, err := netip.ParseAddr(host)
	if err != nil || !hasPrefix {
		return address{ip, ip.BitLen(), false}, err == nil
	}
	if mask, err := netip.ParseAddr(suffix); err == nil && mask.Is4() && ip.Is4() {
		// A net mask, or its inverse.
		pattern := binary.BigEndian.Uint32(mask.AsSlice())
		if pattern != 0 && pattern>>31 == 0 {
			pattern = ^pattern
		}
		return address{ip, bits.OnesCount32(pattern), true}, bits.OnesCount32(pattern)+bits.TrailingZeros32(pattern) == 32
	}
	size, err := strconv.ParseUint(suffix, 10, 8)
	return address{ip, int(size), true}, err == nil && int(size) <= ip.BitLen()
}

func (a address) within(networks string) bool {
	return slices.ContainsFunc(strings.Fields(networks), func(network string) bool {
		return netip.MustParsePrefix(network).Contains(a.WithZone(""))
	})
}

// is tests one of Salt's options, by the ranges of Python's ipaddress. Salt ignores an option that it does not know.
func (a address) is(option string) bool {
	switch option {
	case "private":
		return a.within(`0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 192.0.0.170/31
			192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
			::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10`)
	case "global", "public":
		return !a.is("private")
	case "link-local", "linklocal", "ll", "link_local":
		return a.IsLinkLocalUnicast()
	case "loopback", "lo":
		return a.IsLoopback()
	case "multicast":
		return a.IsMulticast()
	case "reserved":
		return a.within("240.0.0.0/4") || a.Is6() && !a.within("2000::/3 fc00::/7 fe80::/9 ff00::/8")
	case "site-local", "sl", "site_local":
		return a.within("fec0::/10")
	case "unspecified":
		return a.IsUnspecified()
	}
	return true
}

// addresses returns the inputs that are addresses of the version, if it is not 0, and meet the options: IPv4 first.
func (c *call) addresses(inputs []any, version int) (found []address) {
	options := strings.Fields(strings.ReplaceAll(c.textArg(0, "").S, ",", " "))
	for _, input := range inputs {
		c.spend(8 + 64*len(options))
		a, ok := parseAddress(input)
		if ok && (version == 0 || a.Is4() == (version == 4)) &&
			!slices.ContainsFunc(options, func(o string) bool { return !a.is(o) }) {
			found = append(found, a)
		}
	}
	slices.SortStableFunc(found, func(a, b address) int { return a.BitLen() - b.BitLen() })
	return found
}

// eachAddress describes the input's one address, or gives a list for a list.
func (c *call) eachAddress(version int, describe func(address) any) any {
	inputs, isList := sequenceOf(c.self)
	if !isList {
		inputs = []any{c.self}
	}
	described := value.NewList()
	for _, a := range c.addresses(inputs, version) {
		described.Append(describe(a))
	}
	switch {
	case described.Len() == 0 && (!isList || !strings.HasPrefix(c.native.name, "ipv") && c.native.name != "ipaddr"):
		return nil
	case isList:
		return described
	}
	return described.Items[0]
}

func addNetworkFilters(t table) {
	for version, names := range map[int][2]string{0: {"is_ip", "ipaddr"}, 4: {"is_ipv4", "ipv4"}, 6: {"is_ipv6", "ipv6"}} {
		t.deriving(names[0]+"(options=)", func(c *call) any { return c.addresses([]any{usable(c.self)}, version) != nil })
		t.deriving(names[1]+"(options=)", func(c *call) any {
			return c.eachAddress(version, func(a address) any { return a.String() })
		})
	}
	each := func(name string, describe func(*call, address) any) {
		t.deriving(name+"(options=, version=)", func(c *call) any {
			return c.eachAddress(c.intArg(1, 0), func(a address) any { return describe(c, a) })
		})
	}
	each("ip_host", func(_ *call, a address) any { return address{a.Addr, a.bits, true}.String() })
	each("network_size", func(_ *call, a address) any { return arithmetic("**", 2, a.BitLen()-a.bits) })
	each("network_hosts", networkHosts)
	t.deriving("filter_by_networks(networks)", filterByNetworks)
	t.tracing("ipwrap()", func(c *call) any {
		wrap := func(v any) any {
			if a, ok := parseAddress(v); ok && a.Is6() {
				return c.str(v).Derive("[" + a.String() + "]").Value()
			}
			return v
		}
		if items, ok := value.AsSlice(c.self); ok {
			c.spend(len(items))
			return value.NewList(mapped(items, wrap)...)
		}
		return wrap(c.self)
	})
	t.deriving("mac_str_to_bytes()", func(c *call) any {
		digits := c.text().S
		if len(digits) == 17 {
			digits = strings.ReplaceAll(digits, digits[2:3], "")
		}
		data, err := hex.DecodeString(digits)
		if err != nil || len(data) != 6 {
			fail("%s is not a MAC address", quoted(c.self))
		}
		return data
	})
}

func networkHosts(c *call, a address) any {
	network, hostBits, hosts := a.network(), a.BitLen()-a.bits, value.NewList()
	c.fits(1<<min(hostBits, 40), entryCost)
	for ip := network.Addr(); network.Contains(ip); ip = ip.Next() {
		c.spend(1)
		isReserved := ip == network.Addr() || ip.Is4() && !network.Contains(ip.Next())
		if hostBits <= 1 || !isReserved {
			c.extendList(hosts, c.made(ip.String()))
		}
	}
	return hosts
}

func filterByNetworks(c *call) any {
	if !c.given(0) {
		return c.self
	}
	parse := func(v any) address {
		c.spend(8)
		a, ok := parseAddress(v)
		if !ok {
			fail("%s is not an IP address or network", quoted(v))
		}
		return a
	}
	filter := func(ips any) any {
		kept := value.NewList()
		for _, ip := range c.items(ips) {
			for _, network := range c.items(c.args[0]) {
				if parse(network).network().Contains(parse(ip).WithZone("")) {
					kept.Append(ip)
				}
			}
		}
		return kept
	}
	byInterface, isDict := c.self.(*value.Dict)
	if !isDict {
		return filter(c.self)
	}
	kept := value.NewDict()
	for name, ips := range byInterface.All() {
		kept.Set(name, filter(ips))
	}
	return kept
}
