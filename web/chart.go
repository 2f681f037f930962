package web

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/store"
)

const (
	chartHours     = 24
	eventsPerCount = 50_000
)

// chart is events and failures by the hour. Each has its own scale, or a few failures would not show.
type chart struct {
	Since            time.Time
	Events, Failures series
}

type series struct {
	Name, Noun  string
	Total, Peak int
	Bars        []bar
}

// bar's X, Y and Height are percentages of its series' box.
type bar struct {
	Hour         time.Time
	Count        int
	X, Y, Height float64
}

func (v *visit) chart(history auth.Counts, since time.Time) (*chart, error) {
	events, err := v.tally.update(v.ctx, history, since)
	if err != nil {
		return nil, err
	}
	counts, err := history.FailuresPerHour(v.ctx, since)
	failures := perHour{}
	failures.add(counts, since)
	return &chart{since, events.series("events", "event", since), failures.series("failures", "failure", since)}, err
}

// perHour holds counts by their hours' Unix times.
type perHour map[int64]int

// add tells whether any of the counts was recent enough.
func (p perHour) add(counts []store.HourCount, since time.Time) (recent bool) {
	for _, each := range counts {
		if !each.Hour.Before(since) {
			p[each.Hour.Unix()] += each.Count
			recent = true
		}
	}
	return recent
}

func (p perHour) series(name, noun string, since time.Time) series {
	s := series{Name: name, Noun: noun, Bars: make([]bar, chartHours)}
	for i := range s.Bars {
		hour := since.Add(time.Duration(i) * time.Hour)
		s.Bars[i] = bar{Hour: hour, Count: p[hour.Unix()], X: (float64(i) + 0.1) * 100 / chartHours}
		s.Total, s.Peak = s.Total+s.Bars[i].Count, max(s.Peak, s.Bars[i].Count)
	}
	for i, each := range s.Bars {
		if each.Count > 0 {
			s.Bars[i].Height = max(100*float64(each.Count)/float64(s.Peak), 6)
		}
		s.Bars[i].Y = 100 - s.Bars[i].Height
	}
	return s
}

// eventTally counts each event once, however often the chart is drawn. The cursor is in commit order, so it misses
// none.
type eventTally struct {
	mutex  sync.Mutex
	cursor int64
	counts perHour
}

func (t *eventTally) update(ctx context.Context, history auth.Counts, since time.Time) (perHour, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	last, err := history.LastEventSeq(ctx)
	if err != nil {
		return nil, err
	}
	counts := perHour{}
	maps.Copy(counts, t.counts)
	maps.DeleteFunc(counts, func(hour int64, _ int) bool { return hour < since.Unix() })
	// Going backwards, it can stop at the first stretch in which all are too old.
	for upTo := last; upTo > t.cursor; upTo -= eventsPerCount {
		stretch, err := history.EventsPerHour(ctx, max(t.cursor, upTo-eventsPerCount), upTo)
		if err != nil {
			return nil, err
		}
		if !counts.add(stretch, since) && len(stretch) > 0 {
			break
		}
	}
	t.cursor, t.counts = last, counts
	return counts, nil
}
