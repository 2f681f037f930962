package docker

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// ports leads from a container's ports, such as 80/tcp, to where each is published.
type ports struct{ bindings *value.Dict }

// UnmarshalValue implements decl.Unmarshaler. An item is [[ip:]host:]container, as for docker run -p, or a mapping
// from the container's port to the host's.
func (p *ports) UnmarshalValue(v any) error {
	p.bindings = value.NewDict()
	for _, item := range items(v) {
		specs := []string{value.Str(item)}
		if mapping, ok := item.(*value.Dict); ok {
			specs = portSpecs(mapping)
		} else if pair, ok := value.AsSlice(item); ok {
			specs[0] = strings.Join(value.Strings(value.Tuple(pair)), "/")
		}
		for _, spec := range specs {
			if err := p.add(spec); err != nil {
				return err
			}
		}
	}
	return nil
}

func portSpecs(mapping *value.Dict) (specs []string) {
	for inside, places := range mapping.All() {
		if places == nil {
			places = ""
		}
		for _, place := range value.Listify(places) {
			ip, port := "", place
			if fields, ok := place.(*value.Dict); ok {
				ip, port = fields.GetString("HostIp"), fields.Get("HostPort")
			} else if pair, ok := value.AsSlice(place); ok && len(pair) == 2 {
				ip, port = value.Str(pair[0]), pair[1]
			}
			specs = append(specs, net.JoinHostPort(ip, value.Str(cmp.Or(port, any(""))))+":"+value.Str(inside))
		}
	}
	return specs
}

func (p *ports) add(spec string) error {
	cut := strings.LastIndex(spec, ":")
	ip, host := "", spec[:max(cut, 0)]
	if address, port, err := net.SplitHostPort(host); err == nil {
		ip, host = address, port
	}
	inside, protocol, badInside := portRange(spec[cut+1:])
	outside, _, badOutside := portRange(cmp.Or(host, "0"))
	if err := cmp.Or(badInside, badOutside); err != nil {
		return err
	}
	if host != "" && len(inside) > 1 && len(inside) != len(outside) {
		return fmt.Errorf("has %s, whose two ranges differ in length", spec)
	}
	for i, port := range inside {
		if len(inside) == len(outside) && host != "" {
			host = outside[i]
		}
		note(p.bindings, port+"/"+protocol, value.DictOf("HostIp", ip, "HostPort", host))
	}
	return nil
}

// portRange expands 80, 53/udp or 8000-8002 into numbers and their protocol.
func portRange(text string) (numbers []string, protocol string, err error) {
	span, protocol, _ := strings.Cut(text, "/")
	first, last, _ := strings.Cut(span, "-")
	low, lowErr := strconv.ParseUint(first, 10, 16)
	high, highErr := strconv.ParseUint(cmp.Or(last, first), 10, 16)
	if lowErr != nil || highErr != nil || low > high {
		return nil, "", fmt.Errorf("has %q, which is not a port or a range of ports", text)
	}
	for port := low; port <= high; port++ {
		numbers = append(numbers, strconv.FormatUint(port, 10))
	}
	return numbers, cmp.Or(strings.ToLower(protocol), "tcp"), nil
}
