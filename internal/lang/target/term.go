package target

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
)

// term compiles an expression that has no operators.
func (c *compiler) term(kind, pattern, delimiter string) (node, error) {
	if pattern == "" {
		return nil, errors.New("it is empty")
	}
	switch kind {
	case Glob:
		return idGlob(pattern), nil
	case List:
		return newIDList(strings.Split(pattern, ",")), nil
	case PCRE:
		return idRegexp(pattern)
	case Nodegroup:
		return c.nodegroup(pattern)
	case IPCIDR:
		c.needsGrains = true
		return address(pattern)
	case Grain, GrainPCRE:
		c.needsGrains = true
		name := firstKey(pattern, delimiter)
		return dataTerm(func(c *candidate) (*value.Dict, error) { return c.grainsWith(name), nil }, kind,
			pattern, delimiter)
	}
	c.pillarKeys = append(c.pillarKeys, firstKey(pattern, delimiter))
	if c.exactPillar {
		kind = PillarExact
	}
	return dataTerm((*candidate).loadPillar, kind, pattern, delimiter)
}

// firstKey returns the one top-level key that a pattern can lead through, or "*" if it may be any.
func firstKey(pattern, delimiter string) string {
	if len(delimiter) > 1 {
		// Such delimiters can overlap, so that a pattern has more than one first key.
		return AllKeys
	}
	key, _, _ := strings.Cut(pattern, delimiter)
	return key
}

type idList struct {
	ids []string
	has map[string]bool
}

func newIDList(ids []string) *idList {
	list := &idList{has: make(map[string]bool, len(ids))}
	for _, id := range ids {
		if id = strings.TrimSpace(id); id != "" && !list.has[id] {
			list.ids, list.has[id] = append(list.ids, id), true
		}
	}
	return list
}

func (l *idList) judge(c *candidate) (verdict, error) { return verdictOf(l.has[c.ID]), nil }

func idGlob(pattern string) node {
	if !glob.IsPattern(pattern) {
		return newIDList([]string{pattern})
	}
	return nodeFunc(func(c *candidate) (verdict, error) { return verdictOf(glob.Match(pattern, c.ID)), nil })
}

func idRegexp(pattern string) (node, error) {
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	return nodeFunc(func(c *candidate) (verdict, error) {
		match, err := compiled.Match(c.ID)
		return verdictOf(match != nil), err
	}), nil
}

func address(pattern string) (node, error) {
	network, err := ParseNetwork(pattern)
	if err != nil {
		return nil, err
	}
	if network != network.Masked() {
		return nil, fmt.Errorf("'%s' has host bits set; did you mean '%s'?", pattern, network.Masked())
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	return nodeFunc(func(c *candidate) (verdict, error) {
		grains := c.grainsWith(grain)
		if grains == nil {
			return unknown, nil
		}
		for _, item := range value.Listify(grains.Get(grain)) {
			if own, err := netip.ParseAddr(value.Str(item)); err == nil && network.Contains(own.WithZone("")) {
				return yes, nil
			}
		}
		return no, nil
	}), nil
}

func dataTerm(load func(*candidate) (*value.Dict, error), kind, pattern, delimiter string) (node, error) {
	comparison := comparisonFor(kind)
	if err := comparison.check(pattern, delimiter); err != nil {
		return nil, err
	}
	return nodeFunc(func(c *candidate) (verdict, error) {
		data, err := load(c)
		if data == nil || err != nil {
			return unknown, err
		}
		search := dataSearch{comparison: comparison}
		matched := search.path(data, pattern, delimiter)
		return verdictOf(matched), search.err
	}), nil
}
