package beacon

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	sysload "github.com/shirou/gopsutil/v4/load"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

var loadSpans = []string{"1m", "5m", "15m"}

type loadSettings struct {
	_ struct{} `under:"beacons:NAME"`

	Averages    *value.Dict `arg:"averages,required" help:"For load: [lowest, highest] under 1m, 5m or 15m. It fires outside these."`
	OnChange    bool        `arg:"onchangeonly" help:"For load: fire only when the load leaves its bounds."`
	EmitAtStart bool        `arg:"emitatstartup" default:"true" help:"For load, with onchangeonly: fire at the first check too."`
}

type load struct {
	loadSettings
	// bounds and sides are by the index in loadSpans. A side is -1 below the bounds, 0 within and 1 above.
	bounds map[int][2]float64
	sides  map[int]int
}

func newLoad(settings []any) (Beacon, error) {
	picked, err := decl.Pick[loadSettings](merged(settings))
	if err != nil {
		return nil, err
	}
	beacon := &load{loadSettings: picked, bounds: map[int][2]float64{}}
	for span, written := range picked.Averages.All() {
		index, pair := slices.Index(loadSpans, value.Str(span)), value.Strings(written)
		if index < 0 || len(pair) != 2 {
			return nil, errors.New("averages must give 1m, 5m or 15m a list of a lowest and a highest load")
		}
		low, lowErr := strconv.ParseFloat(pair[0], 64)
		high, highErr := strconv.ParseFloat(pair[1], 64)
		if lowErr != nil || highErr != nil {
			return nil, fmt.Errorf("the bounds of %s are not numbers", span)
		}
		beacon.bounds[index] = [2]float64{low, high}
	}
	return beacon, nil
}

func (l *load) Check(call *module.Call) ([]Reading, error) {
	now, err := sysload.AvgWithContext(call.Context)
	if err != nil {
		return nil, err
	}
	return l.judge([3]float64{now.Load1, now.Load5, now.Load15}), nil
}

func (l *load) judge(averages [3]float64) []Reading {
	sides, report := map[int]int{}, false
	for index, bounds := range l.bounds {
		if averages[index] < bounds[0] {
			sides[index] = -1
		} else if averages[index] > bounds[1] {
			sides[index] = 1
		}
		report = report || sides[index] != 0 && (!l.OnChange || sides[index] != l.sides[index])
	}
	quietStart := l.sides == nil && l.OnChange && !l.EmitAtStart
	l.sides = sides
	if !report || quietStart {
		return nil
	}
	return []Reading{{Data: value.DictOf("1m", averages[0], "5m", averages[1], "15m", averages[2]), Change: l.OnChange}}
}
