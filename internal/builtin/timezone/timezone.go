// Package timezone sets the system's time zone.
package timezone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

const (
	zones     = "/usr/share/zoneinfo/"
	localtime = "/etc/localtime"
	// nameFile is Debian's record of the zone, from which an upgrade of tzdata can restore the link.
	nameFile = "/etc/timezone"
	adjtime  = "/etc/adjtime"
)

type zoneArg struct {
	Zone string `arg:"timezone,required" help:"The zone, such as Europe/Paris."`
}

// States returns the timezone states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "timezone.system", Summary: "Set the system's time zone.", Example: "{name: Europe/Paris}",
		}, state.Patient(plan)),
	}
}

// Functions returns the timezone functions.
func Functions() []*module.Function {
	const example = "{timezone: Europe/Paris}"
	plain := func(name, summary string, run func() (string, error)) *module.Function {
		return module.Declare(decl.Doc{Name: name, Summary: summary}, func(*module.Call, module.NoArgs) (any, error) {
			return run()
		})
	}
	return []*module.Function{
		plain("timezone.get_zone", "Return the system's time zone.", zone),
		plain("timezone.get_zonecode", "Return the zone's abbreviation, such as CET.", func() (string, error) {
			return formatNow("MST")
		}),
		plain("timezone.get_offset", "Return the zone's offset from UTC, such as +0100.",
			func() (string, error) { return formatNow("-0700") }),
		plain("timezone.get_hwclock", "Say whether the hardware clock keeps UTC or localtime.", hardwareClock),
		module.Declare(decl.Doc{Name: "timezone.set_zone", Summary: "Set the system's time zone.", Example: example},
			func(_ *module.Call, args zoneArg) (any, error) { return true, setZone(args.Zone) }),
		module.Declare(decl.Doc{
			Name: "timezone.set_hwclock", Summary: "Have the hardware clock keep UTC or localtime.",
			Example: "{clock: UTC}",
		},
			func(call *module.Call, args struct {
				Mode string `arg:"clock,required" help:"UTC or localtime."`
			}) (any, error) {
				return true, setHardwareClock(call.Context, args.Mode)
			}),
		module.Declare(decl.Doc{
			Name: "timezone.zone_compare", Summary: "Tell whether a zone is the system's.", Example: example,
		},
			func(_ *module.Call, args zoneArg) (any, error) { return isCurrent(args.Zone) }),
	}
}

func zone() (string, error) {
	link, _ := os.Readlink(localtime)
	if _, name, ok := strings.Cut(link, "zoneinfo/"); ok {
		return name, nil
	}
	if !hostfs.Exists(localtime) {
		return "UTC", nil
	}
	name, err := os.ReadFile(nameFile)
	return strings.TrimSpace(string(name)), err
}

// formatNow reads the zone afresh: this process keeps the one that it started with.
func formatNow(layout string) (string, error) {
	location := time.UTC
	data, err := os.ReadFile(localtime)
	if err == nil {
		if location, err = time.LoadLocationFromTZData("", data); err != nil {
			return "", err
		}
	}
	return time.Now().In(location).Format(layout), nil
}

func rules(name string) ([]byte, error) {
	data, err := os.ReadFile(zones + name)
	if filepath.IsLocal(name) && bytes.HasPrefix(data, []byte("TZif")) {
		return data, err
	}
	err = fmt.Errorf("there is no time zone %q in %s", name, zones)
	if !hostfs.IsDir(zones) {
		err = state.NotYet(err)
	}
	return nil, err
}

func isCurrent(name string) (bool, error) {
	wanted, err := rules(name)
	current, _ := os.ReadFile(localtime)
	return err == nil && bytes.Equal(wanted, current), err
}

func setZone(name string) error {
	if _, err := rules(name); err != nil {
		return err
	}
	err := hostfs.Symlink(zones+name, localtime, hostfs.Perms{})
	if err == nil && hostfs.Exists(nameFile) {
		err = hostfs.WriteLines(nameFile, []string{name})
	}
	return err
}

func hardwareClock() (string, error) {
	lines, err := hostfs.ReadLines(adjtime)
	if len(lines) > 2 && lines[2] == "LOCAL" {
		return "localtime", nil
	}
	return "UTC", err
}

// setHardwareClock rewrites the clock itself with its mode, or the next boot would start hours off.
func setHardwareClock(ctx context.Context, mode string) error {
	local, known := map[string]string{"utc": "0", "localtime": "1"}[strings.ToLower(mode)]
	if !known {
		return fmt.Errorf("the hardware clock keeps UTC or localtime, not %q", mode)
	}
	argv := []string{"hwclock", "--systohc", "--" + strings.ToLower(mode)}
	if hostfs.IsDir("/run/systemd/system") {
		argv = []string{"timedatectl", "set-local-rtc", local}
	}
	_, err := shell.Output(ctx, argv...)
	return err
}

func plan(step *state.Step, args struct {
	Name string `arg:"name,required" help:"The zone, such as Europe/Paris."`
	UTC  bool   `arg:"utc" default:"true" help:"Keep the hardware clock in UTC. False leaves it as it is."`
}) (state.Plan, error) {
	current, badZone := isCurrent(args.Name)
	clock, err := hardwareClock()
	changes := value.NewDict()
	if !current {
		changes.Set("timezone", args.Name)
	}
	if args.UTC && clock != "UTC" {
		changes.Set("utc", true)
	}
	if err = errors.Join(badZone, err); err != nil || changes.Len() == 0 {
		return state.Plan{Comment: "Timezone " + args.Name + " already set"}, err
	}
	return state.Will("Timezone "+args.Name+" needs to be set", "Set timezone "+args.Name, changes, func() error {
		if changes.Has("utc") {
			if err := setHardwareClock(step.Context, "UTC"); err != nil {
				return err
			}
		}
		return setZone(args.Name)
	}), nil
}
