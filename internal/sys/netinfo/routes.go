package netinfo

import (
	"encoding/hex"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Route is an entry of the main routing table.
type Route struct {
	Destination netip.Prefix
	// Gateway is the unspecified address for a route that has none.
	Gateway   netip.Addr
	Interface string
	Metric    int
}

// ParseRoutes reads /proc/net/route and /proc/net/ipv6_route. The preferred routes come first.
func ParseRoutes(ipv4, ipv6 string) []Route {
	var routes []Route
	for line := range strings.Lines(ipv4) {
		if f := strings.Fields(line); len(f) >= 8 && usable(f[3]) {
			length := bits.OnesCount(uint(number(f[7], 16)))
			routes = append(routes, Route{netip.PrefixFrom(ipv4Of(f[1]), length), ipv4Of(f[2]), f[0], number(f[6], 10)})
		}
	}
	for line := range strings.Lines(ipv6) {
		if f := strings.Fields(line); len(f) >= 10 && usable(f[8]) {
			routes = append(routes, Route{
				netip.PrefixFrom(ipv6Of(f[0]), number(f[1], 16)), ipv6Of(f[4]), f[9], number(f[5], 16),
			})
		}
	}
	slices.SortStableFunc(routes, func(a, b Route) int { return a.Metric - b.Metric })
	return routes
}

func usable(flags string) bool {
	return number(flags, 16)&(syscall.RTF_UP|syscall.RTF_REJECT) == syscall.RTF_UP
}

func number(text string, base int) int {
	n, _ := strconv.ParseInt(text, base, 64)
	return int(n)
}

func ipv6Of(digits string) netip.Addr {
	raw, _ := hex.DecodeString(digits)
	address, _ := netip.AddrFromSlice(raw)
	return address
}

// ipv4Of reads an address as a little-endian kernel prints it.
func ipv4Of(digits string) netip.Addr {
	raw, _ := hex.DecodeString(digits)
	slices.Reverse(raw)
	address, _ := netip.AddrFromSlice(raw)
	return address
}
