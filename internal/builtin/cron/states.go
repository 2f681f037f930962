package cron

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/file"
	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type owner struct {
	User string `arg:"user" default:"root" help:"Whose crontab it is."`
}

type times struct {
	Minute   string `arg:"minute" default:"*" help:"The minute. Each field may also be random, or a range to choose from such as '0:30'."`
	Hour     string `arg:"hour" default:"*" help:"The hour."`
	DayMonth string `arg:"daymonth" default:"*" help:"The day of the month."`
	Month    string `arg:"month" default:"*" help:"The month."`
	DayWeek  string `arg:"dayweek" default:"*" help:"The day of the week."`
}

func (t times) fields() []string { return []string{t.Minute, t.Hour, t.DayMonth, t.Month, t.DayWeek} }

type jobArgs struct {
	Name value.Text `arg:"name,required" help:"The command."`
	owner
	Identifier decl.Optional `arg:"identifier" help:"What the job is known by, so that its command can change. It is the command by default."`
	Special    string        `arg:"special" help:"A schedule such as @daily or @reboot, in place of the five fields."`
}

func (a jobArgs) identifier() string {
	if !a.Identifier.Given || a.Identifier.Value == false {
		return a.Name.S
	} else if a.Identifier.Value == nil {
		return ""
	}
	return value.Str(a.Identifier.Value)
}

// States returns the cron states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "cron.present", Summary: "Put a job in a user's crontab. The job keeps its place in the table, and " +
				"a range is chosen from only once. Event text in the command may not hold %, at which cron ends a " +
				"command.",
			Example: "{name: /usr/local/bin/backup, identifier: backup, minute: random, hour: 2}",
		}, func(step *state.Step, args struct {
			jobArgs
			times
			jobDetails
		}) (state.Plan, error) {
			schedule := args.fields()
			if args.Special != "" {
				schedule = []string{args.Special}
			}
			return args.plan(step, "Cron", args.Name.S, args.set(step.Call, schedule, args.Name, args.identifier()))
		}),
		state.Declare(decl.Doc{
			Name: "cron.absent", Summary: "Take a job out of a user's crontab. It finds a job such as @daily without " +
				"special.", Example: "{identifier: backup}",
		}, func(step *state.Step, args struct {
			jobArgs
			_ struct{} `unknown:"warn" ignored:"minute,hour,daymonth,month,dayweek,comment,commented"`
		}) (state.Plan, error) {
			return args.plan(step, "Cron", args.Name.S, removeJob(args.Name.S, args.identifier(), onSchedule(args.Special)))
		}),
		state.Declare(decl.Doc{
			Name: "cron.env_present", Summary: "Set a variable in a user's crontab.",
			Example: "{name: MAILTO, value: ops@example.com}",
		}, func(step *state.Step, args struct {
			variableArgs
			owner
		}) (state.Plan, error) {
			return args.plan(step, "Cron env", args.Name, setVariable(args.Name, args.Value))
		}),
		state.Declare(decl.Doc{
			Name: "cron.env_absent", Summary: "Take a variable out of a user's crontab.", Example: "{name: MAILTO}",
		}, func(step *state.Step, args struct {
			variableName
			owner
		}) (state.Plan, error) {
			return args.plan(step, "Cron env", args.Name, removeVariable(args.Name))
		}),
		state.Declare(decl.Doc{
			Name: "cron.file", Summary: "Replace a user's whole crontab.",
			Example: "{name: 'salt://app/crontab', user: app}",
		}, wholeFile),
	}
}

type variableName struct {
	Name string `arg:"name,required" help:"The variable."`
}

type variableArgs struct {
	variableName
	Value string `arg:"value" help:"Its value."`
}

func (o owner) plan(step *state.Step, kind, name string, change edit) (state.Plan, error) {
	name = strings.TrimSpace(name)
	subject := kind + " " + name
	result, err := change.run(step.Call, o.User, false)
	if err != nil || result == present || result == absent {
		return state.Plan{Comment: fmt.Sprintf("%s already %s", subject, result)}, err
	}
	words := map[verdict][2]string{
		added: {
			"added", "added to " + o.User + "'s crontab",
		}, updated: {"updated", "updated"}, removed: {"removed", "removed from " + o.User + "'s crontab"},
	}[result]
	return state.Plan{Comment: subject + " is set to be " + words[0], Apply: func() (state.Outcome, error) {
		if _, err := change.run(step.Call, o.User, true); err != nil {
			return state.Outcome{}, fmt.Errorf("%s for user %s failed to commit: %w", subject, o.User, err)
		}
		return state.Outcome{Comment: subject + " " + words[1], Changes: value.DictOf(o.User, name)}, nil
	}}, nil
}

type fileArgs struct {
	Name string `arg:"name,required" help:"The source of the crontab."`
	owner
	Replace bool        `arg:"replace" default:"true" help:"Replace a crontab that has content."`
	Backup  any         `arg:"backup" help:"minion keeps a copy of the old crontab, which file.list_backups shows under the crontab's path in /var/spool/cron."`
	Source  *value.Dict `arg:"options,extra" help:"source_hash, source_hash_name, template, context and defaults, as for file.managed."`
}

// content has file.managed fetch and render the source, into a folder of its own.
func (a fileArgs) content(step *state.Step) (string, error) {
	folder, err := os.MkdirTemp("", "brine-cron")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path, arguments := filepath.Join(folder, "crontab"), a.Source.Clone()
	arguments.Update(value.DictOf("name", path, "source", a.Name))
	plan, err := step.Plan("file.managed", arguments)
	if err == nil && plan.Apply != nil {
		_, err = plan.Apply()
	}
	if err != nil {
		return "", err
	}
	return readFile(path)
}

// readFile ends every line as cron needs it to.
func readFile(path string) (string, error) {
	text, err := charset.ReadFile(path)
	return strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n") + "\n", err
}

func wholeFile(step *state.Step, args fileArgs) (state.Plan, error) {
	wanted, err := args.content(step)
	if err != nil {
		return state.Plan{}, err
	}
	current, err := read(step.Context, args.User)
	subject := "Crontab for user " + args.User
	if err != nil || current == wanted || current != "" && !args.Replace {
		return state.Plan{Comment: subject + " is in the correct state"}, err
	}
	changes := value.DictOf("diff", hostfs.Diff(current, wanted))
	return state.Will(subject+" is set to be updated", subject+" was updated", changes, func() error {
		if path := spoolFile(args.User); path != "" {
			if err := file.BackUp(step.Call, args.Backup, path); err != nil {
				return fmt.Errorf("cannot back up the crontab: %w", err)
			}
		} else if current != "" && value.Truth(args.Backup) {
			return errors.New("cannot back up the crontab: it is not to be found in /var/spool/cron")
		}
		return write(step.Context, args.User, wanted)
	}), nil
}
