// Package doctor examines a server or an agent, and says how to mend each fault that it finds.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine-sh/brine/internal/data/config"
)

// Level is how bad a finding is.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Fault   Level = "fault"
)

const (
	tolerableSkew = 30 * time.Second
	littleSpace   = 200 << 20
)

// Finding is the outcome of one check.
type Finding struct {
	Level            Level
	Subject, Message string
	Remedy           string
}

type examination struct {
	ctx      context.Context
	cfg      *config.Config
	log      *slog.Logger
	findings []Finding
}

// Examine checks the server or the agent whose config is in dir.
func Examine(ctx context.Context, role config.Role, dir string) []Finding {
	e := &examination{ctx: ctx, log: slog.New(slog.DiscardHandler)}
	var err error
	if e.cfg, err = config.Load(role, dir); err != nil {
		e.badConfig(err)
		return e.findings
	}
	e.pass("config", "read from %s", e.cfg.Dir)
	for _, refusal := range e.cfg.Refusals {
		e.badConfig(errors.New(refusal))
	}
	for _, warning := range e.cfg.Warnings {
		e.note(Warning, "config", warning, "change or remove the setting")
	}
	e.checkDisk()
	if role == config.Server {
		e.checkServer()
	} else {
		e.checkAgent()
	}
	return e.findings
}

func (e *examination) note(level Level, subject, message, remedy string) {
	e.findings = append(e.findings, Finding{level, subject, message, remedy})
}

func (e *examination) pass(subject, format string, details ...any) {
	e.note(OK, subject, fmt.Sprintf(format, details...), "")
}

func (e *examination) badConfig(err error) {
	e.note(Fault, "config", err.Error(), "correct the setting that this names")
}

func (e *examination) checkDisk() {
	dir := e.cfg.DataDir()
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	var disk unix.Statfs_t
	if err := unix.Access(dir, unix.W_OK); err != nil {
		e.note(Fault, "disk", fmt.Sprintf("%s cannot be written: %v", dir, err),
			"run as the user that owns it, or set root_dir")
	} else if err := unix.Statfs(dir, &disk); err != nil {
		e.note(Warning, "disk", fmt.Sprintf("%s: %v", dir, err), "check that its file system is mounted")
	} else if free := disk.Bavail * uint64(disk.Bsize); free < littleSpace {
		e.note(Warning, "disk", fmt.Sprintf("%s has only %d MiB free", dir, free>>20),
			"free some space; on a server, lower keep_jobs_seconds")
	} else {
		e.pass("disk", "%d MiB free under %s", free>>20, dir)
	}
}

func (e *examination) checkClock(skew time.Duration, other string) {
	if skew.Abs() <= tolerableSkew {
		e.pass("clock", "agrees with %s", other)
		return
	}
	e.note(Warning, "clock", fmt.Sprintf("differs from %s by %s", other, skew.Abs().Round(time.Second)),
		"run chrony or systemd-timesyncd on both; schedules, signed hooks and the times in the history depend on it")
}
