package cmd

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the cmd.* functions.
func Functions() []*module.Function {
	const scriptExample = "{source: 'salt://deploy.sh', args: --fast}"
	const codeExample = "{lang: python3, code: print(6 * 7)}"
	stdout := func(end ending) any { return end.Stdout }
	whole := func(end ending) any { return end.dict() }
	retcode := func(end ending) any { return end.dict().Get("retcode") }
	return []*module.Function{
		declareRunner(runner{name: "cmd.run", merged: true, answer: stdout},
			"Run a command, and return its output and errors together.").
			Order("cmd,cwd,stdin,runas,group,shell,python_shell,env,clean_env,template,rstrip,umask",
				"output_encoding,output_loglevel,log_callback,hide_output,timeout,reset_system_locale",
				"ignore_retcode,saltenv,use_vt,bg,password,encoded_cmd,raise_err,prepend_path,success_retcodes",
				"success_stdout,success_stderr"),
		declareRunner(runner{name: "cmd.shell", merged: true, alwaysShell: true, answer: stdout},
			"Run a command through a shell, and return its output and errors together.").
			Order("cmd,cwd,stdin,runas,group,shell,env,clean_env,template,rstrip,umask,output_encoding",
				"output_loglevel,log_callback,hide_output,timeout,reset_system_locale,ignore_retcode,saltenv",
				"use_vt,bg,password,prepend_path,success_retcodes,success_stdout,success_stderr"),
		declareRunner(runner{name: "cmd.run_stdout", answer: stdout}, "Run a command, and return its output.").
			Order("cmd,cwd,stdin,runas,group,shell,python_shell,env,clean_env,template,rstrip,umask",
				"output_encoding,output_loglevel,log_callback,hide_output,timeout,reset_system_locale",
				"ignore_retcode,saltenv,use_vt,password,prepend_path,success_retcodes,success_stdout",
				"success_stderr"),
		declareRunner(runner{name: "cmd.run_stderr", answer: func(end ending) any { return end.Stderr }},
			"Run a command, and return its errors.").
			Order("cmd,cwd,stdin,runas,group,shell,python_shell,env,clean_env,template,rstrip,umask",
				"output_encoding,output_loglevel,log_callback,hide_output,timeout,reset_system_locale",
				"ignore_retcode,saltenv,use_vt,password,prepend_path,success_retcodes,success_stdout",
				"success_stderr"),
		declareRunner(runner{name: "cmd.run_all", answer: whole},
			"Run a command, and return its pid, retcode, stdout and stderr.").
			Order("cmd,cwd,stdin,runas,group,shell,python_shell,env,clean_env,template,rstrip,umask",
				"output_encoding,output_loglevel,log_callback,hide_output,timeout,reset_system_locale",
				"ignore_retcode,saltenv,use_vt,redirect_stderr,password,encoded_cmd,prepend_path",
				"success_retcodes,success_stdout,success_stderr"),
		declareRunner(runner{name: "cmd.retcode", merged: true, answer: retcode},
			"Run a command, and return its exit status.").
			Order("cmd,cwd,stdin,runas,group,shell,python_shell,env,clean_env,template,umask,output_encoding",
				"output_loglevel,log_callback,timeout,reset_system_locale,ignore_retcode,saltenv,use_vt",
				"password,success_retcodes,success_stdout,success_stderr"),
		declareRunner(runner{
			name: "cmd.run_bg", background: true, answer: func(end ending) any { return value.DictOf("pid", end.PID) },
		}, "Start a command, and return its pid without waiting.").
			Order("cmd,cwd,runas,group,shell,python_shell,env,clean_env,template,umask,timeout,output_encoding",
				"output_loglevel,log_callback,reset_system_locale,ignore_retcode,saltenv,password,prepend_path",
				"success_retcodes,success_stdout,success_stderr"),
		module.Declare(decl.Doc{
			Name: "cmd.run_chroot", Summary: "Run a command with another folder as its root.",
			Example: "{root: /srv/image, cmd: ls /}",
		}, runChroot).
			Order("root,cmd,cwd,stdin,runas,group,shell,python_shell,binds,env,clean_env,template,rstrip,umask",
				"output_encoding,output_loglevel,log_callback,hide_output,timeout,reset_system_locale",
				"ignore_retcode,saltenv,use_vt,bg,success_retcodes,success_stdout,success_stderr"),
		module.Declare(decl.Doc{
			Name: "cmd.script", Summary: "Fetch a script and run it; return its pid, retcode, stdout and stderr.",
			Example: scriptExample,
		}, scriptFunction("cmd.script", "", whole)).
			Order("source,args,cwd,stdin,runas,group,shell,python_shell,env,template,umask,output_encoding",
				"output_loglevel,log_callback,hide_output,timeout,reset_system_locale,saltenv,use_vt,bg",
				"password,success_retcodes,success_stdout,success_stderr"),
		module.Declare(decl.Doc{
			Name:    "cmd.script_retcode",
			Summary: "Fetch a script, render it with Jinja and run it; return its exit status.", Example: scriptExample,
		}, scriptFunction("cmd.script_retcode", "jinja", retcode)).
			Order("source,args,cwd,stdin,runas,group,shell,python_shell,env,template,umask,timeout",
				"reset_system_locale,saltenv,output_encoding,output_loglevel,log_callback,use_vt,password",
				"success_retcodes,success_stdout,success_stderr"),
		module.Declare(decl.Doc{
			Name: "cmd.exec_code", Summary: "Run code in an interpreter, and return its output.", Example: codeExample,
		}, codeFunction(stdout)).
			Order("lang,code,cwd,args"),
		module.Declare(decl.Doc{
			Name:    "cmd.exec_code_all",
			Summary: "Run code in an interpreter; return its pid, retcode, stdout and stderr.", Example: codeExample,
		}, codeFunction(whole)).
			Order("lang,code,cwd,args"),
		module.Declare(decl.Doc{
			Name: "cmd.which", Summary: "Return the path of a program, or None.", Example: "{cmd: git}",
		}, which),
		module.Declare(decl.Doc{
			Name: "cmd.which_bin", Summary: "Return the path of the first of some programs that exists, or None.",
			Example: "{cmds: [dnf, yum]}",
		}, whichFirst),
		module.Declare(decl.Doc{
			Name: "cmd.has_exec", Summary: "Tell whether a program exists.", Example: "{cmd: git}",
		}, hasProgram),
		module.Declare(decl.Doc{
			Name: "cmd.shell_info", Summary: "Tell whether a shell or an interpreter is installed, and its version.",
			Example: "{shell: bash}",
		}, describeShell),
		module.Declare(decl.Doc{
			Name: "cmd.tty", Summary: "Write some text to a terminal.", Example: "{device: pts3, echo: Rebooting soon}",
		}, writeToTerminal),
		module.Declare(decl.Doc{Name: "cmd.shells", Summary: "List the login shells in /etc/shells."}, shells),
	}
}

// runner is one of the functions that differ only in what they return of a command.
type runner struct {
	name                            string
	merged, alwaysShell, background bool
	answer                          func(ending) any
}

type runArgs struct {
	Command command `arg:"cmd,required" help:"The command: a line, or a list of words."`
	options
	RaiseError bool `arg:"raise_err,keyword" help:"Fail with the output if the exit status is not 0."`
}

func declareRunner(r runner, summary string) *module.Function {
	return module.Declare(decl.Doc{Name: r.name, Summary: summary, Example: "{cmd: ls -l, cwd: /etc}"}, r.run)
}

func (r runner) run(call *module.Call, args runArgs) (any, error) {
	isJob := call.Job.Function == r.name
	if isJob {
		if err := checkPermitted(call, args.Command.String()); err != nil {
			return nil, err
		}
	}
	args.shown = shownBy(call, r.name)
	args.RedirectStderr, args.Background = args.RedirectStderr || r.merged, args.Background || r.background
	end, err := args.execute(call, args.Command, args.usesShell(call, isJob || r.alwaysShell))
	if err != nil {
		return nil, err
	}
	if args.RaiseError && !args.IgnoreRetcode && end.Code != 0 {
		return nil, fmt.Errorf("the command ended with status %d: %s", end.Code, end.Stdout)
	}
	return r.answer(end), nil
}

// usesShell is Salt's rule: a function that other code calls gets no shell unless it asks, or cmd_safe is off.
func (o *options) usesShell(call *module.Call, byDefault bool) bool {
	if o.PythonShell != nil {
		return *o.PythonShell
	}
	return byDefault || call.Opts().Get("cmd_safe") == false
}

// checkPermitted applies cmd_blacklist_glob and cmd_whitelist_glob, which may be settings, grains or pillar.
func checkPermitted(call *module.Call, line string) error {
	// A broken pillar must not take away the means of mending it.
	pillar, _ := call.Pillar()
	patterns := func(key string) []string {
		for _, source := range []*value.Dict{call.Opts(), call.Grains(), pillar} {
			if source.Has(key) {
				return value.Strings(source.Get(key))
			}
		}
		return nil
	}
	matches := func(pattern string) bool { return glob.Match(pattern, line) }
	allowed := patterns("cmd_whitelist_glob")
	if slices.ContainsFunc(patterns("cmd_blacklist_glob"), matches) ||
		len(allowed) > 0 && !slices.ContainsFunc(allowed, matches) {
		return fmt.Errorf(`the shell command "%s" is not permitted`, line)
	}
	return nil
}

func runChroot(call *module.Call, args struct {
	Root    string  `arg:"root,required" help:"The new root. The command sees /dev, /proc and /sys in it."`
	Command command `arg:"cmd,required" help:"The command: a line, or a list of words."`
	options
	Binds []string `arg:"binds" help:"Folders of the host to show at the same paths, which must exist in the root."`
}) (any, error) {
	args.root, args.binds, args.shown = args.Root, args.Binds, shownBy(call, "cmd.run_chroot")
	end, err := args.execute(call, args.Command, args.usesShell(call, true))
	return end.dict(), err
}

type programArgs struct {
	Name string `arg:"cmd,required" help:"The program."`
}

func firstProgram(names ...string) any {
	for _, name := range names {
		if path := shell.Which(name); path != "" {
			return path
		}
	}
	return nil
}

func which(_ *module.Call, args programArgs) (any, error) { return firstProgram(args.Name), nil }

func hasProgram(_ *module.Call, args programArgs) (any, error) {
	return firstProgram(args.Name) != nil, nil
}

func whichFirst(_ *module.Call, args struct {
	Names []string `arg:"cmds,required" help:"The programs, in order of preference."`
}) (any, error) {
	return firstProgram(args.Names...), nil
}

func shells(*module.Call, module.NoArgs) (any, error) {
	listed, err := os.ReadFile("/etc/shells")
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	found := value.NewList()
	for line := range strings.Lines(string(listed)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			found.Append(line)
		}
	}
	return found, nil
}
