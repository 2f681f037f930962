package web

import (
	"time"

	"github.com/brine-sh/brine/store"
)

const (
	// rowHeight is in pixels, and must match .timeline's rows in the stylesheet.
	rowHeight = 40
	// The time axis takes this percentage of the width. Steps that have yet to begin stand in the rest.
	axisWidth   = 92.0
	pendingAt   = 96.0
	thinnestBar = 0.8
)

// timeline is a run's steps against time. Across, its measures are percentages, and down they are pixels.
type timeline struct {
	Height   int
	Ticks    []tick
	Spans    []span
	Edges    []edge
	Squeezed bool
}

type tick struct {
	X     float64
	Label string
}

type span struct {
	X, Width float64
	// Y is the middle of its row.
	Y     int
	Mark  string
	Begun bool
}

// edge leads from the end of a requisite to the start of the step that has it.
type edge struct {
	FromX, ToX float64
	FromY, ToY int
	OnFail     bool
}

func drawTimeline(job store.Job, steps []stepRow) timeline {
	now := time.Now()
	if job.Ended() {
		now = *job.EndedAt
	}
	var working []period
	for _, step := range steps {
		if step.hasBegun() && step.Function != "salt.approval" && step.Status != store.StepWaiting {
			working = append(working, step.period(job.CreatedAt, now))
		}
	}
	scale := newAxis(max(now.Sub(job.CreatedAt), time.Millisecond), working)
	drawn := timeline{Height: len(steps) * rowHeight, Ticks: scale.ticks(), Squeezed: scale.squeezed}
	byStep := map[int]span{}
	for row, step := range steps {
		bar := span{X: pendingAt, Y: row*rowHeight + rowHeight/2, Mark: step.Mark, Begun: step.hasBegun()}
		if bar.Begun {
			during := step.period(job.CreatedAt, now)
			bar.X = scale.across(during.from)
			bar.Width = max(scale.across(during.to)-bar.X, thinnestBar)
		} else if step.EndedAt != nil {
			// One that was kept stands at the start, and one that was not run where that was decided.
			bar.X = scale.across(step.EndedAt.Sub(job.CreatedAt))
		}
		byStep[step.Step], drawn.Spans = bar, append(drawn.Spans, bar)
	}
	for _, step := range steps {
		for _, needed := range step.Requisites {
			if from, shown := byStep[needed.Step]; shown {
				to := byStep[step.Step]
				drawn.Edges = append(drawn.Edges, edge{
					from.X + max(from.Width-thinnestBar, 0), to.X, from.Y, to.Y, needed.IsOnFail(),
				})
			}
		}
	}
	return drawn
}

func (s stepRow) period(began, now time.Time) period {
	if s.EndedAt != nil {
		now = *s.EndedAt
	}
	return period{s.StartedAt.Sub(began), now.Sub(began)}
}
