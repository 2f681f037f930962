// Package schedule reads Salt's schedules. Timing is the pure core, which says when an entry is next due and reads no
// clock; Scheduler runs an agent's entries by it.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// Timing says when an entry runs.
type Timing struct {
	// RunOnStart asks for a run as soon as the entry is loaded, whatever else it says.
	RunOnStart bool

	zone               *time.Location
	interval           time.Duration
	cron               cron.Schedule
	moments            []moment
	splayFrom, splayTo time.Duration
	during, skip       *window
	runAfterSkip       bool
	after, until       *moment
	skipAt, runAt      []time.Time
}

// Environment is what reading an entry depends on.
type Environment struct {
	// Zone is that of times which name none. It is the machine's if nil.
	Zone *time.Location
	// Whens gives names to times, for `when`.
	Whens *value.Dict
}

type timingFields struct {
	_ struct{} `under:"schedule:NAME"`

	Seconds      float64 `arg:"seconds" help:"The interval between runs is the sum of this and the next three. An entry has only one of an interval, 'cron', 'when' and 'once'."`
	Minutes      float64 `arg:"minutes" help:"Minutes of the interval."`
	Hours        float64 `arg:"hours" help:"Hours of the interval."`
	Days         float64 `arg:"days" help:"Days of the interval."`
	Cron         string  `arg:"cron" help:"Five fields, six with the seconds last, or @daily and its kin. L and # are not supported."`
	When         any     `arg:"when" help:"A time in the host's zone, a list of times, or names from 'whens'. Quote them: '17:00' is daily, 'Monday 5pm' is weekly, and '2030-01-31 17:00' comes once."`
	Once         any     `arg:"once" help:"One date and time."`
	OnceFormat   string  `arg:"once_fmt" help:"Its strptime format, if it needs one."`
	Splay        any     `arg:"splay" help:"Delay each run by up to so many seconds, or by {start, end}."`
	Range        any     `arg:"range" help:"Run only within {start, end}, which may span midnight. 'invert: true' turns it round."`
	Skip         any     `arg:"skip_during_range" help:"Never run within {start, end}."`
	RunAfterSkip bool    `arg:"run_after_skip_range" help:"Run as soon as that range ends."`
	After        any     `arg:"after" help:"Run only from this time on."`
	Until        any     `arg:"until" help:"Run only before this time."`
	RunOnStart   bool    `arg:"run_on_start" help:"Also run when the entry is loaded or changed."`
	SkipAt       any     `arg:"skip_explicit" help:"Single times at which it does not run: a list of dates and times, or of {time, time_fmt}. A server refuses it."`
	RunAt        any     `arg:"run_explicit" help:"Single times at which it runs as well, in the same form. A server refuses it."`
}

// ParseTiming reads the keys of an entry that say when it runs. An entry with none runs only when asked.
func ParseTiming(entry *value.Dict, env Environment) (Timing, error) {
	fields, err := decl.Pick[timingFields](entry)
	if err != nil {
		return Timing{}, err
	}
	t := Timing{RunOnStart: fields.RunOnStart, runAfterSkip: fields.RunAfterSkip, zone: cmp.Or(env.Zone, time.Local)}
	if err := t.parseTrigger(fields, env.Whens); err != nil {
		return Timing{}, err
	}
	return t, t.parseLimits(fields)
}

func (t *Timing) parseTrigger(fields timingFields, whens *value.Dict) (err error) {
	const century = 100 * 365 * 86400
	seconds := fields.Seconds + 60*fields.Minutes + 3600*fields.Hours + 86400*fields.Days
	triggers := 0
	for _, given := range []bool{seconds != 0, fields.Cron != "", fields.When != nil, fields.Once != nil} {
		if given {
			triggers++
		}
	}
	switch {
	case triggers > 1:
		return errors.New("only one of an interval (seconds, minutes, hours, days), cron, when and once can be given")
	case seconds != 0:
		if inRange := seconds >= 0.01 && seconds <= century; !inRange {
			return fmt.Errorf("an interval of %v seconds is out of range", seconds)
		}
		t.interval = time.Duration(seconds * float64(time.Second))
	case fields.Cron != "":
		t.cron, err = parseCron(fields.Cron)
		return within("cron", err)
	case fields.Once != nil:
		once, err := parseOnce(fields.Once, fields.OnceFormat, t.zone)
		t.moments = []moment{once}
		return within("once", err)
	}
	for _, written := range value.Listify(fields.When) {
		if named, ok := whens.Lookup(value.Str(written)); ok {
			written = named
		}
		when, err := parseMoment(written, t.zone)
		if err != nil {
			return within("when", err)
		}
		t.moments = append(t.moments, when)
	}
	return nil
}

func (t *Timing) parseLimits(fields timingFields) error {
	var rangeErr, skipErr, afterErr, untilErr, skipAtErr, runAtErr error
	if fields.Range != nil {
		t.during, rangeErr = parseWindow(fields.Range, t.zone)
	}
	if value.Truth(fields.Skip) {
		t.skip, skipErr = parseWindow(fields.Skip, t.zone)
	}
	if fields.After != nil {
		t.after = new(moment)
		*t.after, afterErr = parseMoment(fields.After, t.zone)
	}
	if fields.Until != nil {
		t.until = new(moment)
		*t.until, untilErr = parseMoment(fields.Until, t.zone)
	}
	t.skipAt, skipAtErr = explicitTimes(fields.SkipAt, t.zone)
	t.runAt, runAtErr = explicitTimes(fields.RunAt, t.zone)
	return errors.Join(within("range", rangeErr), within("skip_during_range", skipErr), within("after", afterErr),
		within("until", untilErr), within(SkipExplicit, skipAtErr), within(RunExplicit, runAtErr), within("splay",
			t.parseSplay(fields.Splay)))
}

func (t *Timing) parseSplay(written any) error {
	bounds, ok := written.(*value.Dict)
	if !ok {
		bounds = value.DictOf("end", written)
	}
	seconds, err := decl.Pick[struct {
		Start int `arg:"start"`
		End   int `arg:"end"`
	}](bounds)
	t.splayFrom, t.splayTo = time.Duration(seconds.Start)*time.Second, time.Duration(seconds.End)*time.Second
	if err != nil || t.splayFrom < 0 || t.splayTo < t.splayFrom {
		return fmt.Errorf("%s is not a number of seconds, or a start and a later end", value.Repr(written))
	}
	return nil
}

func within(key string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

// parseCron reads five fields, or six with the seconds last, as croniter does.
func parseCron(line string) (cron.Schedule, error) {
	const weekdayField, secondField = 4, 5
	fields := strings.Fields(line)
	switch len(fields) {
	case secondField:
		fields = append(fields, "0")
		fallthrough
	case secondField + 1:
		fields[weekdayField] = sundayAsZero(fields[weekdayField])
		line = fields[secondField] + " " + strings.Join(fields[:secondField], " ")
	default:
		if !strings.HasPrefix(line, "@") {
			return nil, fmt.Errorf("%q does not have five fields", line)
		}
	}
	parsed, err := cron.NewParser(
		cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor).Parse(line)
	if err != nil && strings.Contains(err.Error(), "strconv") {
		return nil, errors.New("a field takes numbers, names, *, ranges and steps, but no L, W or #")
	}
	return parsed, err
}

func sundayAsZero(field string) string {
	parts := strings.Split(field, ",")
	for i, part := range parts {
		if from, isRange := strings.CutSuffix(part, "-7"); part == "7" || from == "7" {
			parts[i] = "0"
		} else if isRange {
			parts[i] = from + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

// Next returns the first time after the given one at which the entry is due, before any splay, or false if there is
// none. For an interval, give the time at which it was last due. The entry then runs only if Allows agrees.
func (t Timing) Next(after time.Time) (next time.Time, ok bool) {
	if t.after != nil && t.after.fixed && t.after.at.After(after.Add(t.interval)) {
		after = t.after.at.Add(-max(t.interval, time.Nanosecond))
	}
	consider := func(candidate time.Time, exists bool) {
		if exists && (!ok || candidate.Before(next)) {
			next, ok = candidate, true
		}
	}
	consider(after.Add(t.interval), t.interval > 0)
	if t.cron != nil {
		candidate := t.cron.Next(after.In(t.zone))
		consider(candidate, !candidate.IsZero())
	}
	for _, when := range t.moments {
		consider(when.next(after))
	}
	if ok && t.runAfterSkip && t.skip != nil && t.skip.holds(after) {
		end, exists := t.skip.end.next(after.Add(-time.Second))
		consider(end.Add(time.Second), exists)
	}
	if t.until != nil && t.until.fixed && !next.Before(t.until.at) {
		return time.Time{}, false
	}
	return next, ok
}

// Splay returns the delay to add to a due time, for a fraction from 0 to 1 that the caller draws or derives.
func (t Timing) Splay(fraction float64) time.Duration {
	return t.splayFrom + time.Duration(fraction*float64(t.splayTo-t.splayFrom))
}

// Allows tells whether range, skip_during_range, after and until let the entry run at a time.
func (t Timing) Allows(at time.Time) bool { return t.objection(at) == "" }

// objection is Salt's word for what rules a time out, or "".
func (t Timing) objection(at time.Time) string {
	switch {
	case t.during != nil && !t.during.holds(at) && !t.during.invert:
		return "not_in_range"
	case t.Skips(at):
		return "in_skip_range"
	case t.after != nil && at.Before(t.after.seenFrom(at)):
		return "after_not_passed"
	case t.until != nil && !at.Before(t.until.seenFrom(at)):
		return "until_passed"
	}
	return ""
}

// Skips tells whether a range is what rules a time out, in which case a schedule's skip_function runs instead.
func (t Timing) Skips(at time.Time) bool {
	return t.during != nil && !t.during.holds(at) || t.skip != nil && t.skip.holds(at)
}

// IsInterval tells an entry that runs every so often from one that runs at set times.
func (t Timing) IsInterval() bool { return t.interval > 0 }
