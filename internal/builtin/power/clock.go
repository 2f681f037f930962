package power

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// offset is a zone as +hhmm or -hhmm. The zero value is the local one.
type offset struct{ zone *time.Location }

// UnmarshalValue implements decl.Unmarshaler.
func (o *offset) UnmarshalValue(v any) error {
	text := value.Str(v)
	if v == 0 {
		text = "+0000"
	} else if _, isNumber := v.(int); isNumber {
		return errors.New(
			`must be text, such as "'-0600'" on a command line: without quotes, YAML reads that as an octal number`)
	} else if len(text) == len("hhmm") {
		text = "+" + text
	}
	parsed, err := time.Parse("-0700", text)
	if err != nil {
		return fmt.Errorf("must be an offset such as '-0600', not %s", value.Repr(v))
	}
	_, seconds := parsed.Zone()
	o.zone = time.FixedZone("", seconds)
	return nil
}

type zoneArg struct {
	Offset offset `arg:"utc_offset" help:"The zone, such as '-0600'. The default is the host's own."`
}

func (a zoneArg) now() time.Time {
	if a.Offset.zone == nil {
		return time.Now()
	}
	return time.Now().In(a.Offset.zone)
}

type momentArgs struct {
	Year   *int `arg:"years" help:"The year. What is left out stays as it is."`
	Month  *int `arg:"months" help:"The month."`
	Day    *int `arg:"days" help:"The day of the month."`
	Hour   *int `arg:"hours" help:"The hour."`
	Minute *int `arg:"minutes" help:"The minute."`
	Second *int `arg:"seconds" help:"The second."`
	zoneArg
}

func clockFunctions() []*module.Function {
	telling := func(name, summary, layout string) *module.Function {
		return module.Declare(decl.Doc{Name: name, Summary: summary, Example: "{utc_offset: '+0000'}"},
			func(_ *module.Call, args zoneArg) (any, error) {
				return args.now().Format(layout), nil
			})
	}
	return []*module.Function{
		telling("system.get_system_time", "Give the time.", "03:04:05 PM"),
		telling("system.get_system_date", "Give the date.", "Mon 01/02/2006"),
		telling("system.get_system_date_time", "Give the date and time.", time.DateTime),
		module.Declare(decl.Doc{
			Name: "system.set_system_date_time", Summary: "Set any parts of the date and time.",
			Example: "{hours: 11, minutes: 20}",
		}, setMoment),
		module.Declare(decl.Doc{
			Name: "system.set_system_time", Summary: "Set the time of day.", Example: "{newtime: '11:20'}",
		}, setTime),
		module.Declare(decl.Doc{
			Name: "system.set_system_date", Summary: "Set the date.", Example: "{newdate: '2030-03-28'}",
		}, setDate),
		module.Declare(decl.Doc{
			Name: "system.has_settable_hwclock", Summary: "Tell whether there is a hardware clock that can be set.",
		},
			func(call *module.Call, _ module.NoArgs) (any, error) { return hasHardwareClock(call), nil }),
	}
}

func parseAny(text string, layouts ...string) (parsed time.Time, err error) {
	for _, layout := range layouts {
		if parsed, err = time.Parse(layout, strings.ToUpper(text)); err == nil {
			return parsed, nil
		}
	}
	return parsed, fmt.Errorf("'%s' is not written like any of %s", text, strings.Join(layouts, ", "))
}

func setTime(call *module.Call, args struct {
	Time string `arg:"newtime,required" help:"The time, such as '23:20', '23:20:05' or '11:20 PM'."`
	zoneArg
}) (any, error) {
	parsed, err := parseAny(args.Time, "3:04:05 PM", "3:04 PM", "15:04:05", "15:04")
	if err != nil {
		return nil, err
	}
	hour, minute, second := parsed.Clock()
	return setMoment(call, momentArgs{Hour: &hour, Minute: &minute, Second: &second, zoneArg: args.zoneArg})
}

func setDate(call *module.Call, args struct {
	Date string `arg:"newdate,required" help:"The date: year, month and day, or month, day and year, with dashes or slashes."`
	zoneArg
}) (any, error) {
	parsed, err := parseAny(args.Date, "2006-1-2", "1-2-2006", "1-2-06", "1/2/2006", "1/2/06", "2006/1/2")
	if err != nil {
		return nil, err
	}
	return setMoment(call, momentArgs{
		Year: new(parsed.Year()), Month: new(int(parsed.Month())), Day: new(parsed.Day()), zoneArg: args.zoneArg,
	})
}

func setMoment(call *module.Call, args momentArgs) (any, error) {
	now := args.now()
	part := func(given *int, present int) int { return *cmp.Or(given, &present) }
	text := fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", part(args.Year, now.Year()),
		part(args.Month, int(now.Month())), part(args.Day, now.Day()),
		part(args.Hour, now.Hour()), part(args.Minute, now.Minute()), part(args.Second, now.Second()))
	// Unlike time.Date, this refuses the 30th of February.
	moment, err := time.ParseInLocation(time.DateTime, text, now.Location())
	if err != nil {
		return nil, fmt.Errorf("there is no such time as %s", text)
	}
	if _, err = shell.Output(call.Context, "date", "-s", "@"+strconv.FormatInt(moment.Unix(), 10)); err == nil &&
		hasHardwareClock(call) {
		_, err = shell.Output(call.Context, "hwclock", "--systohc")
	}
	return true, err
}

func hasHardwareClock(call *module.Call) bool {
	_, err := shell.Output(call.Context, "hwclock", "--test", "--systohc")
	return err == nil
}
