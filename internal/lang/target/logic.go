package target

import "github.com/brine-sh/brine/internal/data/value"

// verdict is three-valued, and ordered so that "and" is the least of its parts and "or" the greatest.
type verdict int8

const (
	no verdict = iota - 1
	unknown
	yes
)

func verdictOf(matched bool) verdict {
	if matched {
		return yes
	}
	return no
}

// node is a part of an expression.
type node interface {
	judge(c *candidate) (verdict, error)
}

// candidate is a subject for the length of one match.
type candidate struct {
	Subject
	pillar *value.Dict
	groups map[*sharedGroup]verdict
}

func (c *candidate) grainsWith(name string) *value.Dict {
	if c.Grain != nil {
		return c.Grain(name)
	}
	return c.Grains
}

func (c *candidate) loadPillar() (_ *value.Dict, err error) {
	if c.Pillar != nil {
		c.pillar, err = c.Pillar()
		c.Pillar = nil
	}
	return c.pillar, err
}

type nodeFunc func(c *candidate) (verdict, error)

func (f nodeFunc) judge(c *candidate) (verdict, error) { return f(c) }

func negation(inner node) node {
	return nodeFunc(func(c *candidate) (verdict, error) {
		outcome, err := inner.judge(c)
		return -outcome, err
	})
}

// junction is "and" if one no decides it, and "or" if one yes does.
func junction(deciding verdict, parts []node) node {
	if len(parts) == 1 {
		return parts[0]
	}
	return nodeFunc(func(c *candidate) (verdict, error) {
		overall := -deciding
		for _, part := range parts {
			outcome, err := part.judge(c)
			if err != nil || outcome == deciding {
				return outcome, err
			}
			if outcome == unknown {
				overall = unknown
			}
		}
		return overall, nil
	})
}

// sharedGroup judges a nodegroup once for a subject, however often other groups name it.
type sharedGroup struct {
	inner node
}

func (g *sharedGroup) judge(c *candidate) (verdict, error) {
	if outcome, ok := c.groups[g]; ok {
		return outcome, nil
	}
	outcome, err := g.inner.judge(c)
	if c.groups == nil {
		c.groups = map[*sharedGroup]verdict{}
	}
	c.groups[g] = outcome
	return outcome, err
}
