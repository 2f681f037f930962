package archive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/shell"
	"github.com/brine-sh/brine/internal/value"
)

type runAsArg struct {
	RunAs string `arg:"runas,keyword" help:"The user to run the program as."`
}

type tarArgs struct {
	Options value.Text `arg:"options,required" help:"Options for tar, ending in f, such as czf."`
	Tar     string     `arg:"tarfile,required" help:"The archive's path."`
	Sources nameList   `arg:"sources" help:"The files to add or extract; globs are expanded."`
	Dest    string     `arg:"dest" help:"The directory to extract into."`
	Cwd     string     `arg:"cwd" help:"The directory to run in."`
	runAsArg

	_ struct{} `unsupported:"template"`
}

type gzipArgs struct {
	File    string     `arg:"sourcefile,required" alias:"gzipfile" help:"The file's path."`
	Options value.Text `arg:"options,keyword" help:"Options for the program."`
	runAsArg

	_ struct{} `unsupported:"template"`
}

type toolZipArgs struct {
	zipArgs
	runAsArg
}

type toolUnzipArgs struct {
	unzipArgs
	Options value.Text `arg:"options" help:"Options for unzip."`
	runAsArg
}

func toolFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "archive.tar", Summary: "Run tar, and return the lines that it prints.", Example: "{options: czf, tarfile: /tmp/etc.tar.gz, sources: /etc/app}"},
			func(call *module.Call, args tarArgs) (any, error) {
				rest := []string{args.Tar}
				if args.Dest != "" {
					rest = append(rest, "-C", args.Dest)
				}
				return args.run(call, args.Cwd, "tar", args.Options, slices.Concat(rest, []string{"--"}, args.Sources.expand(args.Cwd))...)
			}),
		module.Declare(decl.Doc{Name: "archive.gzip", Summary: "Compress a file with gzip.", Example: "{sourcefile: /var/log/app.log.1}"},
			func(call *module.Call, args gzipArgs) (any, error) {
				return args.run(call, "", "gzip", args.Options, "--", args.File)
			}),
		module.Declare(decl.Doc{Name: "archive.gunzip", Summary: "Decompress a file with gunzip.", Example: "{gzipfile: /var/log/app.log.1.gz}"},
			func(call *module.Call, args gzipArgs) (any, error) {
				return args.run(call, "", "gunzip", args.Options, "--", args.File)
			}),
		module.Declare(decl.Doc{Name: "archive.cmd_zip", Summary: "Create a zip archive with the zip program.", Example: "{zip_file: /tmp/conf.zip, sources: /etc/app}"},
			func(call *module.Call, args toolZipArgs) (any, error) {
				return args.run(call, args.Cwd, "zip", value.Text{S: "-r"}, append([]string{notAnOption(args.Zip), "--"}, args.Sources.expand(args.Cwd)...)...)
			}),
		module.Declare(decl.Doc{Name: "archive.cmd_unzip", Summary: "Extract a zip archive with the unzip program.", Example: "{zip_file: /tmp/app.zip, dest: /opt}"}, toolUnzip),
	}
}

func notAnOption(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

func toolUnzip(call *module.Call, args toolUnzipArgs) (any, error) {
	rest := []string{notAnOption(args.Zip), "-d", args.Dest}
	if args.Password != "" {
		rest = append([]string{"-P", args.Password}, rest...)
	}
	if len(args.Exclude) > 0 {
		rest = slices.Concat(rest, []string{"-x"}, args.Exclude)
	}
	lines, err := args.run(call, "", "unzip", args.Options, rest...)
	return args.report(lines), err
}

// run returns a program's output as lines, and fails if the program does.
func (a runAsArg) run(call *module.Call, dir, program string, options value.Text, rest ...string) ([]string, error) {
	words, err := shell.SplitOptions(call, program, options)
	if err != nil {
		return nil, err
	}
	result, err := shell.Run(shell.JobContext(call), shell.Command{Argv: slices.Concat([]string{program}, words, rest), Cwd: dir, RunAs: a.RunAs, MergeStderr: true})
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("%s exited with %d: %s", program, result.Code, strings.TrimSpace(result.Stdout))
	}
	return strings.FieldsFunc(result.Stdout, func(r rune) bool { return r == '\n' }), err
}
