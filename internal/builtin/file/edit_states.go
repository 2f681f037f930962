package file

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/builtin/file/textedit"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type nameArg struct {
	Name string `arg:"name,required" help:"The file's absolute path."`
}

type backupArg struct {
	Backup any `arg:"backup" default:".bak" help:"The suffix for a copy of the old file, or False for no copy."`
}

type showChangesArg struct {
	ShowChanges bool `arg:"show_changes" default:"true" help:"False keeps the diff out of the result."`
}

type ifMissingArg struct {
	IgnoreMissing bool `arg:"ignore_if_missing" help:"Do nothing if the file does not exist."`
}

func (a ifMissingArg) excuses(err error) bool { return a.IgnoreMissing && errors.Is(err, errNoFile) }

type replaceArgs struct {
	nameArg
	textedit.Replacement
	backupArg
	showChangesArg
	ifMissingArg
	encodingArgs
}

func replaceState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.replace",
		Summary: "Replace what a regular expression matches in a file. Unlike Salt's, it makes a new file, and its " +
			"pattern matches characters, not bytes. One search may take 10 s.",
		Example: "{name: /etc/ssh/sshd_config, pattern: '^#?Port .*', repl: Port 2222, append_if_not_found: true}",
	}, func(_ *state.Step, args replaceArgs) (state.Plan, error) {
		edited, err := editText(args.openManagedText, args.Name, args.Apply)
		if err != nil && !args.excuses(err) {
			return state.Plan{}, err
		}
		return edited.plan(args.Backup, args.ShowChanges)
	})
}

type keyValueArgs struct {
	nameArg
	textedit.KeyValues
	showChangesArg
	ifMissingArg
	Create bool `arg:"create_if_missing" help:"Create the file, with the keys, if it does not exist."`

	_ struct{} `ignored:"search_only"`
}

func keyValueState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.keyvalue",
		Summary: "Set keys in a file that has one key and value on each line. Its changes are a unified diff. Unlike " +
			"Salt's, it reports a change under show_changes: False too.",
		Example: "{name: /etc/ssh/sshd_config, key: PermitRootLogin, value: 'no', separator: ' ', uncomment: '# ', " +
			"append_if_not_found: true}",
	}, func(_ *state.Step, args keyValueArgs) (state.Plan, error) {
		edited, err := editText(openText, args.Name, args.Apply)
		if args.Create && errors.Is(err, errNoFile) {
			args.Append = true
			err = edited.apply(args.Apply)
		}
		if err != nil && !args.excuses(err) {
			return state.Plan{}, err
		}
		return edited.plan(false, args.ShowChanges)
	})
}

type lineOptions struct {
	textedit.Line
	showChangesArg
	Backup bool `arg:"backup" help:"Keep a copy of the old file, with the time added to its name."`
	Quiet  bool `arg:"quiet" help:"For the function: a missing file gives False instead of an error."`
}

func (o lineOptions) backupSuffix() any {
	if !o.Backup {
		return false
	}
	return time.Now().Format(".2006-01-02-15-04-05")
}

type lineArgs struct {
	nameArg
	lineOptions
	Create   bool        `arg:"create" help:"Create the file if it is missing."`
	User     any         `arg:"user" help:"The file's owner."`
	Group    any         `arg:"group" help:"The file's group."`
	FileMode hostfs.Mode `arg:"file_mode" help:"The file's mode."`
}

func lineState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.line",
		Summary: "Add, replace or delete one line of a file. Unlike Salt's, it recognises a line that it indented, " +
			"and reports a change of owner or mode.",
		Example: "{name: /etc/app.conf, mode: ensure, content: 'workers 4', after: '^listen'}",
	}, func(step *state.Step, args lineArgs) (state.Plan, error) { return args.plan(step) })
}

func (a lineArgs) plan(step *state.Step) (state.Plan, error) {
	edited, err := openManagedText(a.Name)
	creating := a.Create && errors.Is(err, errNoFile)
	if err == nil || creating {
		err = edited.apply(a.Apply)
	}
	file := destination{name: edited.path, perms: hostfs.Perms{User: a.User, Group: a.Group, Mode: a.FileMode}.Resolve()}
	if err == nil {
		err = file.inspect(true)
	}
	if err != nil {
		return state.Plan{}, err
	}
	if creating {
		return file.plan(step, &content{data: edited.updated})
	}
	changes := file.perms.Differences(file.info)
	if edited.changed() {
		changes.Set("diff", edited.report(a.ShowChanges))
	}
	if changes.Len() == 0 {
		return nothingToDo(noChanges)
	}
	return pending("Changes would be made", changes, state.Outcome{
		Comment: "Changes were made", Changes: changes,
	}, func() error {
		if err := file.perms.Apply(edited.path, false); err != nil {
			return err
		}
		return edited.save(a.backupSuffix())
	})
}

type blockArgs struct {
	nameArg
	textedit.Block
	fragmentArgs
	backupArg
	showChangesArg
	AppendNewline *bool `arg:"append_newline" help:"Whether a newline follows the content. By default one does if the content lacks it."`
}

func blockState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.blockreplace",
		Summary: "Keep the text between two markers in a file.",
		Example: "{name: /etc/hosts, marker_start: '# BEGIN app', marker_end: '# END app', content: 10.0.0.5 db, " +
			"append_if_not_found: true}",
	}, func(step *state.Step, args blockArgs) (state.Plan, error) {
		texts, err := args.texts(step)
		if err != nil {
			return state.Plan{}, err
		}
		for _, line := range accumulatorsOf(step).lines(hostfs.ExpandUser(args.Name), step.ID) {
			if args.Content != "" {
				args.Content += "\n"
			}
			args.Content += line
		}
		args.Content += strings.Join(texts, "")
		edited, err := editText(openManagedText, args.Name, withNewline(args.Block, args.AppendNewline).Apply)
		if err != nil {
			return state.Plan{}, err
		}
		return edited.plan(args.Backup, args.ShowChanges)
	})
}

func withNewline(block textedit.Block, given *bool) textedit.Block {
	block.Newline = !strings.HasSuffix(block.Content, "\n")
	if given != nil {
		block.Newline = *given
	}
	return block
}

type uncommentArgs struct {
	nameArg
	textedit.Commenting
	backupArg
	encodingArgs
}

type commentArgs struct {
	uncommentArgs
	IgnoreMissing bool `arg:"ignore_missing" help:"Succeed if the pattern is nowhere in the file."`
}

func commentState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.comment", Summary: "Comment out the lines that match a regular expression.",
		Example: "{name: /etc/fstab, regex: '^/swapfile'}",
	}, func(_ *state.Step, args commentArgs) (state.Plan, error) {
		plan, err := args.plan("commented", args.Comment, args.IsCommented)
		if args.IgnoreMissing && errors.Is(err, errNoPattern) {
			return nothingToDo("Pattern not found and ignore_missing set to True")
		}
		return plan, err
	})
}

func uncommentState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.uncomment", Summary: "Uncomment the lines that match a regular expression.",
		Example: "{name: /etc/locale.gen, regex: '^en_US.UTF-8'}",
	}, func(_ *state.Step, args uncommentArgs) (state.Plan, error) {
		return args.plan("uncommented", args.Uncomment, args.IsActive)
	})
}

var errNoPattern = errors.New("pattern not found")

func (a uncommentArgs) plan(
	verb string, change func(string) (string, error), isDone func(string) (bool, error),
) (state.Plan, error) {
	edited, err := editText(a.openManagedText, a.Name, change)
	if err != nil {
		return state.Plan{}, err
	}
	if edited.changed() {
		return pending("File "+a.Name+" is set to be updated", value.DictOf(a.Name, "updated"),
			done(strings.ToUpper(verb[:1])+verb[1:]+" lines successfully", "diff", edited.diff()), func() error {
				return edited.save(a.Backup)
			})
	}
	if already, err := isDone(edited.old); err != nil {
		return state.Plan{}, err
	} else if !already {
		return state.Plan{}, fmt.Errorf("%s: %w", a.Regex, errNoPattern)
	}
	return nothingToDo("Pattern already %s", verb)
}
