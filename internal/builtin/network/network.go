// Package network reports the host's addresses and routes, works with networks, and tries connections.
package network

import (
	"os"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/netinfo"
)

// Functions returns the network functions.
func Functions() []*module.Function {
	const device, address = "{iface: eth0}", "{ip_addr: 10.0.0.7}"
	return append(toolFunctions(),
		module.Declare(decl.Doc{Name: "network.interfaces", Summary: "Describe each network interface."}, interfaces),
		module.Declare(decl.Doc{
			Name: "network.interface", Summary: "Return an interface's IPv4 addresses, with their masks.", Example: device,
		}, ofInterface(inetOf)),
		module.Declare(decl.Doc{
			Name: "network.interface_ip", Summary: "Return an interface's first IPv4 address.", Example: device,
		}, ofInterface(firstAddress)),
		module.Declare(decl.Doc{
			Name: "network.hw_addr", Summary: "Return an interface's hardware address.", Example: device,
		},
			ofInterface(func(device netinfo.Interface) any { return device.HardwareAddress })).Alias("network.hwaddr"),
		module.Declare(decl.Doc{
			Name: "network.ip_addrs", Summary: "List the host's IPv4 addresses.", Example: "{cidr: 10.0.0.0/8}",
		}, addresses(netinfo.IPv4)).Alias("network.ipaddrs"),
		module.Declare(decl.Doc{
			Name: "network.ip_addrs6", Summary: "List the host's IPv6 addresses.", Example: "{interface: eth0}",
		}, addresses(netinfo.IPv6)).Alias("network.ipaddrs6"),
		module.Declare(decl.Doc{
			Name: "network.subnets", Summary: "List the IPv4 networks that the host is on.", Example: "{interfaces: eth0}",
		}, subnets(netinfo.IPv4)),
		module.Declare(decl.Doc{Name: "network.subnets6", Summary: "List the IPv6 networks that the host is on."},
			subnets(netinfo.IPv6)),
		module.Declare(decl.Doc{
			Name: "network.in_subnet", Summary: "Tell whether the host has an address in a network.",
			Example: "{cidr: 10.0.0.0/8}",
		}, hostInSubnet),
		module.Declare(decl.Doc{
			Name: "network.ip_in_subnet", Summary: "Tell whether an address is in a network.",
			Example: "{ip_addr: 10.0.0.7, cidr: 10.0.0.0/8}",
		}, addressInSubnet),
		module.Declare(decl.Doc{
			Name: "network.calc_net", Summary: "Return the network of an address.",
			Example: "{ip_addr: 10.0.0.7, netmask: 255.255.255.0}",
		}, networkOf),
		module.Declare(decl.Doc{
			Name: "network.convert_cidr", Summary: "Return a network's first address, mask and last address.",
			Example: "{cidr: 10.0.0.0/24}",
		}, convertCIDR),
		module.Declare(decl.Doc{
			Name: "network.is_private", Summary: "Tell whether an address is not for the public internet.",
			Example: address,
		}, ofAddress(isPrivate)),
		module.Declare(decl.Doc{
			Name: "network.is_loopback", Summary: "Tell whether an address is a loopback one.", Example: address,
		}, ofAddress(isLoopback)),
		module.Declare(decl.Doc{
			Name: "network.reverse_ip", Summary: "Return the name of an address's PTR record.", Example: address,
		}, ofAddress(reverseName)),
		module.Declare(decl.Doc{
			Name: "network.routes", Summary: "List the routes.", Example: "{family: inet}",
		}, routes(false)),
		module.Declare(decl.Doc{
			Name: "network.default_route", Summary: "List the default routes.", Example: "{family: inet}",
		}, routes(true)),
		module.Declare(decl.Doc{
			Name: "network.netstat", Summary: "List the TCP and UDP sockets, as ss shows them.",
		}, netstat),
		module.Declare(decl.Doc{
			Name: "network.connect", Summary: "Try to reach a port.", Example: "{host: db.example.com, port: 5432}",
		}, connect),
		module.Declare(decl.Doc{
			Name: "network.ping", Summary: "Run ping four times against a host.",
			Example: "{host: db.example.com, return_boolean: true}",
		}, ping),
		module.Declare(decl.Doc{Name: "network.get_hostname", Summary: "Return the host name."},
			func(*module.Call, module.NoArgs) (any, error) { return os.Hostname() }),
		module.Declare(decl.Doc{Name: "network.get_fqdn", Summary: "Return the host's full name, as in the fqdn grain."},
			func(call *module.Call, _ module.NoArgs) (any, error) { return call.Grains().Get("fqdn"), nil }),
		module.Declare(decl.Doc{
			Name: "network.fqdns", Summary: "Return the names of the host's addresses, as in the fqdns grain.",
		},
			func(call *module.Call, _ module.NoArgs) (any, error) {
				return value.DictOf("fqdns", call.Grains().Get("fqdns")), nil
			}),
		module.Declare(decl.Doc{
			Name: "network.ip_networks", Summary: "List the host's IPv4 networks.",
			Example: "{interface: eth0, verbose: true}",
		}, networks(netinfo.IPv4)),
		module.Declare(decl.Doc{
			Name: "network.ip_networks6", Summary: "List the host's IPv6 networks.", Example: "{interface: eth0}",
		}, networks(netinfo.IPv6)),
		module.Declare(decl.Doc{
			Name:    "network.ifacestartswith",
			Summary: "List the interfaces that have an IPv4 address which begins with some text.",
			Example: "{cidr: '10.0'}",
		}, startingWith),
		module.Declare(decl.Doc{
			Name: "network.iphexval", Summary: "Return an address in hexadecimal.", Example: "{ip: 10.0.0.7}",
		}, inHexadecimal),
	)
}
