package dispatch

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
)

// markPillar marks a call's pillar as an event's text, unless its caller could run commands there anyway. Templates
// write a pillar into YAML and into shells, so the right to apply a state would otherwise be root's.
func markPillar(caller Caller, call Resolved, missing []string) {
	position, keywords := call.pillarPlaces()
	if position < 0 && keywords == nil {
		return
	}
	// A retry goes to the ids that name no agent yet.
	agents := slices.Clone(call.Agents)
	for _, id := range missing {
		agents = append(agents, target.Subject{ID: id})
	}
	if caller.MayRunCommands(call.Kind, agents) {
		return
	}
	if position >= 0 {
		call.Args[position] = value.MarkAll(call.Args[position])
	}
	for _, keyword := range keywords {
		call.Kwargs.Set(keyword, value.MarkAll(call.Kwargs.Get(keyword)))
	}
}

// HasUnmarkedPillar tells whether the call has a pillar that counts as the tree's own text.
func (c Resolved) HasUnmarkedPillar() bool {
	isUnmarked := func(pillar any) bool { return value.Truth(pillar) && !value.HasMarks(pillar) }
	position, keywords := c.pillarPlaces()
	return position >= 0 && isUnmarked(c.Args[position]) ||
		slices.ContainsFunc(keywords, func(keyword string) bool { return isUnmarked(c.Kwargs.Get(keyword)) })
}

// pillarPlaces returns where the call gives the argument pillar: its position or -1, and its keywords.
func (c Resolved) pillarPlaces() (position int, keywords []string) {
	position, names := -1, []string{"pillar"}
	if c.Signature != nil {
		position = slices.Index(c.Signature.Positional[:min(len(c.Args), len(c.Signature.Positional))], "pillar")
		if param := c.Signature.Param("pillar"); param != nil {
			names = append(names, param.Aliases...)
		}
	}
	for _, name := range names {
		if c.Kwargs.Has(name) {
			keywords = append(keywords, name)
		}
	}
	return position, keywords
}
