package docker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/value"
)

// words is a list, or text with commas.
type words []string

// UnmarshalValue implements decl.Unmarshaler.
func (w *words) UnmarshalValue(v any) error {
	if *w = value.Strings(v); value.TypeName(v) == "str" {
		*w = strings.Split(value.Str(v), ",")
	}
	return nil
}

// pairs is a mapping, or a list of mappings and key=value texts.
type pairs map[string]string

// UnmarshalValue implements decl.Unmarshaler.
func (p *pairs) UnmarshalValue(v any) error {
	*p = pairs{}
	for _, item := range value.Listify(v) {
		mapping, isMapping := item.(*value.Dict)
		if !isMapping {
			key, content, _ := strings.Cut(value.Str(item), "=")
			(*p)[key] = content
		}
		for key, content := range mapping.All() {
			(*p)[value.Str(key)] = value.Str(cmp.Or(content, any("")))
		}
	}
	return nil
}

// size is a number of bytes, which may be written as 512m.
type size int

// UnmarshalValue implements decl.Unmarshaler.
func (s *size) UnmarshalValue(v any) error {
	text := strings.TrimSuffix(strings.ToLower(value.Str(v)), "b")
	digits := strings.TrimRight(text, "kmg")
	shift, known := map[string]int{"": 0, "k": 10, "m": 20, "g": 30}[text[len(digits):]]
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !known {
		return errors.New("must be a size such as 512m")
	}
	*s = size(number * float64(int(1)<<shift))
	return nil
}

// portRange expands 80, 53/udp or 8000-8002 into numbers and their protocol.
func portRange(text string) (numbers []string, protocol string, err error) {
	span, protocol, _ := strings.Cut(text, "/")
	first, last, _ := strings.Cut(span, "-")
	low, lowErr := strconv.ParseUint(first, 10, 16)
	high, highErr := strconv.ParseUint(cmp.Or(last, first), 10, 16)
	if lowErr != nil || highErr != nil || low > high {
		return nil, "", fmt.Errorf("%q is not a port or a range of ports", text)
	}
	for port := low; port <= high; port++ {
		numbers = append(numbers, strconv.FormatUint(port, 10))
	}
	return numbers, cmp.Or(protocol, "tcp"), nil
}

// portBindings reads [[ip:]host:]container, as docker run -p does.
func portBindings(specs []string) (*value.Dict, error) {
	bindings := value.NewDict()
	for _, spec := range specs {
		cut := strings.LastIndex(spec, ":")
		ip, host := "", spec[:max(cut, 0)]
		if address, port, err := net.SplitHostPort(host); err == nil {
			ip, host = address, port
		}
		inside, protocol, badInside := portRange(spec[cut+1:])
		outside, _, badOutside := portRange(cmp.Or(host, "0"))
		if err := cmp.Or(badInside, badOutside); err != nil {
			return nil, err
		}
		if host != "" && len(inside) > 1 && len(inside) != len(outside) {
			return nil, fmt.Errorf("the two ranges of %s differ in length", spec)
		}
		for i, port := range inside {
			if len(inside) == len(outside) && host != "" {
				host = outside[i]
			}
			key := port + "/" + protocol
			bindings.Set(key, value.NewList(append(value.Listify(bindings.Get(key)), value.DictOf("HostIp", ip, "HostPort", host))...))
		}
	}
	return bindings, nil
}

func restartPolicy(text string) (*value.Dict, error) {
	name, count, _ := strings.Cut(text, ":")
	if name == "" || name == "False" { // YAML reads a bare no as False.
		name = "no"
	}
	retries, err := strconv.Atoi(cmp.Or(count, "0"))
	return value.DictOf("Name", name, "MaximumRetryCount", retries), err
}

func ulimits(specs []string) (limits []any, err error) {
	for _, spec := range specs {
		name, bounds, _ := strings.Cut(spec, "=")
		first, second, _ := strings.Cut(bounds, ":")
		soft, softErr := strconv.Atoi(first)
		hard, hardErr := strconv.Atoi(cmp.Or(second, first))
		if softErr != nil || hardErr != nil {
			return nil, fmt.Errorf("the ulimit %q is not name=soft:hard", spec)
		}
		limits = append(limits, value.DictOf("Name", name, "Soft", soft, "Hard", hard))
	}
	return limits, nil
}

func devices(specs []string) (all []any) {
	for _, spec := range specs {
		parts := append(strings.Split(spec, ":"), "", "")
		all = append(all, value.DictOf("PathOnHost", parts[0], "PathInContainer", cmp.Or(parts[1], parts[0]), "CgroupPermissions", cmp.Or(parts[2], "rwm")))
	}
	return all
}

func setOf(keys []string) *value.Dict {
	set := value.NewDict()
	for _, key := range keys {
		set.Set(key, value.NewDict())
	}
	return set
}
