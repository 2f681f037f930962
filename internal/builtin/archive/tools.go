package archive

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type runAsArg struct {
	RunAs string `arg:"runas" help:"The user to do the work as."`
}

type tarArgs struct {
	Options value.Text `arg:"options,required" help:"Options for tar, ending in f, such as czf."`
	Tar     value.Text `arg:"tarfile,required" help:"The archive's path."`
	Sources nameList   `arg:"sources" help:"The files to add or extract; globs are expanded."`
	Dest    value.Text `arg:"dest" help:"The directory to extract into."`
	Cwd     value.Text `arg:"cwd" help:"The directory to run in."`
	templateArg
	runAsArg
}

type gzipArgs struct {
	File value.Text `arg:"sourcefile,required" alias:"gzipfile" help:"The file's path."`
	templateArg
	runAsArg
	Options value.Text `arg:"options" help:"Options for the program."`
}

type toolUnzipArgs struct {
	unzipArgs
	Options value.Text `arg:"options" help:"Options for unzip."`
}

type rarArgs struct {
	Rar value.Text `arg:"rarfile,required" help:"The archive's path."`
	packingArgs
}

type unrarArgs struct {
	Rar value.Text `arg:"rarfile,required" help:"The archive's path."`
	unpackingArgs
}

func toolFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "archive.tar", Summary: "Run tar, and return the lines that it prints.",
			Example: "{options: czf, tarfile: /tmp/etc.tar.gz, sources: /etc/app}",
		}, runTar),
		module.Declare(decl.Doc{
			Name: "archive.gzip", Summary: "Compress a file with gzip.", Example: "{sourcefile: /var/log/app.log.1}",
		}, onOneFile("gzip")),
		module.Declare(decl.Doc{
			Name: "archive.gunzip", Summary: "Decompress a file with gunzip.", Example: "{gzipfile: /var/log/app.log.1.gz}",
		}, onOneFile("gunzip")),
		module.Declare(decl.Doc{
			Name: "archive.cmd_zip", Summary: "Create a zip archive with the zip program.",
			Example: "{zip_file: /tmp/conf.zip, sources: /etc/app}",
		},
			func(call *module.Call, args zipArgs) (any, error) { return args.pack(call, "zip", "-r", args.Zip) }),
		module.Declare(decl.Doc{
			Name: "archive.cmd_unzip", Summary: "Extract a zip archive with the unzip program.",
			Example: "{zip_file: /tmp/app.zip, dest: /opt}",
		}, toolUnzip).
			Order("zip_file,dest,excludes,options,template,runas,trim_output,password"),
		module.Declare(decl.Doc{
			Name: "archive.rar", Summary: "Create a rar archive with the rar program.",
			Example: "{rarfile: /tmp/conf.rar, sources: /etc/app}",
		},
			func(call *module.Call, args rarArgs) (any, error) { return args.pack(call, "rar", "a -idp", args.Rar) }),
		module.Declare(decl.Doc{
			Name: "archive.unrar", Summary: "Extract a rar archive, and list what it held. It needs no program.",
			Example: "{rarfile: /tmp/app.rar, dest: /opt}",
		},
			func(call *module.Call, args unrarArgs) (any, error) {
				return args.unpack(call, args.Rar, archive{format: "rar"}, unpacking{})
			}),
	}
}

func notAnOption(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

func runTar(call *module.Call, args tarArgs) (any, error) {
	if err := args.render(call, args.Sources.and(&args.Options, &args.Tar, &args.Dest, &args.Cwd)...); err != nil {
		return nil, err
	}
	rest := []string{args.Tar.S}
	if args.Dest.S != "" {
		rest = append(rest, "-C", args.Dest.S)
	}
	return args.run(call, shell.Command{Cwd: args.Cwd.S}, "tar", args.Options,
		slices.Concat(rest, []string{"--"}, args.Sources.expand(args.Cwd.S))...)
}

func onOneFile(program string) func(*module.Call, gzipArgs) (any, error) {
	return func(call *module.Call, args gzipArgs) (any, error) {
		if err := args.render(call, &args.File, &args.Options); err != nil {
			return nil, err
		}
		return args.run(call, shell.Command{}, program, args.Options, "--", args.File.S)
	}
}

func (a packingArgs) pack(call *module.Call, program, options string, path value.Text) (any, error) {
	if err := a.render(call, a.Sources.and(&path, &a.Cwd)...); err != nil {
		return nil, err
	}
	return a.run(call, shell.Command{Cwd: a.Cwd.S}, program, value.Text{S: options},
		append([]string{notAnOption(path.S), "--"}, a.Sources.expand(a.Cwd.S)...)...)
}

func toolUnzip(call *module.Call, args toolUnzipArgs) (any, error) {
	if err := args.render(call, args.Exclude.and(&args.Zip, &args.Dest, &args.Options)...); err != nil {
		return nil, err
	}
	rest := []string{notAnOption(args.Zip.S), "-d", args.Dest.S}
	if excluded := args.Exclude.names(); len(excluded) > 0 {
		rest = slices.Concat(rest, []string{"-x"}, excluded)
	}
	lines, err := args.run(call, shell.Command{Env: unzipPassword(args.Password)}, "unzip", args.Options, rest...)
	return args.report(lines), err
}

// run returns a program's output as lines, and fails if the program does. The command gives its folder and environment.
func (a runAsArg) run(
	call *module.Call, command shell.Command, program string, options value.Text, rest ...string,
) ([]string, error) {
	words, err := shell.SplitOptions(call, program, options)
	if err != nil {
		return nil, err
	}
	command.Argv, command.RunAs, command.MergeStderr = slices.Concat([]string{program}, words, rest), a.RunAs, true
	printed, err := shell.Checked(shell.JobContext(call), command)
	return strings.FieldsFunc(printed, func(r rune) bool { return r == '\n' }), err
}
