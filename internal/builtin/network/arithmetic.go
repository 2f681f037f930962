package network

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
)

// network is an argument that names one. Empty text names none, and contains nothing.
type network struct {
	netip.Prefix
}

// UnmarshalValue implements decl.Unmarshaler.
func (n *network) UnmarshalValue(v any) (err error) {
	if n.Prefix, err = target.ParseNetwork(value.Str(v)); err != nil && value.Truth(v) {
		return fmt.Errorf("must be a network such as 10.0.0.0/8, not %s", value.Repr(v))
	}
	return nil
}

type networkArg struct {
	Network network `arg:"cidr,required" help:"The network, such as 10.0.0.0/8."`
}

type addressArg struct {
	Address string `arg:"ip_addr,required" help:"The address."`
}

func ofAddress[T any](fact func(netip.Addr) T) func(*module.Call, addressArg) (any, error) {
	return func(_ *module.Call, args addressArg) (any, error) {
		address, err := netip.ParseAddr(args.Address)
		if err != nil {
			return nil, fmt.Errorf("'%s' is not an IP address", args.Address)
		}
		return fact(address), nil
	}
}

func isLoopback(address netip.Addr) bool { return address.IsLoopback() }

// isPrivate is Python's is_private, which also covers loopback, link-local, reserved and documentation addresses.
func isPrivate(address netip.Addr) bool {
	reserved := []string{
		"0.0.0.0/8", "192.0.0.0/29", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"::/128", "100::/64", "2001::/23", "2001:db8::/32",
	}
	return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast() ||
		slices.ContainsFunc(reserved, func(text string) bool { return netip.MustParsePrefix(text).Contains(address) })
}

func reverseName(address netip.Addr) string {
	name, _ := dns.ReverseAddr(address.WithZone("").String())
	return strings.TrimSuffix(name, ".")
}

func addressInSubnet(call *module.Call, args struct {
	addressArg
	networkArg
}) (any, error) {
	return ofAddress(args.Network.Contains)(call, args.addressArg)
}

func networkOf(_ *module.Call, args struct {
	addressArg
	Mask string `arg:"netmask" help:"A mask or a prefix length, unless the address has one."`
}) (any, error) {
	if args.Mask != "" {
		args.Address += "/" + args.Mask
	}
	prefix, err := target.ParseNetwork(args.Address)
	return prefix.Masked().String(), err
}

func maskOf(prefix netip.Prefix) net.IPMask {
	return net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())
}

func netmask(prefix netip.Prefix) string {
	mask, _ := netip.AddrFromSlice(maskOf(prefix))
	return mask.String()
}

func convertCIDR(_ *module.Call, args struct {
	Network string `arg:"cidr,required" help:"The network, such as 10.0.0.0/8."`
}) (any, error) {
	prefix, err := target.ParseNetwork(args.Network)
	if err != nil {
		return nil, err
	}
	last := prefix.Addr().AsSlice()
	for i, bits := range maskOf(prefix) {
		last[i] |= ^bits
	}
	broadcast, _ := netip.AddrFromSlice(last)
	return value.DictOf("network", prefix.Masked().Addr().String(), "netmask", netmask(prefix),
		"broadcast", broadcast.String()), nil
}

func inHexadecimal(call *module.Call, args struct {
	Address string `arg:"ip,required" help:"The address."`
}) (any, error) {
	return ofAddress(func(address netip.Addr) string { return fmt.Sprintf("%X", address.AsSlice()) })(call,
		addressArg(args))
}
