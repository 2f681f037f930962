package network

import (
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/netinfo"
)

func interfaces(*module.Call, module.NoArgs) (any, error) {
	devices, err := netinfo.Interfaces()
	described := value.NewDict()
	for _, device := range devices {
		described.Set(device.Name, describe(device))
	}
	return described, err
}

func describe(device netinfo.Interface) *value.Dict {
	facts := value.DictOf("up", device.Up, "hwaddr", device.HardwareAddress)
	for _, address := range device.Addresses {
		group, entry := "inet6", value.DictOf("address", address.Addr().String(),
			"prefixlen", strconv.Itoa(address.Bits()), "scope", address.Scope)
		if address.Addr().Is4() {
			group, entry = "inet", value.DictOf("address", address.Addr().String(), "netmask", netmask(address.Prefix),
				"broadcast", nil, "label", address.Label)
		}
		if address.Broadcast.IsValid() {
			entry.Set("broadcast", address.Broadcast.String())
		}
		if address.Secondary {
			entry.Set("type", group)
			group = "secondary"
		}
		facts.Set(group, value.NewList(append(value.Listify(facts.Get(group)), entry)...))
	}
	return facts
}

type deviceName struct {
	Name string `arg:"iface,required" help:"The interface."`
}

func ofInterface(fact func(netinfo.Interface) any) func(*module.Call, deviceName) (any, error) {
	return func(_ *module.Call, args deviceName) (any, error) {
		devices, err := netinfo.Interfaces()
		var names []string
		for _, device := range devices {
			if device.Name == args.Name {
				return fact(device), nil
			}
			names = append(names, device.Name)
		}
		return nil, errors.Join(err,
			fmt.Errorf("there is no interface '%s', only %s", args.Name, strings.Join(names, ", ")))
	}
}

func inetOf(device netinfo.Interface) any {
	if inet, ok := describe(device).Lookup("inet"); ok {
		return inet
	}
	return ""
}

func firstAddress(device netinfo.Interface) any {
	if len(device.Addresses) > 0 && device.Addresses[0].Addr().Is4() {
		return device.Addresses[0].Addr().String()
	}
	return ""
}

// named returns the interfaces that any of the globs match, or all of them if there is none.
func named(patterns []string) ([]netinfo.Interface, error) {
	devices, err := netinfo.Interfaces()
	patterns = strings.FieldsFunc(strings.Join(patterns, ","), func(r rune) bool { return r == ',' || r == ' ' })
	return slices.DeleteFunc(devices, func(device netinfo.Interface) bool {
		return len(patterns) > 0 &&
			!slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, device.Name) })
	}), err
}

type addressFilter struct {
	Interfaces []string `arg:"interface" help:"Only these interfaces, by name or glob."`
	Loopback   bool     `arg:"include_loopback" help:"Include loopback addresses."`
	Network    *network `arg:"cidr" help:"Only addresses in this network."`
	Type       string   `arg:"type" help:"Only public or only private addresses."`
}

func (f addressFilter) drops(address netip.Addr) bool {
	if address.IsLoopback() && !f.Loopback {
		return true
	}
	if f.Network != nil && f.Network.IsValid() {
		return !f.Network.Contains(address)
	}
	return f.Type == "public" && isPrivate(address) || f.Type == "private" && !isPrivate(address)
}

func addresses(family netinfo.Family) func(*module.Call, addressFilter) (any, error) {
	return func(_ *module.Call, args addressFilter) (any, error) {
		devices, err := named(args.Interfaces)
		return netinfo.Texts(slices.DeleteFunc(netinfo.Addresses(devices, family), args.drops)), err
	}
}

type deviceNames struct {
	Interfaces []string `arg:"interfaces" help:"Only these interfaces, by name or glob."`
}

func subnets(family netinfo.Family) func(*module.Call, deviceNames) (any, error) {
	return func(call *module.Call, args deviceNames) (any, error) {
		return networks(family)(call, networkFilter{Interfaces: args.Interfaces})
	}
}

type networkFilter struct {
	Interfaces []string `arg:"interface" help:"Only these interfaces, by name or glob."`
	Loopback   bool     `arg:"include_loopback" help:"Include the loopback network."`
	Verbose    bool     `arg:"verbose" help:"Return each one's address, mask and size too."`
}

func networks(family netinfo.Family) func(*module.Call, networkFilter) (any, error) {
	return func(_ *module.Call, args networkFilter) (any, error) {
		devices, err := named(args.Interfaces)
		var prefixes []netip.Prefix
		for _, device := range devices {
			for _, address := range device.Addresses {
				if family.Has(address.Addr()) && (args.Loopback || !address.Addr().IsLoopback()) {
					prefixes = append(prefixes, address.Masked())
				}
			}
		}
		slices.SortFunc(prefixes, netip.Prefix.Compare)
		described := value.NewDict()
		for _, prefix := range prefixes {
			size := value.Integer(new(big.Int).Lsh(big.NewInt(1), uint(prefix.Addr().BitLen()-prefix.Bits())))
			described.Set(prefix.String(), value.DictOf("address", prefix.Addr().String(), "netmask", netmask(prefix),
				"num_addresses", size, "prefixlen", prefix.Bits()))
		}
		if args.Verbose {
			return described, err
		}
		return value.NewList(described.Keys()...), err
	}
}

func startingWith(_ *module.Call, args struct {
	Start string `arg:"cidr,required" help:"How the address begins."`
}) (any, error) {
	devices, err := netinfo.Interfaces()
	labels := value.NewList()
	for _, device := range devices {
		for _, address := range device.Addresses {
			if address.Addr().Is4() && !address.Secondary && strings.HasPrefix(address.Addr().String(), args.Start) {
				labels.Append(address.Label)
			}
		}
	}
	return labels, err
}

func hostInSubnet(_ *module.Call, args networkArg) (any, error) {
	devices, err := netinfo.Interfaces()
	own := slices.Concat(netinfo.Addresses(devices, netinfo.IPv4), netinfo.Addresses(devices, netinfo.IPv6))
	return slices.ContainsFunc(own, func(address netip.Addr) bool {
		return !address.IsLoopback() && args.Network.Contains(address)
	}), err
}

type familyName struct {
	Family string `arg:"family" help:"inet or inet6. The default is both."`
}

func routes(onlyDefault bool) func(*module.Call, familyName) (any, error) {
	return func(_ *module.Call, args familyName) (any, error) {
		if !slices.Contains([]string{"", "inet", "inet6"}, args.Family) {
			return nil, fmt.Errorf("'family' must be inet or inet6, not '%s'", args.Family)
		}
		ipv4, err := os.ReadFile("/proc/net/route")
		ipv6, ipv6Err := os.ReadFile("/proc/net/ipv6_route")
		if !errors.Is(ipv6Err, fs.ErrNotExist) {
			err = errors.Join(err, ipv6Err)
		}
		listed := value.NewList()
		for _, route := range netinfo.ParseRoutes(string(ipv4), string(ipv6)) {
			entry := describeRoute(route)
			if (args.Family == "" || args.Family == entry.GetString("addr_family")) &&
				(!onlyDefault || route.Destination.Bits() == 0) {
				listed.Append(entry)
			}
		}
		return listed, err
	}
}

func describeRoute(route netinfo.Route) *value.Dict {
	family, destination, mask, flags := "inet6", route.Destination.String(), "", "UG"
	if route.Gateway.Is4() {
		family, destination, mask = "inet", route.Destination.Addr().String(), netmask(route.Destination)
	}
	if route.Gateway.IsUnspecified() {
		flags = "U"
	}
	return value.DictOf("addr_family", family, "destination", destination, "gateway", route.Gateway.String(),
		"netmask", mask, "flags", flags, "interface", route.Interface)
}
