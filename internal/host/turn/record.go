package turn

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/sys/procgroup"
)

// record is a place's file: its holder as a line of JSON, then "PGID true" as each command starts and "PGID false"
// as it ends. Process groups tell a nested salt-call where it came from even when sudo has emptied its environment.
type record struct {
	holder  Holder
	running map[int]bool
}

func (p *Place) notingCommands(ctx context.Context) context.Context {
	return procgroup.WithObserver(ctx, func(pgid int) func() {
		_, _ = fmt.Fprintln(p.file, pgid, true)
		ended := procgroup.Started(ctx, pgid)
		return func() {
			_, _ = fmt.Fprintln(p.file, pgid, false)
			ended()
		}
	})
}

func (f folder) read(number int) (record, bool) {
	content, err := os.ReadFile(f.path(number))
	first, commands, _ := strings.Cut(string(content), "\n")
	found := record{running: map[int]bool{}}
	if err != nil || json.Unmarshal([]byte(first), &found.holder) != nil {
		return found, false
	}
	for line := range strings.Lines(commands) {
		group, state, _ := strings.Cut(line, " ")
		if pgid, err := strconv.Atoi(group); err == nil {
			found.running[pgid] = state == "true\n"
		}
	}
	return found, true
}

func (r record) runsAnyOf(groups []int) bool {
	return slices.ContainsFunc(groups, func(pgid int) bool { return r.running[pgid] })
}

// processGroupsAbove lists the process groups of this process and its ancestors.
func processGroupsAbove() []int {
	groups := []int{syscall.Getpgrp()}
	for pid := os.Getppid(); pid > 1; {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			break
		}
		var state string
		var pgid int
		afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
		if _, err := fmt.Sscan(afterName, &state, &pid, &pgid); err != nil {
			break
		}
		groups = append(groups, pgid)
	}
	return groups
}
