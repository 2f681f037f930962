package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// stretch is a choice of the filter "last".
type stretch struct {
	Value, Label string
	length       time.Duration
}

var stretches = []stretch{
	{"15m", "last 15 minutes", 15 * time.Minute}, {"1h", "last hour", time.Hour},
	{"6h", "last 6 hours", 6 * time.Hour}, {"24h", "last 24 hours", 24 * time.Hour},
	{"7d", "last 7 days", 7 * 24 * time.Hour},
}

// timeFilter is the stretch of time that a list is limited to.
type timeFilter struct {
	Stretches []stretch
	// Since and Until are the form's values, in UTC. The script puts them into the reader's zone.
	Since, Until string
	from, to     time.Time
}

func (v *visit) timeFilter() (timeFilter, error) {
	since, sinceErr := v.moment("since")
	until, untilErr := v.moment("until")
	recent, lastErr := v.startOfLast()
	return timeFilter{
		Stretches: stretches, Since: formValue(since), Until: formValue(until),
		from: slices.MaxFunc([]time.Time{since, recent}, time.Time.Compare), to: until,
	}, cmp.Or(sinceErr, untilErr, lastErr)
}

const toTheMinute = "2006-01-02T15:04"

// moment reads a parameter that is a time. One with no zone is in UTC, so that an address means the same to everyone.
func (v *visit) moment(name string) (time.Time, error) {
	text := v.param(name)
	if text == "" {
		return time.Time{}, nil
	}
	layouts := []string{toTheMinute, toTheMinute + "Z07:00", toTheMinute + ":05", time.RFC3339, time.DateOnly}
	for _, layout := range layouts {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, refusal(http.StatusBadRequest,
		"'%s' must be a time such as 2026-01-31T14:00, not %.40q.", name, text)
}

func formValue(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(toTheMinute)
}

func (v *visit) startOfLast() (time.Time, error) {
	var values []string
	for _, each := range stretches {
		if values = append(values, each.Value); each.Value == v.param("last") {
			return time.Now().Add(-each.length), nil
		}
	}
	_, err := v.choice("last", values)
	return time.Time{}, err
}
