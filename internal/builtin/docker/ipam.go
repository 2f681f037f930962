package docker

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

type poolArgs struct {
	Subnet    string `arg:"subnet,keyword" help:"The subnet."`
	IPRange   string `arg:"iprange,keyword" alias:"ip_range" help:"The part of it to hand out."`
	Gateway   string `arg:"gateway,keyword" help:"Its gateway."`
	Auxiliary pairs  `arg:"aux_addresses,keyword" alias:"aux_address" help:"Addresses to keep back, by name."`
}

// ipamArgs say how a network's addresses are handed out.
type ipamArgs struct {
	IPAMDriver  string `arg:"ipam_driver,keyword" help:"The driver that hands out addresses."`
	IPAMOptions pairs  `arg:"ipam_opts,keyword" help:"That driver's options."`
	poolArgs
	Pools []poolArgs `arg:"ipam_pools,keyword" help:"Several subnets, each with any iprange, gateway and aux_addresses."`
	Whole any        `arg:"ipam,keyword" help:"All of the above as the API writes it: Driver, Options and Config."`
}

func (p poolArgs) fields() *value.Dict {
	auxiliary := pairs{}
	for name, address := range p.Auxiliary {
		auxiliary[name] = canonical(address)
	}
	return nonEmpty(value.DictOf("Subnet", canonical(p.Subnet), "IPRange", canonical(p.IPRange),
		"Gateway", canonical(p.Gateway), "AuxiliaryAddresses", auxiliary))
}

// ipam returns the API's IPAM.
func (a ipamArgs) ipam() (*value.Dict, error) {
	pools := value.NewList()
	for _, pool := range append([]poolArgs{a.poolArgs}, a.Pools...) {
		if pool.fields().Len() == 0 {
			continue
		}
		if _, err := netip.ParsePrefix(pool.Subnet); err != nil {
			return nil, fmt.Errorf("each pool needs a subnet such as 10.9.0.0/24, not %q", pool.Subnet)
		}
		pools.Append(pool.fields())
	}
	fields := nonEmpty(value.DictOf("Driver", a.IPAMDriver, "Options", a.IPAMOptions, "Config", pools))
	if a.Whole == nil {
		return fields, nil
	}
	if fields.Len() > 0 {
		return nil, errors.New("'ipam' cannot be mixed with the arguments that it stands for")
	}
	parts, err := ipamParts(a.Whole)
	if err != nil {
		return nil, fmt.Errorf("'ipam' %w", err)
	}
	return parts.ipam()
}

func ipamParts(whole any) (parts ipamArgs, err error) {
	fields, err := respell(whole, "Driver", "Options", "Config")
	parts.IPAMDriver = fields.GetString("Driver")
	err = cmp.Or(err, parts.IPAMOptions.UnmarshalValue(fields.Get("Options")))
	for _, item := range value.Listify(fields.Get("Config")) {
		written, badKeys := respell(item, "Subnet", "IPRange", "Gateway", "AuxiliaryAddresses")
		pool, _, badValues := decl.Bind[poolArgs](nil,
			value.DictOf("subnet", written.Get("Subnet"), "iprange", written.Get("IPRange"),
				"gateway", written.Get("Gateway"), "aux_addresses", written.Get("AuxiliaryAddresses")))
		parts.Pools, err = append(parts.Pools, pool), cmp.Or(err, badKeys, badValues)
	}
	return parts, err
}

// sameIPAM allows for what the daemon adds: gateways, and a subnet for each kind of address that has none.
func sameIPAM(have, want *value.Dict) bool {
	if cmp.Or(have.GetString("Driver"), "default") != cmp.Or(want.GetString("Driver"), "default") ||
		!value.Equal(have.GetDict("Options").Clone(), want.GetDict("Options").Clone()) {
		return false
	}
	for _, ipv6 := range []bool{false, true} {
		actual, wanted := poolsOf(have, ipv6), poolsOf(want, ipv6)
		if len(wanted) == 0 && len(actual) == 1 {
			wanted = []*value.Dict{value.DictOf("Subnet", actual[0].Get("Subnet"))}
		}
		if !slices.EqualFunc(actual, wanted, samePool) {
			return false
		}
	}
	return true
}

// chosenAddresses lists the subnets, and the gateways other than a subnet's first address, which is the daemon's own.
func chosenAddresses(ipam *value.Dict) (addresses []string) {
	for _, pool := range slices.Concat(poolsOf(ipam, false), poolsOf(ipam, true)) {
		subnet, _ := netip.ParsePrefix(pool.GetString("Subnet")) // ipamArgs.ipam or the daemon has checked it.
		addresses = append(addresses, subnet.String())
		if gateway := pool.GetString("Gateway"); gateway != "" && gateway != subnet.Addr().Next().String() {
			addresses = append(addresses, gateway)
		}
	}
	return addresses
}

func poolsOf(ipam *value.Dict, ipv6 bool) (pools []*value.Dict) {
	for _, item := range value.Listify(ipam.Get("Config")) {
		if pool, _ := item.(*value.Dict); strings.Contains(pool.GetString("Subnet"), ":") == ipv6 {
			pools = append(pools, pool)
		}
	}
	slices.SortFunc(pools, func(a, b *value.Dict) int {
		return cmp.Compare(canonical(a.GetString("Subnet")), canonical(b.GetString("Subnet")))
	})
	return pools
}

func samePool(have, want *value.Dict) bool {
	same := func(key string) bool { return canonical(have.GetString(key)) == canonical(want.GetString(key)) }
	return same("Subnet") && same("IPRange") && (same("Gateway") || !want.Has("Gateway")) &&
		value.Equal(have.GetDict("AuxiliaryAddresses").Clone(), want.GetDict("AuxiliaryAddresses").Clone())
}
