package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/shell"
)

type systemd struct{}

func systemctl(ctx context.Context, arguments ...string) (string, error) {
	return shell.Output(ctx, append([]string{"systemctl", "--no-pager", "--no-ask-password"}, arguments...)...)
}

func unitOf(name string) string {
	kinds := []string{
		".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope",
	}
	if slices.Contains(kinds, filepath.Ext(name)) {
		return name
	}
	return name + ".service"
}

func properties(ctx context.Context, name string, options ...string) (map[string]string, error) {
	printed, err := systemctl(ctx, slices.Concat([]string{"show"}, options, []string{"--", unitOf(name)})...)
	found := map[string]string{}
	for line := range strings.Lines(printed) {
		key, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		found[key] = text
	}
	return found, err
}

// described gives properties in Salt's shape: a command as a mapping, and the order and wants as lists.
func described(unit map[string]string) map[string]any {
	found := map[string]any{}
	for key, text := range unit {
		found[key] = text
		if key == "Before" || key == "After" || key == "Wants" {
			found[key] = strings.Fields(text)
		} else if inner, isRecord := strings.CutPrefix(text, "{ "); isRecord {
			record := map[string]string{}
			for item := range strings.SplitSeq(strings.TrimSuffix(inner, " }"), " ; ") {
				name, content, _ := strings.Cut(item, "=")
				record[name] = content
			}
			found[key] = record
		}
	}
	return found
}

func (systemd) list(ctx context.Context) ([]string, error) { return listUnits(ctx) }

func listUnits(ctx context.Context, options ...string) (names []string, _ error) {
	printed, err := systemctl(ctx, append(options, "list-unit-files", "--no-legend", "--full")...)
	for line := range strings.Lines(printed) {
		if unit, _, _ := strings.Cut(line, " "); !strings.Contains(unit, "@.") {
			names = append(names, strings.TrimSuffix(unit, ".service"))
		}
	}
	slices.Sort(names)
	return names, err
}

func (systemd) inspect(ctx context.Context, name string) (status, error) {
	unit, err := properties(ctx, name, "--property=Id,LoadState,ActiveState,ControlGroup")
	if err != nil {
		return status{}, err
	}
	// The unit's own UnitFileState is as old as the last daemon reload. An alias is asked about by its real name.
	found, err := enablement(ctx, unit["Id"])
	found.running = unit["ActiveState"] == "active" || unit["ActiveState"] == "reloading"
	found.available = found.available || unit["LoadState"] != "not-found" || found.running || hasScript(name)
	if groups, _ := os.ReadFile("/proc/self/cgroup"); unit["ControlGroup"] != "" {
		found.own = strings.Contains(string(groups), ":"+unit["ControlGroup"]+"\n")
	}
	return found, err
}

// enablement is what a unit's files tell of its status.
func enablement(ctx context.Context, unit string, options ...string) (status, error) {
	answer, err := shell.Run(ctx, shell.Command{
		Argv: slices.Concat([]string{"systemctl"}, options, []string{"is-enabled", "--", unit}),
	})
	word := strings.TrimSpace(answer.Stdout)
	return status{
		available: word != "" && word != "not-found", enabled: answer.Code == 0, static: word == "static",
		fixed: slices.Contains([]string{"static", "indirect", "generated", "transient"}, word),
	}, err
}

// reloadIfChanged has systemd read its units again if this one's files are new or have changed.
func reloadIfChanged(ctx context.Context, name string) error {
	unit, err := properties(ctx, name, "--property=LoadState,NeedDaemonReload")
	if err == nil && (unit["NeedDaemonReload"] == "yes" || unit["LoadState"] != "loaded") {
		_, err = systemctl(ctx, "daemon-reload")
	}
	return err
}

func (systemd) control(ctx context.Context, verb, name string, wait bool) error {
	if err := reloadIfChanged(ctx, name); err != nil {
		return err
	}
	arguments := []string{verb, "--", unitOf(name)}
	if !wait {
		arguments = slices.Insert(arguments, 0, "--no-block")
	}
	if _, err := systemctl(ctx, arguments...); err != nil {
		return fmt.Errorf("%w%s", err, lastWords(ctx, name))
	}
	return nil
}

// lastWords is what systemd says of a service, the end of its log included.
func lastWords(ctx context.Context, name string) string {
	if _, isSystemd := managerHere().(systemd); !isSystemd {
		return ""
	}
	printed, _ := systemctl(ctx, "status", "--full", "--", unitOf(name))
	return "\n\n" + strings.TrimSpace(printed)
}

func (systemd) setEnabled(ctx context.Context, name string, enabled bool) error {
	if err := reloadIfChanged(ctx, name); err != nil {
		return err
	}
	unit, err := properties(ctx, name, "--property=Id")
	if err == nil {
		_, err = systemctl(ctx, enableVerb(enabled), "--", unit["Id"])
	}
	return err
}

func enableVerb(enabled bool) string {
	if enabled {
		return "enable"
	}
	return "disable"
}

func (n named) isMasked(runtime bool) bool {
	folder := "/etc/systemd/system"
	if runtime {
		folder = "/run/systemd/system"
	}
	target, _ := os.Readlink(filepath.Join(n.root, folder, unitOf(n.Name)))
	return target == os.DevNull
}

func (n named) setMasked(ctx context.Context, runtime, masked bool) error {
	if shell.Which("systemctl") == "" {
		return errors.New("only systemd can mask a service")
	}
	arguments := []string{"unmask", "--", unitOf(n.Name)}
	if masked {
		arguments[0] = "mask"
	}
	if runtime {
		arguments = slices.Insert(arguments, 0, "--runtime")
	}
	if n.root != "" {
		arguments = slices.Insert(arguments, 0, "--root="+n.root)
	}
	_, err := systemctl(ctx, arguments...)
	if err == nil && n.isMasked(runtime) != masked {
		err = fmt.Errorf("systemctl did not %s %s", maskVerb(masked), n.Name)
	}
	return err
}

func maskVerb(masked bool) string {
	if masked {
		return "mask"
	}
	return "unmask"
}
