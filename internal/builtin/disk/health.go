package disk

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

func healthFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "disk.iostat", Summary: "Return the averages of some of iostat's reports.",
			Example: "{interval: 1, count: 5, disks: sda}",
		}, averageActivity),
		module.Declare(decl.Doc{
			Name: "disk.smart_attributes", Summary: "Return a disk's SMART attributes by number, from smartctl.",
			Example: "{dev: sda, attributes: [5, 197]}",
		}, smartAttributes),
		module.Declare(decl.Doc{
			Name: "disk.hdparms", Summary: "Return what hdparm says of some disks.", Example: "{disks: sda, args: aW}",
		}, driveParameters),
	}
}

func inDev(name string) string { return "/dev/" + strings.TrimPrefix(name, "/dev/") }

func numberOrText(text string) any {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	return text
}

func averageActivity(call *module.Call, args struct {
	Interval int      `arg:"interval" default:"1" help:"Seconds between reports."`
	Count    int      `arg:"count" default:"5" help:"How many reports."`
	Disks    []device `arg:"disks" help:"Only these disks, and not the processors."`
}) (any, error) {
	if args.Interval < 1 || args.Count < 1 {
		return nil, errors.New("'interval' and 'count' must be at least 1")
	}
	argv := []string{"iostat", "-x", strconv.Itoa(args.Interval), strconv.Itoa(args.Count)}
	for _, disk := range args.Disks {
		argv[1], argv = "-xd", append(argv, string(disk))
	}
	printed, err := shell.Output(call.Context, argv...)
	return averageReports(printed), err
}

func averageReports(printed string) map[string]map[string]float64 {
	totals, reports := map[string]map[string]float64{}, map[string]float64{}
	var headings []string
	for line := range strings.Lines(printed) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || fields[0] == "avg-cpu:" || strings.TrimSuffix(fields[0], ":") == "Device":
			headings = fields
			continue
		case len(headings) > 0 && headings[0] == "avg-cpu:":
			fields = append([]string{"sys"}, fields...)
		}
		if len(fields) != len(headings) {
			continue
		}
		reports[fields[0]]++
		if totals[fields[0]] == nil {
			totals[fields[0]] = map[string]float64{}
		}
		for i, heading := range headings[1:] {
			figure, _ := strconv.ParseFloat(fields[i+1], 64)
			totals[fields[0]][heading] += figure
		}
	}
	for name, figures := range totals {
		for heading, total := range figures {
			figures[heading] = math.Round(total/reports[name]*100) / 100
		}
	}
	return totals
}

func smartAttributes(call *module.Call, args struct {
	Disk    string   `arg:"dev,required" help:"The disk, such as sda."`
	Numbers []int    `arg:"attributes" help:"Only the attributes with these numbers."`
	Columns []string `arg:"values" help:"Only these columns, such as raw_value."`
}) (any, error) {
	printed, err := shell.Output(call.Context, "smartctl", "--attributes", inDev(args.Disk))
	attributes := value.NewDict()
	var headings []string
	for line := range strings.Lines(printed) {
		fields := strings.Fields(line)
		if strings.HasPrefix(line, "ID#") {
			headings = strings.Fields(strings.ToLower(line))
		}
		if headings == nil || len(fields) < len(headings) {
			continue
		}
		number, err := strconv.Atoi(fields[0])
		if err != nil || args.Numbers != nil && !slices.Contains(args.Numbers, number) {
			continue
		}
		// The last column has spaces of its own.
		last, columns := len(headings)-1, value.NewDict()
		fields[last] = strings.Join(fields[last:], " ")
		for i, heading := range headings[1:] {
			if args.Columns == nil || slices.Contains(args.Columns, heading) {
				columns.Set(heading, numberOrText(fields[i+1]))
			}
		}
		attributes.Set(number, columns)
	}
	return attributes, err
}

// These options of hdparm only read, as long as no number follows them. Some of its others erase the disk.
const driveQueries = "aAbBcCdgHiIJkMmNnQrRuW"

func driveParameters(call *module.Call, args struct {
	Disks   []string `arg:"disks,required" help:"The disks, such as sda."`
	Letters []string `arg:"args" default:"aAbBcCdgHiJkMmNnQrRuW" help:"The letters of hdparm's options that read a setting."`
}) (any, error) {
	letters := strings.Join(args.Letters, "")
	if letters == "" || strings.Trim(letters, driveQueries) != "" {
		return nil, fmt.Errorf("'args' takes the letters %s, not '%s'", driveQueries, letters)
	}
	disks := value.NewDict()
	for _, disk := range args.Disks {
		// hdparm fails if a disk lacks any one setting, and still prints the others.
		printed, err := shell.Output(call.Context, "hdparm", "-"+letters, inDev(disk))
		settings := parseDriveReport(printed)
		if settings.Len() == 0 && err != nil {
			return nil, err
		}
		disks.Set(inDev(disk), settings)
	}
	return disks, nil
}

func parseDriveReport(printed string) *value.Dict {
	settings, explained := value.NewDict(), regexp.MustCompile(`^(\d+) \((.*)\)`)
	for line := range strings.Lines(printed) {
		key, text, found := strings.Cut(line, ":")
		if !found {
			key, text, _ = strings.Cut(line, "=")
		}
		key = strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(strings.TrimSpace(key), " is")), " ", "_")
		items := driveValues(text)
		if match := explained.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
			items = []any{numberOrText(match[1]), match[2]}
		}
		if len(items) == 1 {
			settings.Set(key, items[0])
		} else if len(items) > 1 {
			settings.Set(key, value.NewList(items...))
		}
	}
	return settings
}

// driveValues reads "1/2, name = 3" as its plain items, and then one mapping of the named ones.
func driveValues(text string) (items []any) {
	named := value.NewDict()
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == ',' }) {
		name, rest, isNamed := strings.Cut(item, "=")
		name, rest = strings.TrimSpace(name), strings.TrimSpace(rest)
		if rest != "" {
			named.Set(name, rest)
		} else if !isNamed && name != "" {
			items = append(items, numberOrText(name))
		}
	}
	if named.Len() > 0 {
		items = append(items, named)
	}
	return items
}
