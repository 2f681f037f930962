package schedule

import (
	"errors"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

// The keys of an entry that list single times: those at which it does not run, and those at which it runs as well.
const (
	SkipExplicit = "skip_explicit"
	RunExplicit  = "run_explicit"
)

// ExplicitTime reads an item of such a list: a date and time, or a mapping of time and time_fmt.
func ExplicitTime(item any, zone *time.Location) (time.Time, error) {
	format := ""
	if mapping, ok := item.(*value.Dict); ok {
		item, format = mapping.Get("time"), mapping.GetString("time_fmt")
	}
	once, err := parseOnce(item, format, zone)
	return once.at, err
}

func explicitTimes(written any, zone *time.Location) (times []time.Time, err error) {
	if !value.Truth(written) {
		return nil, nil
	}
	for _, item := range value.Listify(written) {
		at, itemErr := ExplicitTime(item, zone)
		times, err = append(times, at), errors.Join(err, itemErr)
	}
	slices.SortFunc(times, time.Time.Compare)
	return times, err
}

// regular is an entry without its single times, which come and go without disturbing its other runs.
func regular(written *value.Dict) *value.Dict {
	written = written.Clone()
	written.Delete(SkipExplicit)
	written.Delete(RunExplicit)
	return written
}

func sameSecond(a, b time.Time) bool { return a.Unix() == b.Unix() }

// calledOff tells whether skip_explicit names a run, by the time at which it is due or by its start after splay.
func (t Timing) calledOff(due, start time.Time) bool {
	return slices.ContainsFunc(t.skipAt, func(at time.Time) bool { return sameSecond(at, due) || sameSecond(at, start) })
}

// nextExtra returns the first time of run_explicit after the given one, or the zero time.
func (t Timing) nextExtra(after time.Time) time.Time {
	if index := slices.IndexFunc(t.runAt, after.Before); index >= 0 {
		return t.runAt[index]
	}
	return time.Time{}
}

// MayRunAt is false if no run falls in that second. An interval is counted from next, its next start, if that is known.
func (t Timing) MayRunAt(at, next time.Time) bool {
	justBefore := at.Add(-time.Nanosecond)
	switch {
	case sameSecond(at, next) || sameSecond(at, t.nextExtra(justBefore)):
		return true
	case !t.IsInterval():
	case next.IsZero() || t.splayTo > 0 || len(t.runAt) > 0:
		return true
	default:
		steps := (at.Add(time.Second - time.Nanosecond).Sub(next)) / t.interval
		return at.After(next) && sameSecond(at, next.Add(steps*t.interval))
	}
	due, ok := t.Next(justBefore)
	return ok && sameSecond(at, due)
}
