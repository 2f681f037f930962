// Package netinfo reads this machine's network set-up from the kernel and from files. It sends nothing.
package netinfo

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

// Interface is a network device.
type Interface struct {
	Name string
	// HardwareAddress is "" for a device that has none.
	HardwareAddress string
	Up              bool
	// Addresses has IPv4 before IPv6.
	Addresses []Address
}

// Address is one address of an interface, with its network's length.
type Address struct {
	netip.Prefix
	Broadcast netip.Addr
	Label     string
	// Scope is "global", "site", "link" or "host".
	Scope     string
	Secondary bool
}

// Interfaces lists the devices in the kernel's order.
func Interfaces() ([]Interface, error) {
	devices, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing network interfaces: %w", err)
	}
	// Package net would fetch the whole table once for each device, and a container host has hundreds.
	addresses, err := addressesByIndex()
	if err != nil {
		return nil, fmt.Errorf("listing network addresses: %w", err)
	}
	interfaces := make([]Interface, len(devices))
	for i, device := range devices {
		interfaces[i] = Interface{
			device.Name, device.HardwareAddr.String(), device.Flags&net.FlagUp != 0, addresses[device.Index],
		}
		if device.Flags&net.FlagLoopback != 0 {
			interfaces[i].HardwareAddress = "00:00:00:00:00:00"
		}
	}
	return interfaces, nil
}

func addressesByIndex() (map[int][]Address, error) {
	table, err := syscall.NetlinkRIB(syscall.RTM_GETADDR, syscall.AF_UNSPEC)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseNetlinkMessage(table)
	if err != nil {
		return nil, err
	}
	addresses := map[int][]Address{}
	for _, message := range messages {
		var header syscall.IfAddrmsg
		if _, err := binary.Decode(message.Data, binary.NativeEndian, &header); err != nil ||
			message.Header.Type != syscall.RTM_NEWADDR {
			continue
		}
		attributes, err := syscall.ParseNetlinkRouteAttr(&message)
		if err != nil {
			return nil, err
		}
		if address := addressOf(header, attributes); address.IsValid() {
			addresses[int(header.Index)] = append(addresses[int(header.Index)], address)
		}
	}
	return addresses, nil
}

func addressOf(header syscall.IfAddrmsg, attributes []syscall.NetlinkRouteAttr) Address {
	address := Address{Scope: scopeName(header.Scope)}
	for _, attribute := range attributes {
		ip, _ := netip.AddrFromSlice(attribute.Value)
		switch kind := attribute.Attr.Type; {
		// On a point-to-point link, IFA_ADDRESS is the peer's.
		case kind == syscall.IFA_LOCAL, kind == syscall.IFA_ADDRESS && !address.IsValid():
			address.Prefix = netip.PrefixFrom(ip, int(header.Prefixlen))
		case kind == syscall.IFA_BROADCAST:
			address.Broadcast = ip
		case kind == syscall.IFA_LABEL:
			address.Label = strings.TrimRight(string(attribute.Value), "\x00")
		}
	}
	address.Secondary = address.Addr().Is4() && header.Flags&syscall.IFA_F_SECONDARY != 0
	return address
}

func scopeName(scope uint8) string {
	switch scope {
	case syscall.RT_SCOPE_HOST:
		return "host"
	case syscall.RT_SCOPE_LINK:
		return "link"
	case syscall.RT_SCOPE_SITE:
		return "site"
	}
	return "global"
}

// Family tells IPv4 from IPv6.
type Family int

// The families, by their version.
const (
	IPv4 Family = 4
	IPv6 Family = 6
)

// Has tells whether an address is of this family.
func (f Family) Has(address netip.Addr) bool {
	return address.Is4() == (f == IPv4)
}

// Addresses returns the interfaces' addresses of one family, sorted, each once.
func Addresses(interfaces []Interface, family Family) []netip.Addr {
	var all []netip.Addr
	for _, device := range interfaces {
		for _, address := range device.Addresses {
			if family.Has(address.Addr()) {
				all = append(all, address.Addr())
			}
		}
	}
	slices.SortFunc(all, netip.Addr.Compare)
	return slices.Compact(all)
}

// Texts prints each address.
func Texts(addresses []netip.Addr) []string {
	texts := make([]string, len(addresses))
	for i, address := range addresses {
		texts[i] = address.String()
	}
	return texts
}
