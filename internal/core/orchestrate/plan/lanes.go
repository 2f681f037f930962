package plan

import "fmt"

// Lane is one agent's steps between two steps that belong to no lane.
type Lane struct {
	Agent string `json:"agent"`
	// Group is shared by the lanes that run side by side.
	Group int `json:"group"`
	// Before is the lane that the same agent had in an earlier group, counted from 1; 0 means none. If that lane has
	// failed, so has this one.
	Before int `json:"before,omitempty"`
}

// AssignLanes puts each step for which agentOf names an agent into that agent's lane.
func (p *Plan) AssignLanes(agentOf func(Step) string) {
	latest, group := map[string]int{}, 0
	for i, step := range p.Steps {
		agent := ""
		if step.Role != Listener {
			agent = agentOf(step)
		}
		if agent == "" {
			group++
			continue
		}
		if before := latest[agent]; before == 0 || p.Lanes[before-1].Group != group {
			p.Lanes = append(p.Lanes, Lane{Agent: agent, Group: group, Before: before})
			latest[agent] = len(p.Lanes)
		}
		p.Steps[i].Lane = latest[agent]
	}
}

// LaneAgents counts the agents that have a lane.
func (p *Plan) LaneAgents() (count int) {
	for _, lane := range p.Lanes {
		if lane.Before == 0 {
			count++
		}
	}
	return count
}

// LimitLanes lets only so many lanes be under way at once. They then start in order, so it fails if one would hold
// its place while it waits for a later one.
func (p *Plan) LimitLanes(limit int) error {
	if limit >= p.LaneAgents() {
		return nil
	}
	for _, step := range p.Steps {
		for _, edge := range step.Requisites {
			if other := p.Steps[edge.Step]; step.Lane != 0 && other.Lane > step.Lane {
				return fmt.Errorf(
					"%s: it needs '%s' in a later lane, which cannot start while this one holds one of the %d places",
					step.Where(), other.Chunk.ID, limit)
			}
		}
	}
	p.LaneLimit = limit
	return nil
}

// laneState is what a pass over the steps knows of one lane.
type laneState struct {
	// begun is true once it has taken a place, and unfinished counts those that have not ended.
	begun      bool
	unfinished int
	failed     bool
	// busy says that an earlier step of this pass has not ended, and cause why the rest of the lane fails.
	busy  bool
	cause string
}

// laneBook keeps the lanes' accounts during one pass.
type laneBook struct {
	*Plan
	lanes    []laneState
	underWay int
	failures map[int]int
	// next is the index of a lane before which all have begun or ended.
	next int
}

func newLaneBook(p *Plan, progress []Progress) *laneBook {
	book := &laneBook{Plan: p, lanes: make([]laneState, len(p.Lanes)), failures: map[int]int{}}
	for i, step := range p.Steps {
		if step.Lane == 0 {
			continue
		}
		lane := &book.lanes[step.Lane-1]
		lane.begun = lane.begun || progress[i].tookPlace()
		lane.unfinished++
	}
	for _, lane := range book.lanes {
		if lane.begun {
			book.underWay++
		}
	}
	for i, step := range p.Steps {
		if step.Lane != 0 && progress[i].Phase >= Ended {
			book.end(step, progress[i])
		}
	}
	return book
}

func (b *laneBook) begin(step Step) {
	if lane := &b.lanes[step.Lane-1]; !lane.begun {
		lane.begun = true
		b.underWay++
	}
}

func (b *laneBook) end(step Step, progress Progress) {
	lane := &b.lanes[step.Lane-1]
	lane.unfinished--
	if lane.unfinished == 0 && lane.begun {
		b.underWay--
	}
	if !lane.failed && step.Role == Written && progress.failed() && !progress.Inherited {
		lane.failed = true
		b.failures[b.Lanes[step.Lane-1].Group]++
	}
}

// passed notes what a step, whatever has become of it, means for the later steps of its lane.
func (b *laneBook) passed(step Step, progress Progress) {
	lane := &b.lanes[step.Lane-1]
	lane.busy = lane.busy || progress.Phase < Ended
	if lane.cause = b.cause(step); lane.cause == "" && step.Role == Written && progress.failed() {
		lane.cause = fmt.Sprintf("Not run, because '%s' failed on %s", step.Chunk.ID, b.Lanes[step.Lane-1].Agent)
		if progress.Inherited {
			lane.cause = progress.Result.Comment
		}
	}
}

// cause says why the rest of a step's lane fails, if it does.
func (b *laneBook) cause(step Step) string {
	if cause := b.lanes[step.Lane-1].cause; cause != "" {
		return cause
	}
	if before := b.Lanes[step.Lane-1].Before; before != 0 {
		return b.lanes[before-1].cause
	}
	return ""
}

// admits tells whether a step's lane is under way or may begin, and if it never will, why.
func (b *laneBook) admits(step Step) (admitted bool, never string) {
	if b.lanes[step.Lane-1].begun {
		return true, ""
	}
	if failures := b.failures[b.Lanes[step.Lane-1].Group]; b.MaxFailures > 0 && failures >= b.MaxFailures {
		return false, fmt.Sprintf("Not run, because %d of the lanes failed and max_failures is %d",
			failures, b.MaxFailures)
	}
	for b.lanes[b.next].begun || b.lanes[b.next].unfinished == 0 {
		b.next++
	}
	return b.LaneLimit == 0 || b.underWay < b.LaneLimit && b.next == step.Lane-1, ""
}

// busy tells whether an earlier step of the same agent has yet to end.
func (b *laneBook) busy(step Step) bool {
	before := b.Lanes[step.Lane-1].Before
	return b.lanes[step.Lane-1].busy || before != 0 && b.lanes[before-1].unfinished > 0
}
