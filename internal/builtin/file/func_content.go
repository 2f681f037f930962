package file

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/builtin/file/textedit"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type readArgs struct {
	pathArg
	Binary bool `arg:"binary" help:"Return bytes instead of text."`
}

type linesArgs struct {
	pathArg
	Positional []any `arg:"lines,rest" help:"The lines."`
	Lines      []any `arg:"args" help:"The lines, as a list."`
}

type containsArgs struct {
	pathArg
	Text string `arg:"text,required" alias:"regex,glob_expr" help:"What to look for."`
}

type containsRegexArgs struct {
	containsArgs
	Strip string `arg:"lchar" help:"Characters to drop from the start of each line first."`
}

type grepArgs struct {
	pathArg
	Pattern string `arg:"pattern,required" help:"A pattern for grep."`
	Options []any  `arg:"opts,rest" help:"Options for grep, one in each argument."`
}

type seekReadArgs struct {
	pathArg
	Size   int `arg:"size,required" help:"How many bytes to read."`
	Offset int `arg:"offset,required" help:"Where to start."`
}

type seekWriteArgs struct {
	pathArg
	Data   string `arg:"data,required" help:"What to write."`
	Offset int    `arg:"offset,required" help:"Where to start."`
}

type truncateArgs struct {
	pathArg
	Length int `arg:"length,required" help:"The new size, in bytes."`
}

type diffArgs struct {
	First       string `arg:"file1,required" help:"The old file: a path or a source."`
	Second      string `arg:"file2,required" help:"The new file."`
	Env         string `arg:"saltenv" default:"base" help:"The environment of salt:// sources."`
	ShowNames   bool   `arg:"show_filenames" default:"true" help:"Put the paths in the diff's header."`
	ShowChanges bool   `arg:"show_changes" default:"true" help:"False says only whether they differ."`
	Template    bool   `arg:"template" help:"They are templates, whose diff the setting obfuscate_templates hides."`
	FirstHash   string `arg:"source_hash_file1" help:"The hash of the old file, if it is a download."`
	SecondHash  string `arg:"source_hash_file2" help:"The hash of the new file, if it is a download."`
	slightArgs
}

func contentFunctions() []*module.Function {
	const linesExample, containsExample = "{path: /etc/motd, args: [Welcome]}", "{path: /etc/hosts, text: localhost}"
	return []*module.Function{
		onHost("read", "Return a file's content.", pathExample, readArgs.read),
		onHost("write", "Make some lines a file's whole content. It writes in place, so it also serves /proc and "+
			"/sys.", linesExample, linesArgs.write),
		onHost("append", "Add lines at the end of a file.", linesExample, linesArgs.appendTo),
		onHost("prepend", "Add lines at the start of a file.", linesExample, linesArgs.prependTo),
		onHost("touch", "Create an empty file, or update the times of one that exists.", "{name: /run/app.stamp}",
			func(args touchArgs) (any, error) { return true, args.touch() }),
		onHost("truncate", "Cut or pad a file to a size.", "{path: /var/log/app.log, length: 0}",
			func(args truncateArgs) (any, error) { return nil, os.Truncate(args.path(), int64(args.Length)) }),
		onHost("seek_read", "Return some bytes of a file.", "{path: /dev/sda, size: 512, offset: 0}", seekReadArgs.read),
		onHost("seek_write", "Overwrite some bytes of a file, and return how many.",
			"{path: /tmp/image, data: boot, offset: 0}", seekWriteArgs.write),
		onHost("contains", "Tell whether a file holds some text.", containsExample, func(args containsArgs) (any, error) {
			data, err := os.ReadFile(args.path())
			return err == nil && strings.Contains(string(data), strings.TrimSpace(args.Text)), nil
		}),
		onHost("contains_glob", "Tell whether a file's content matches a glob.",
			"{path: /etc/hosts, glob_expr: '*localhost*'}", func(args containsArgs) (any, error) {
				data, err := os.ReadFile(args.path())
				return err == nil && glob.Match(args.Text, string(data)), nil
			}),
		onHost("contains_regex", "Tell whether a line of a file matches a regular expression.",
			"{path: /etc/hosts, regex: '^127'}", containsRegexArgs.search),
		onHost("open_files", "Return the processes that have each file open.", "{by_pid: true}", openFilesCall.run),
		module.Declare(decl.Doc{
			Name: "file.grep", Summary: "Run grep on the files that a glob matches.",
			Example: "{path: /etc/hosts, pattern: localhost}",
		}, grep),
		module.Declare(decl.Doc{
			Name: "file.get_diff", Summary: "Return the diff between two files.",
			Example: "{file1: /etc/motd, file2: 'salt://motd'}",
		}, getDiff),
	}
}

func (a readArgs) read() (any, error) {
	data, err := os.ReadFile(a.path())
	if a.Binary || err != nil {
		return data, err
	} else if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not UTF-8; read it with binary=True", a.Path)
	}
	return string(data), nil
}

func (a linesArgs) text(verb string) (text, report string) {
	lines := value.Strings(value.Tuple(slices.Concat(a.Positional, a.Lines)))
	report = fmt.Sprintf(`%s %d lines to "%s"`, verb, len(lines), a.path())
	return strings.Join(append(lines, ""), "\n"), report
}

// write works in place, because it is also how users set the kernel's files under /proc and /sys.
func (a linesArgs) write() (any, error) {
	text, report := a.text("Wrote")
	return report, appendText(a.path(), text, os.O_CREATE|os.O_TRUNC)
}

func (a linesArgs) appendTo() (any, error) {
	text, report := a.text("Wrote")
	info, err := os.Stat(a.path())
	if err != nil {
		return nil, err
	}
	if info.Size() > 0 {
		if last, _ := (seekReadArgs{a.pathArg, 1, int(info.Size()) - 1}).bytes(); string(last) != "\n" {
			text = "\n" + text
		}
	}
	return report, appendText(a.path(), text, 0)
}

func (a linesArgs) prependTo() (any, error) {
	text, report := a.text("Prepended")
	opened, err := openText(a.Path)
	if err != nil && !errors.Is(err, errNoFile) {
		return nil, err
	}
	return report, hostfs.Rewrite(opened.path, opened.bom+text+opened.old)
}

func (a seekReadArgs) read() (any, error) { return a.bytes() }

func (a seekReadArgs) bytes() ([]byte, error) {
	file, err := os.Open(a.path())
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.NewSectionReader(file, int64(a.Offset), int64(min(max(a.Size, 0), value.MaxPrinted))))
}

func (a seekWriteArgs) write() (any, error) {
	file, err := os.OpenFile(a.path(), os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	written, err := file.WriteAt([]byte(a.Data), int64(a.Offset))
	return written, errors.Join(err, syncAndClose(file))
}

func (a containsRegexArgs) search() (any, error) {
	data, _ := os.ReadFile(a.path())
	for line := range strings.Lines(string(data)) {
		if found, err := textedit.Search(a.Text, 0, strings.TrimLeft(line, a.Strip)); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

func grep(call *module.Call, args grepArgs) (any, error) {
	argv := []string{"grep"}
	for _, option := range args.Options {
		words, err := shell.SplitOptions(call, "grep", value.StrText(option))
		if err != nil {
			return nil, err
		}
		argv = append(argv, words...)
	}
	paths := hostfs.Glob(args.path())
	if len(paths) == 0 {
		paths = []string{args.path()}
	}
	result, err := shell.Run(shell.JobContext(call), shell.Command{
		Argv: slices.Concat(argv, []string{"-e", args.Pattern, "--"}, paths),
	})
	return commandResult(result), err
}

// fetchChecked returns where to read a source. A download must have the hash, if there is one.
func fetchChecked(call *module.Call, source, hash, env string) (string, error) {
	var options fetch.Options
	choice, err := fetch.Choose(call, source, hash, env, options)
	if err == nil && choice.Kind == fetch.Remote {
		options.Sum, err = choice.Sum(call, env, fetch.Names{}, options)
	}
	if err != nil {
		return "", err
	}
	found, err := choice.Get(call, options)
	return found.Path, err
}

func getDiff(call *module.Call, args diffArgs) (any, error) {
	var paths, texts [2]string
	for i, source := range []string{args.First, args.Second} {
		var err error
		if paths[i], err = fetchChecked(call, source, []string{args.FirstHash, args.SecondHash}[i], args.Env); err != nil {
			return nil, err
		}
		data, err := os.ReadFile(paths[i])
		if err != nil {
			return nil, err
		}
		texts[i] = string(data)
	}
	diff := hostfs.Diff(texts[0], texts[1])
	if diff != "" && args.Template && value.Truth(call.Opts().Get("obfuscate_templates")) {
		diff = obfuscatedDiff
	} else if diff != "" && !args.ShowChanges {
		diff = hiddenDiff
	} else if hunks, ok := strings.CutPrefix(diff, "--- \n+++ \n"); ok && args.ShowNames {
		diff = "--- " + paths[0] + "\n+++ " + paths[1] + "\n" + hunks
	}
	if args.ignoresAny() {
		return value.Tuple{diff != "" && !args.isSlight(texts[0], texts[1]), diff}, nil
	}
	return diff, nil
}
