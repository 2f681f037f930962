package target

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// ParseNetwork reads an address alone, or one with a prefix length or an IPv4 netmask. Host bits are kept.
func ParseNetwork(text string) (netip.Prefix, error) {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix, nil
	}
	host, suffix, hasSuffix := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	if err == nil && !hasSuffix {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	if mask, maskErr := netip.ParseAddr(suffix); err == nil && maskErr == nil && address.Is4() && mask.Is4() {
		if ones, bits := net.IPMask(mask.AsSlice()).Size(); bits != 0 {
			return netip.PrefixFrom(address, ones), nil
		}
	}
	return netip.Prefix{}, fmt.Errorf("'%s' is not an IP address or a network", text)
}
