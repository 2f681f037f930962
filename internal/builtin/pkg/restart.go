package pkg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

func needingRestart(sys *system, _ struct {
	_ struct{} `unknown:"warn" unsupported:"root"`
}) (any, error) {
	names, err := sys.outdatedServices(sys.call.Context)
	slices.Sort(names)
	return slices.Compact(names), err
}

// outdatedServices names their packages, as checkrestart does.
func (a apt) outdatedServices(ctx context.Context) (names []string, _ error) {
	if shell.Which("checkrestart") == "" {
		return nil, errors.New("this needs checkrestart, of the package debian-goodies")
	}
	listing, err := a.output(ctx, "checkrestart", "--machine", "--packages")
	for line := range strings.Lines(listing) {
		if row, isService := strings.CutPrefix(line, "SERVICE:"); isService {
			name, _, _ := strings.Cut(row, ",")
			names = append(names, name)
		}
	}
	return names, err
}

func (d dnf) outdatedServices(ctx context.Context) (names []string, _ error) {
	if d.program != "dnf" || !hostfs.IsDir("/run/systemd/system") {
		return nil, errors.New("listing outdated services needs dnf and a running systemd")
	}
	listing, err := d.do(ctx, options{}, "needs-restarting")
	for line := range strings.Lines(listing) {
		number, _, _ := strings.Cut(line, " : ")
		if pid, err := strconv.Atoi(number); err == nil {
			names = append(names, serviceOf(pid)...)
		}
	}
	return names, err
}

// serviceOf is empty for a process that has ended, or is part of no service of the system.
func serviceOf(pid int) []string {
	groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	for line := range strings.Lines(string(groups)) {
		for part := range strings.SplitSeq(strings.TrimSpace(line), "/") {
			if path.Ext(part) == ".service" {
				return []string{strings.TrimSuffix(part, ".service")}
			}
		}
	}
	return nil
}
