package web

import (
	"math"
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
	mostTicks   = 4
)

// timeline is a run's steps against time. Across, its measures are percentages, and down they are pixels.
type timeline struct {
	Height int
	Ticks  []tick
	Spans  []span
	Edges  []edge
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
	length := max(now.Sub(job.CreatedAt), time.Millisecond)
	across := func(after time.Duration) float64 {
		return math.Round(100*axisWidth*float64(min(max(after, 0), length))/float64(length)) / 100
	}
	drawn := timeline{Height: len(steps) * rowHeight}
	for at, every := time.Duration(0), tickEvery(length); at <= length; at += every {
		drawn.Ticks = append(drawn.Ticks, tick{across(at), duration(at)})
	}
	byStep := map[int]span{}
	for row, step := range steps {
		bar := span{X: pendingAt, Y: row*rowHeight + rowHeight/2, Mark: step.Mark, Begun: step.hasBegun()}
		if end := now; bar.Begun {
			if step.EndedAt != nil {
				end = *step.EndedAt
			}
			bar.X = across(step.StartedAt.Sub(job.CreatedAt))
			bar.Width = max(across(end.Sub(job.CreatedAt))-bar.X, thinnestBar)
		}
		byStep[step.Step], drawn.Spans = bar, append(drawn.Spans, bar)
	}
	for _, step := range steps {
		for _, needed := range step.Requisites {
			if from, shown := byStep[needed.Step]; shown {
				to := byStep[step.Step]
				drawn.Edges = append(drawn.Edges, edge{from.X + max(from.Width-thinnestBar, 0), to.X, from.Y, to.Y, needed.IsOnFail()})
			}
		}
	}
	return drawn
}

// tickEvery picks a round interval.
func tickEvery(length time.Duration) time.Duration {
	for _, scale := range []struct {
		unit      time.Duration
		multiples []time.Duration
	}{
		{time.Millisecond, []time.Duration{1, 2, 5, 10, 20, 50, 100, 200, 500}},
		{time.Second, []time.Duration{1, 2, 5, 10, 15, 30}},
		{time.Minute, []time.Duration{1, 2, 5, 10, 15, 30}},
	} {
		for _, multiple := range scale.multiples {
			if every := multiple * scale.unit; length <= every*mostTicks {
				return every
			}
		}
	}
	return (length / mostTicks).Truncate(time.Hour) + time.Hour
}
