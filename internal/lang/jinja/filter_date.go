package jinja

import (
	"math"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/brine-sh/brine/internal/data/value"
)

func addDateFilters(t table) {
	t.deriving("strftime|date_format(format=)", func(c *call) any {
		format := c.textArg(0, "%Y-%m-%d").S
		c.spend(len(format))
		return strftime(c.date(), format)
	})
}

// date reads None as now, a number as seconds since 1970, and the common ways to write a date.
func (c *call) date() time.Time {
	const yearTenThousand = 253402300800
	if seconds, ok := c.asFloat(); ok && math.Abs(seconds) < yearTenThousand {
		return time.UnixMicro(int64(math.RoundToEven(seconds * 1e6)))
	}
	text, _ := value.AsString(c.self)
	if days, ok := map[string]int{"now": 0, "today": 0, "yesterday": -1, "tomorrow": 1}[text]; ok || c.self == nil {
		return time.Now().AddDate(0, 0, days)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly, "2006/01/02"} {
		if date, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return date
		}
	}
	panic(problem("cannot read %s as a date", quoted(c.self)))
}

// strftime is Python's for a date with no zone, so %z and %Z are empty.
func strftime(date time.Time, format string) string {
	return timefmt.Format(date, strings.NewReplacer("%%", "%%", "%z", "", "%Z", "").Replace(format))
}
