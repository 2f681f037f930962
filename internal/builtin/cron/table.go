// Package cron covers users' crontabs, in the layout that Salt writes, so that it takes over Salt's entries.
package cron

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
)

const (
	managedTag    = "# Lines below here are managed by Salt, do not edit"
	identifierTag = "SALT_CRON_IDENTIFIER:"
	disabledTag   = "#DISABLED#"
)

type job struct {
	// schedule is five fields, or one such as @daily.
	schedule                     []string
	command, identifier, comment string
	disabled                     bool
}

type variable struct{ name, text string }

type table struct {
	// unmanaged lines come before the tag, and trailing ones are those after it that belong to no job.
	unmanaged, trailing []string
	variables           []variable
	jobs                []job
}

func parse(text string) *table {
	t, managed := &table{}, false
	var comments []string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		entry, disabled := strings.CutPrefix(strings.TrimLeft(line, " \t"), disabledTag)
		name, setting, assigns := strings.Cut(line, "=")
		switch next, isJob := parseJob(entry); {
		case line == managedTag:
			managed = true
		case !managed:
			t.unmanaged = append(t.unmanaged, line)
		case strings.HasPrefix(entry, "#"):
			comments = append(comments, entry)
		case assigns && !disabled && len(strings.Fields(name)) == 1:
			t.variables = append(t.variables, variable{strings.TrimSpace(name), strings.TrimSpace(setting)})
		case isJob:
			next.disabled = disabled
			next.comment, next.identifier = parseComments(comments)
			t.jobs, comments = append(t.jobs, next), nil
		case entry != "":
			t.trailing = append(t.trailing, line)
		}
	}
	t.trailing = append(t.trailing, comments...)
	return t
}

func parseJob(line string) (job, bool) {
	fields, count := strings.Fields(line), len(fieldNames)
	if strings.HasPrefix(line, "@") {
		count = 1
	}
	if len(fields) <= count {
		return job{}, false
	}
	for _, field := range fields[:count] {
		_, line, _ = strings.Cut(line, field)
	}
	return job{schedule: fields[:count], command: strings.TrimSpace(line)}, true
}

func parseComments(lines []string) (comment, identifier string) {
	var texts []string
	for _, line := range lines {
		text, id, identified := strings.Cut(strings.TrimPrefix(line, "#"), identifierTag)
		texts = append(texts, strings.TrimSpace(text))
		if identified {
			identifier = strings.TrimSpace(id)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n")), identifier
}

func (j job) String() string {
	heading := strings.ReplaceAll(j.comment, "\n", "\n# ")
	if j.identifier != "" {
		heading = strings.TrimSpace(heading + " " + identifierTag + j.identifier)
	}
	if heading != "" {
		heading = "# " + heading + "\n"
	}
	if j.disabled {
		heading += disabledTag
	}
	return heading + strings.Join(j.schedule, " ") + " " + j.command
}

func (t *table) String() string {
	var text strings.Builder
	for _, line := range t.unmanaged {
		fmt.Fprintln(&text, line)
	}
	fmt.Fprintln(&text, managedTag)
	for _, v := range t.variables {
		fmt.Fprintf(&text, "%s=%s\n", v.name, v.text)
	}
	for _, j := range t.jobs {
		fmt.Fprintln(&text, j)
	}
	for _, line := range t.trailing {
		fmt.Fprintln(&text, line)
	}
	return text.String()
}

func crontab(ctx context.Context, user, argument, input string) (string, error) {
	account, err := shell.LookupUser(ctx, user)
	if err != nil {
		return "", err
	}
	argv := []string{"crontab", "-u", user, argument}
	if account.UID == os.Geteuid() && account.UID != 0 {
		argv = []string{"crontab", argument}
	}
	return shell.Checked(ctx, shell.Command{Argv: argv, Stdin: input})
}

// read takes a missing user or crontab program for an empty table, since an earlier state may yet provide them. Any
// other failure is an error: to take it for an empty table would be to overwrite the real one.
func read(ctx context.Context, user string) (string, error) {
	if _, err := shell.LookupUser(ctx, user); err != nil || shell.Which("crontab") == "" {
		return "", nil
	}
	text, err := crontab(ctx, user, "-l", "")
	if exit, ok := errors.AsType[*shell.ExitError](err); ok && strings.Contains(exit.Complaint, "no crontab for") {
		return "", nil
	}
	return text, err
}

func write(ctx context.Context, user, text string) error {
	_, err := crontab(ctx, user, "-", text)
	return err
}

// spoolFile returns where Debian's, SUSE's or Red Hat's cron keeps a user's table, or "" if it is in none of those
// places.
func spoolFile(user string) string {
	for _, folder := range []string{"crontabs", "tabs", ""} {
		if path := filepath.Join("/var/spool/cron", folder, user); filepath.IsLocal(user) && hostfs.IsFile(path) {
			return path
		}
	}
	return ""
}
