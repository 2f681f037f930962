package web

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	mostTicks = 4
	// A pause is drawn no longer than all the work divided by this.
	workPerPause = 3
	// One that is shorter than this is never squeezed.
	shortPause = time.Second
)

// period is counted from the start of a run.
type period struct{ from, to time.Duration }

// axis is a run's time, with its pauses squeezed: an approval that waits for a day would leave no room for the work.
type axis struct {
	// real and drawn hold the same moments, between which both run evenly.
	real, drawn []time.Duration
	squeezed    bool
}

func newAxis(length time.Duration, working []period) axis {
	slices.SortFunc(working, func(a, b period) int { return cmp.Compare(a.from, b.from) })
	var pauses []period
	work, reached := length, time.Duration(0)
	for _, each := range append(working, period{length, length}) {
		if next := min(each.from, length); next-reached > shortPause {
			pauses, work = append(pauses, period{reached, next}), work-(next-reached)
		}
		reached = max(reached, each.to)
	}
	a := axis{real: []time.Duration{0}, drawn: []time.Duration{0}}
	var saved time.Duration
	for _, pause := range pauses {
		if over := pause.to - pause.from - work/workPerPause; over > 0 && work >= time.Millisecond {
			a.real, a.drawn = append(a.real, pause.from, pause.to), append(a.drawn, pause.from-saved, pause.to-saved-over)
			saved, a.squeezed = saved+over, true
		}
	}
	a.real, a.drawn = append(a.real, length), append(a.drawn, length-saved)
	return a
}

// convert finds the place on one scale of a moment on the other.
func convert(at time.Duration, from, to []time.Duration) time.Duration {
	switch next, _ := slices.BinarySearch(from, at); next {
	case 0:
		return to[0]
	case len(from):
		return to[next-1]
	default:
		share := float64(at-from[next-1]) / float64(from[next]-from[next-1])
		return to[next-1] + time.Duration(math.Round(share*float64(to[next]-to[next-1])))
	}
}

func (a axis) length() time.Duration { return a.drawn[len(a.drawn)-1] }

// across gives a moment's place as a percentage of the timeline's width.
func (a axis) across(at time.Duration) float64 {
	return math.Round(100*axisWidth*float64(convert(at, a.real, a.drawn))/float64(a.length())) / 100
}

func (a axis) ticks() (ticks []tick) {
	for at, every := time.Duration(0), tickEvery(a.length()); at <= a.length(); at += every {
		moment := convert(at, a.drawn, a.real)
		ticks = append(ticks, tick{a.across(moment), duration(moment)})
	}
	return ticks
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
