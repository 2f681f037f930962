package schedule

import (
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/brine-sh/brine/internal/data/value"
)

const week = 7

// moment is a time as people write it: a date, or a time of day that comes back daily or on one weekday.
type moment struct {
	// at is the whole time if fixed, and else just its time of day.
	at      time.Time
	fixed   bool
	weekly  bool
	weekday time.Weekday
}

func parseMoment(written any, zone *time.Location) (moment, error) {
	text, ok := value.AsString(written)
	if !ok {
		return moment{}, fmt.Errorf("%s is not a time; YAML reads 17:00 as a number unless it is quoted",
			value.Repr(written))
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return moment{at: at, fixed: true}, nil
		}
	}
	var m moment
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " "))
	if len(words) > 0 {
		if m.weekday, m.weekly = weekdayOf(words[0]); m.weekly {
			words = words[1:]
		}
	}
	rest := strings.NewReplacer(" am", "am", " pm", "pm").Replace(strings.Join(words, " "))
	for _, date := range []string{
		"", "2006-1-2", "1/2/2006", "2006/1/2", "Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006",
	} {
		for _, clock := range []string{"", "15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm"} {
			at, err := time.ParseInLocation(strings.TrimSpace(date+" "+clock), rest, zone)
			if err == nil && (rest != "" || m.weekly) {
				m.at, m.fixed = at, date != ""
				return m, nil
			}
		}
	}
	return moment{}, fmt.Errorf("%q is not a time such as '5:00pm', 'Monday 17:00' or '2030-01-31 17:00'", text)
}

func weekdayOf(word string) (time.Weekday, bool) {
	const abbreviated = 3
	for day := range time.Weekday(week) {
		if len(word) >= abbreviated && strings.HasPrefix(strings.ToLower(day.String()), word) {
			return day, true
		}
	}
	return 0, false
}

// search returns the first of the moment's times that fits, going from the day of t by step days.
func (m moment) search(t time.Time, step int, fits func(time.Time) bool) (time.Time, bool) {
	if m.fixed {
		return m.at, fits(m.at)
	}
	year, month, day := t.In(m.at.Location()).Date()
	for i := range week + 1 {
		candidate := time.Date(year, month, day+i*step, m.at.Hour(), m.at.Minute(), m.at.Second(), 0, m.at.Location())
		if (!m.weekly || candidate.Weekday() == m.weekday) && fits(candidate) {
			return candidate, true
		}
	}
	return time.Time{}, false
}

func (m moment) next(after time.Time) (time.Time, bool) { return m.search(after, 1, after.Before) }

// seenFrom is what the moment means on the day of t, as Salt reads it.
func (m moment) seenFrom(t time.Time) time.Time {
	at, _ := m.search(t, 1, func(time.Time) bool { return true })
	return at
}

// window is a stretch of time, which may come back, and may span midnight.
type window struct {
	start, end moment
	invert     bool
}

func parseWindow(written any, zone *time.Location) (w *window, err error) {
	bounds, _ := written.(*value.Dict)
	if !bounds.Has("start") || !bounds.Has("end") {
		return nil, fmt.Errorf("%s is not a mapping with a start and an end", value.Repr(written))
	}
	w = &window{invert: value.Truth(bounds.Get("invert"))}
	if w.start, err = parseMoment(bounds.Get("start"), zone); err != nil {
		return nil, err
	}
	if w.end, err = parseMoment(bounds.Get("end"), zone); err != nil {
		return nil, err
	}
	if w.start.fixed && w.end.fixed && !w.end.at.After(w.start.at) {
		return nil, fmt.Errorf("%s ends before it starts", value.Repr(written))
	}
	return w, nil
}

// holds counts both ends as inside, to the second.
func (w *window) holds(t time.Time) bool {
	t = t.Truncate(time.Second)
	opened, isOpen := w.start.search(t, -1, func(at time.Time) bool { return !at.After(t) })
	closed, hasClosed := w.end.search(t, -1, t.After)
	inside := isOpen && (!hasClosed || !w.end.fixed && opened.After(closed))
	return inside != w.invert
}

// parseOnce reads a time by the directives of Python's strptime.
func parseOnce(written any, format string, zone *time.Location) (moment, error) {
	if format == "" {
		m, err := parseMoment(written, zone)
		if err == nil && !m.fixed {
			err = fmt.Errorf("%s lacks a date", value.Repr(written))
		}
		return m, err
	}
	at, err := timefmt.ParseInLocation(value.Str(written), format, zone)
	if err != nil {
		return moment{}, fmt.Errorf("%s does not fit the format %q", value.Repr(written), format)
	}
	return moment{at: at, fixed: true}, nil
}
