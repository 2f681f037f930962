package cron

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

var fieldNames = [...]string{"minute", "hour", "daymonth", "month", "dayweek"}

// The range of each field for "random". Every month has the days up to 28.
var fieldRanges = [...][2]int{{0, 59}, {0, 23}, {1, 28}, {1, 12}, {0, 6}}

// A verdict is Salt's word for what an edit did.
type verdict string

const (
	added   verdict = "new"
	updated verdict = "updated"
	removed verdict = "removed"
	present verdict = "present"
	absent  verdict = "absent"
)

type edit func(*table) (verdict, error)

// editing keeps this process's jobs from losing each other's edits.
var editing sync.Mutex

func (e edit) run(call *module.Call, user string, save bool) (verdict, error) {
	editing.Lock()
	defer editing.Unlock()
	text, err := read(call.Context, user)
	if err != nil {
		return "", err
	}
	t := parse(text)
	result, err := e(t)
	if err == nil && save && result != present && result != absent {
		err = write(call.Context, user, t.String())
	}
	return result, err
}

// find matches on the identifier, and takes over a job with the same command that has none.
func (t *table) find(command, identifier string, fits func(job) bool) int {
	i := slices.IndexFunc(t.jobs, func(j job) bool { return identifier != "" && j.identifier == identifier && fits(j) })
	if i >= 0 {
		return i
	}
	return slices.IndexFunc(t.jobs, func(j job) bool { return j.identifier == "" && j.command == command && fits(j) })
}

// pick settles "random" or "low:high" on a number, and keeps one that was chosen before.
func pick(field int, wanted, current string) (string, error) {
	low, high := fieldRanges[field][0], fieldRanges[field][1]
	if first, last, isRange := strings.Cut(wanted, ":"); isRange {
		from, fromErr := strconv.Atoi(first)
		to, toErr := strconv.Atoi(last)
		if fromErr != nil || toErr != nil || min(from, to) < low || max(from, to) > 59 {
			return "", fmt.Errorf("%s: '%s' is not a range such as 0:30", fieldNames[field], wanted)
		}
		low, high = min(from, to), max(from, to)
		if n, err := strconv.Atoi(current); err == nil && n >= low && n <= high {
			return current, nil
		}
	} else if wanted != "random" {
		return wanted, nil
	} else if current != "" && current != "*" {
		return current, nil
	}
	return strconv.Itoa(low + rand.IntN(high-low+1)), nil
}

type jobDetails struct {
	Commented bool    `arg:"commented" help:"Keep the job in the table, but switched off."`
	Comment   *string `arg:"comment" help:"A comment to put above it."`
}

func (d jobDetails) set(call *module.Call, schedule []string, command value.Text, identifier string) edit {
	return func(t *table) (verdict, error) {
		wanted := job{
			schedule: slices.Clone(schedule), command: strings.TrimSpace(command.S),
			identifier: strings.TrimSpace(identifier), disabled: d.Commented,
		}
		if err := cmp.Or(wanted.check(), shell.Guard(call, command),
			shell.Enforce(call, checkPercent(command))); err != nil {
			return "", err
		}
		index, current := t.find(wanted.command, wanted.identifier, onSchedule()), job{}
		if index >= 0 {
			current = t.jobs[index]
		}
		wanted.comment = current.comment
		if d.Comment != nil {
			wanted.comment, _ = parseComments(strings.Split("#"+strings.ReplaceAll(*d.Comment, "\n", "\n#"), "\n"))
		}
		before := append(slices.Clone(current.schedule), make([]string, len(fieldNames))...)
		for i, field := range schedule {
			var err error
			if wanted.schedule[i], err = pick(i, strings.ToLower(field), before[i]); err != nil {
				return "", err
			}
		}
		switch {
		case index < 0:
			t.jobs = append(t.jobs, wanted)
			return added, nil
		case wanted.String() == current.String():
			return present, nil
		}
		t.jobs[index] = wanted
		return updated, nil
	}
}

// checkPercent refuses a percent sign in event text. Cron reads one before the shell does, so quotes do not help.
func checkPercent(command value.Text) error {
	for _, span := range command.Spans {
		if text := command.S[span.Start:span.End]; span.Mark != value.Safe && strings.Contains(text, "%") {
			return &shell.UnsafeTextError{Text: text, Reason: "holds '%', at which cron ends a command even inside quotes"}
		}
	}
	return nil
}

func (j job) check() error {
	if j.command == "" || strings.ContainsAny(j.command+j.identifier, "\r\n") {
		return errors.New("a cron job's command must be one line, and so must its identifier")
	}
	for _, field := range j.schedule {
		if field == "" || strings.ContainsAny(field, " \t\r\n#=") ||
			strings.HasPrefix(field, "@") != (len(j.schedule) == 1) {
			return fmt.Errorf("%s is not part of a cron schedule", value.Repr(field))
		}
	}
	return nil
}

// onSchedule tests a job for one special field or for five, of which empty ones match anything.
func onSchedule(fields ...string) func(job) bool {
	return func(j job) bool {
		for i, field := range fields {
			if field == "" {
				continue
			}
			if len(fields) != len(j.schedule) {
				return false
			}
			chosen := strings.EqualFold(field, "random") && j.schedule[i] != "*"
			if !chosen && !strings.EqualFold(field, j.schedule[i]) {
				return false
			}
		}
		return true
	}
}

func removeJob(command, identifier string, fits func(job) bool) edit {
	return func(t *table) (verdict, error) {
		index := t.find(strings.TrimSpace(command), strings.TrimSpace(identifier), fits)
		if index < 0 {
			return absent, nil
		}
		t.jobs = slices.Delete(t.jobs, index, index+1)
		return removed, nil
	}
}

func setVariable(name, text string) edit {
	return func(t *table) (verdict, error) {
		if name == "" || strings.ContainsAny(name, " \t\r\n=#") || strings.ContainsAny(text, "\r\n") {
			return "", fmt.Errorf("the variable %s must have a one-word name and a one-line value", value.Repr(name))
		}
		wanted := variable{name, cmp.Or(strings.TrimSpace(text), `""`)}
		switch index := slices.IndexFunc(t.variables, func(v variable) bool { return v.name == name }); {
		case index < 0:
			t.variables = append(t.variables, wanted)
			return added, nil
		case t.variables[index] != wanted:
			t.variables[index] = wanted
			return updated, nil
		}
		return present, nil
	}
}

func removeVariable(name string) edit {
	return func(t *table) (verdict, error) {
		count := len(t.variables)
		if t.variables = slices.DeleteFunc(t.variables,
			func(v variable) bool { return v.name == name }); len(t.variables) == count {
			return absent, nil
		}
		return removed, nil
	}
}
