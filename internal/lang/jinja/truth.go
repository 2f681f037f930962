package jinja

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// truth is Python's bool(v), but fails where it would take a sender's "no" for yes.
func (r *renderer) truth(v any) bool {
	r.checkTruth(v)
	return value.Truth(usable(v))
}

func (r *renderer) checkTruth(v any) {
	if err := yaml.CheckTruth(v); err != nil && !r.options.TextIsTrue {
		fail("%w", err)
	}
}

// checkComparison takes a comparison with False for a test of the other side's truth.
func (r *renderer) checkComparison(a, b any) {
	if b == false {
		r.checkTruth(a)
	} else if a == false {
		r.checkTruth(b)
	}
}
