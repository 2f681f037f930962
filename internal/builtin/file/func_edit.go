package file

import (
	"errors"
	"os"

	"github.com/brine-sh/brine/internal/builtin/file/textedit"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type dryRunArg struct {
	DryRun bool `arg:"dry_run" help:"Say what would change, and change nothing."`
}

// finish saves an edit unless this is a dry run, and reports it.
func (a dryRunArg) finish(edited edit, backup any, showChanges bool) (any, error) {
	if a.DryRun {
		return edited.report(showChanges), nil
	}
	return edited.report(showChanges), edited.save(backup)
}

type replaceCall struct {
	pathArg
	textedit.Replacement
	backupArg
	dryRunArg
	SearchOnly bool `arg:"search_only" help:"Tell only whether the pattern matches."`
	showChangesArg
	ifMissingArg
	InPlace bool `arg:"preserve_inode" help:"Write in place, so that other hard links get the change, and not atomically."`
	encodingArgs
}

type searchCall struct {
	pathArg
	Pattern string         `arg:"pattern,required" help:"A Python regular expression."`
	Flags   textedit.Flags `arg:"flags" default:"8" help:"Flags by name or number. The default is MULTILINE."`
	BufSize any            `arg:"bufsize" help:"Has no effect: the whole file is searched."`
	ifMissingArg
	Multiline bool `arg:"multiline" help:"Add MULTILINE to the flags."`
}

type blockCall struct {
	pathArg
	textedit.Block
	backupArg
	dryRunArg
	showChangesArg
	AppendNewline *bool `arg:"append_newline,nullable" default:"false" help:"Whether a newline follows the content. With None, one does if the content lacks it."`
}

type lineCall struct {
	pathArg
	lineOptions
}

type commentCall struct {
	pathArg
	textedit.Commenting
	backupArg
}

type commentLineCall struct {
	pathArg
	textedit.Commenting
	Comment bool `arg:"cmnt" default:"true" help:"False uncomments."`
	backupArg
}

type patchCall struct {
	Original string     `arg:"originalfile,required" help:"The file or directory to patch."`
	Patch    string     `arg:"patchfile,required" help:"The path of the patch."`
	Options  value.Text `arg:"options" help:"More options for the patch program."`
	dryRunArg
}

func editFunctions() []*module.Function {
	const commentExample = "{path: /etc/fstab, regex: '^/swapfile'}"
	return []*module.Function{
		onHost("replace", "Replace what a regular expression matches in a file, and return the diff.",
			"{path: /etc/app.conf, pattern: '^port .*', repl: port 80}", replaceCall.run).
			Order("path,pattern,repl,count,flags,bufsize,append_if_not_found,prepend_if_not_found",
				"not_found_content,backup,dry_run,search_only,show_changes,ignore_if_missing,preserve_inode",
				"backslash_literal"),
		onHost("search", "Tell whether a regular expression matches in a file.",
			"{path: /etc/app.conf, pattern: '^port'}", searchCall.run),
		onHost("blockreplace", "Replace the text between two markers in a file, and return the diff.",
			"{path: /etc/hosts, content: 10.0.0.5 db}", blockCall.run).
			Order("path,marker_start,marker_end,content,append_if_not_found,prepend_if_not_found,backup,dry_run",
				"show_changes,append_newline,insert_before_match,insert_after_match"),
		onHost("comment", "Comment out the lines that match, and return the diff.", commentExample,
			func(args commentCall) (any, error) { return args.run(args.Comment) }),
		onHost("uncomment", "Uncomment the lines that match, and return the diff.", commentExample,
			func(args commentCall) (any, error) { return args.run(args.Uncomment) }),
		onHost("comment_line", "Comment or uncomment the lines that match, and return the diff.", commentExample,
			func(args commentLineCall) (any, error) {
				change := args.Uncomment
				if args.Comment {
					change = args.Commenting.Comment
				}
				return commentCall{args.pathArg, args.Commenting, args.backupArg}.run(change)
			}),
		module.Declare(decl.Doc{
			Name: "file.line", Summary: "Add, replace or delete one line of a file, and return the diff.",
			Example: "{path: /etc/app.conf, mode: delete, match: debug}",
		}, editLine).Order("path,content,match,mode,location,before,after,show_changes,backup,quiet,indent"),
		module.Declare(decl.Doc{
			Name: "file.patch", Summary: "Run the patch program on a file or directory.",
			Example: "{originalfile: /opt/app/main.py, patchfile: /tmp/fix.patch}",
		}, runPatch),
	}
}

func (a replaceCall) run() (any, error) {
	if a.SearchOnly {
		return searchCall{pathArg: a.pathArg, Pattern: a.Pattern, Flags: a.Flags, ifMissingArg: a.ifMissingArg}.run()
	}
	edited, err := editText(a.openText, a.Path, a.Apply)
	if a.excuses(err) {
		return false, nil
	} else if err != nil {
		return nil, err
	}
	edited.inPlace = a.InPlace
	return a.finish(edited, a.Backup, a.ShowChanges)
}

func (a searchCall) run() (any, error) {
	opened, err := openText(a.Path)
	if a.excuses(err) {
		return false, nil
	} else if err != nil {
		return nil, err
	}
	flags := pyre.Flags(a.Flags)
	if a.Multiline {
		flags |= pyre.Multiline
	}
	return textedit.Search(a.Pattern, flags, opened.old)
}

func (a blockCall) run() (any, error) {
	edited, err := editText(openText, a.Path, withNewline(a.Block, a.AppendNewline).Apply)
	if err != nil {
		return nil, err
	}
	return a.finish(edited, a.Backup, a.ShowChanges)
}

func (a commentCall) run(change func(string) (string, error)) (any, error) {
	edited, err := editText(openText, a.Path, change)
	if err != nil || !edited.changed() {
		return false, err
	}
	return edited.diff(), edited.save(a.Backup)
}

func editLine(call *module.Call, args lineCall) (any, error) {
	edited, err := editText(openText, args.Path, args.Apply)
	if args.Quiet && errors.Is(err, errNoFile) {
		return false, nil
	} else if err != nil || !edited.changed() {
		return false, err
	}
	return dryRunArg{value.Truth(call.Opts().Get("test"))}.finish(edited, args.backupSuffix(), args.ShowChanges)
}

func runPatch(call *module.Call, args patchCall) (any, error) {
	options, err := shell.SplitOptions(call, "patch", args.Options)
	if err != nil {
		return nil, err
	}
	diff, err := os.ReadFile(hostfs.ExpandUser(args.Patch))
	if err != nil {
		return nil, err
	}
	options = append([]string{"--forward", "--batch", "--reject-file=-"}, options...)
	if args.DryRun {
		options = append(options, "--dry-run")
	}
	result, err := patcher{
		path: hostfs.ExpandUser(args.Original), diff: string(diff), options: options,
	}.run(shell.JobContext(call))
	return commandResult(result), err
}
