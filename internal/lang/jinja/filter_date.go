package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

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

// strftime is the C library's, in its own locale. Python's dates have no zone here, so %z and %Z are empty.
func strftime(date time.Time, format string) string {
	var out strings.Builder
	for s := (scanner{s: format}); ; {
		out.WriteString(s.until("%"))
		start := s.at
		if s.take("%") == 0 {
			return out.String()
		}
		flag := s.take("-_0^")
		text, known := "", false
		if s.at < len(format) {
			text, known = dateField(date, format[s.at], flag)
			s.at++
		}
		if !known {
			text = format[start:s.at]
		} else if flag == '^' {
			text = strings.ToUpper(text)
		}
		out.WriteString(text)
	}
}

func dateField(date time.Time, code, flag byte) (string, bool) {
	if number, size, ok := dateNumber(date, code); ok {
		switch {
		case flag == '-':
			return strconv.Itoa(number), true
		case flag == '_' || flag != '0' && strings.IndexByte("ekl", code) >= 0:
			return fmt.Sprintf("%*d", size, number), true
		}
		return fmt.Sprintf("%0*d", size, number), true
	}
	if at := strings.IndexByte("%nt", code); at >= 0 {
		return "%\n\t"[at : at+1], true
	}
	layout, ok := map[byte]string{
		'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'c': time.ANSIC, 'D': "01/02/06", 'x': "01/02/06",
		'F': time.DateOnly, 'p': "PM", 'P': "pm", 'r': "03:04:05 PM", 'R': "15:04", 'T': time.TimeOnly, 'X': time.TimeOnly,
		'z': "", 'Z': "",
	}[code]
	return date.Format(layout), ok
}

func dateNumber(date time.Time, code byte) (number, size int, ok bool) {
	isoYear, isoWeek := date.ISOWeek()
	weekday, hour := int(date.Weekday()), (date.Hour()+11)%12+1
	field, ok := map[byte][2]int{
		'Y': {date.Year(), 1}, 'y': {date.Year() % 100, 2}, 'C': {date.Year() / 100, 2}, 'm': {int(date.Month()), 2},
		'd': {date.Day(), 2}, 'e': {date.Day(), 2}, 'j': {date.YearDay(), 3},
		'H': {date.Hour(), 2}, 'k': {date.Hour(), 2}, 'I': {hour, 2}, 'l': {hour, 2},
		'M': {date.Minute(), 2}, 'S': {date.Second(), 2}, 'f': {date.Nanosecond() / 1000, 6}, 's': {int(date.Unix()), 1},
		'w': {weekday, 1}, 'u': {(weekday+6)%7 + 1, 1}, 'G': {isoYear, 1}, 'g': {isoYear % 100, 2}, 'V': {isoWeek, 2},
		'U': {(date.YearDay() + 6 - weekday) / 7, 2}, 'W': {(date.YearDay() + 6 - (weekday+6)%7) / 7, 2},
	}[code]
	return field[0], field[1], ok
}
