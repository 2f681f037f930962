package docker

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// clientFunctions use the docker program, as Salt's do.
func clientFunctions() []*module.Function {
	exec := func(name, what, key string) *module.Function {
		return declare(name, "Run a command in a container, and return "+what+". It needs the docker program.",
			"{name: web, cmd: nginx -t}",
			func(e engine, args execArgs) (any, error) {
				result, err := args.run(e, name == "run")
				if key == "" || err != nil {
					return result, err
				}
				return result.Get(key), nil
			})
	}
	return []*module.Function{
		exec("run", "its output and errors together", "stdout").
			Order("name,cmd,exec_driver,stdin,python_shell,output_loglevel,use_vt,ignore_retcode,keep_env"),
		exec("run_stdout", "its output", "stdout").
			Order("name,cmd,exec_driver,stdin,python_shell,output_loglevel,use_vt,ignore_retcode,keep_env"),
		exec("run_stderr", "its errors", "stderr").
			Order("name,cmd,exec_driver,stdin,python_shell,output_loglevel,use_vt,ignore_retcode,keep_env"),
		exec("retcode", "its exit code", "retcode").
			Order("name,cmd,exec_driver,stdin,python_shell,output_loglevel,use_vt,ignore_retcode,keep_env"),
		exec("run_all", "its output, errors and exit code", "").
			Order("name,cmd,exec_driver,stdin,python_shell,output_loglevel,use_vt,ignore_retcode,keep_env"),
		declare(
			"login", "Save the logins of docker-registries for the docker program. Brine itself needs no such step.", "",
			func(e engine, args registriesArg) (any, error) {
				return args.each(e, func(l login) shell.Command {
					return shell.Command{
						Argv:  []string{"docker", "login", "--username=" + l.User, "--password-stdin", "--", l.Address},
						Stdin: l.Password,
					}
				})
			}),
		declare("logout", "Have the docker program forget those logins.", "",
			func(e engine, args registriesArg) (any, error) {
				return args.each(e, func(l login) shell.Command {
					return shell.Command{Argv: []string{"docker", "logout", "--", l.Address}}
				})
			}),
	}
}

// runClient points the program at the same daemon.
func (e engine) runClient(command shell.Command) (shell.Result, error) {
	network, place, err := e.address()
	if err != nil {
		return shell.Result{}, err
	}
	command.Env = map[string]string{"DOCKER_HOST": network + "://" + place}
	return shell.Run(shell.JobContext(e.call), command)
}

type execArgs struct {
	nameArg
	Command       value.Text `arg:"cmd,required" help:"The command."`
	Driver        string     `arg:"exec_driver" help:"Only docker-exec."`
	Stdin         value.Text `arg:"stdin" help:"Text for its input."`
	Shell         bool       `arg:"python_shell" default:"true" help:"Let this host's shell read the command, so that pipes and redirections act on the host."`
	IgnoreRetcode bool       `arg:"ignore_retcode,keyword" help:"Do not fail the job if it fails."`
	KeepEnv       any        `arg:"keep_env,keyword" help:"True keeps the container's environment. Names of this host's variables pass those in."`
	_             struct{}   `ignored:"output_loglevel,use_vt"`
}

func (a execArgs) run(e engine, mergeErrors bool) (*value.Dict, error) {
	command, err := a.command(e)
	if err != nil {
		return nil, err
	}
	command.Stdin, command.MergeStderr = a.Stdin.S, mergeErrors
	result, err := e.runClient(command)
	if !a.IgnoreRetcode {
		e.call.SetRetcode(result.Code)
	}
	const space = " \t\r\n"
	return value.DictOf("pid", result.PID, "retcode", result.Code, "stdout", strings.TrimRight(result.Stdout, space),
		"stderr", strings.TrimRight(result.Stderr, space)), err
}

func (a execArgs) command(e engine) (shell.Command, error) {
	if a.Driver != "" && a.Driver != "docker-exec" {
		return shell.Command{}, fmt.Errorf("brine has no exec_driver '%s', only docker-exec", a.Driver)
	}
	for _, verdict := range []error{shell.CheckLine(a.Command), shell.CheckInput(a.Command.S, a.Stdin)} {
		if err := shell.Enforce(e.call, verdict); err != nil {
			return shell.Command{}, err
		}
	}
	container, err := existing(e.container, a.Name)
	if err != nil {
		return shell.Command{}, err
	}
	argv := []string{"docker", "exec"}
	if a.Stdin.S != "" {
		argv = append(argv, "-i")
	}
	argv = append(append(argv, container.GetString("Id")), a.environment(e)...)
	if !a.Shell {
		words, err := shell.Split(a.Command.S)
		return shell.Command{Argv: append(argv, words...)}, err
	}
	for i, word := range argv {
		argv[i] = serialize.ShellQuote(word)
	}
	return shell.Command{Shell: shell.DefaultShell, Line: strings.Join(append(argv, a.Command.S), " ")}, nil
}

func (a execArgs) environment(e engine) []string {
	if a.KeepEnv == true {
		return nil
	}
	kept, own := pairs{
		"PATH": "/bin:/usr/bin:/sbin:/usr/sbin:/opt/bin:/usr/local/bin:/usr/local/sbin",
	}, shell.JobEnvironment(e.call).All()
	for _, name := range items(a.KeepEnv) {
		if content, ok := own[value.Str(name)]; ok {
			kept[value.Str(name)] = content
		}
	}
	return append([]string{"env", "-i"}, kept.lines()...)
}

type registriesArg struct {
	Registries []any `arg:"registries,rest" help:"The registries. By default, all of them."`
}

func (a registriesArg) each(e engine, command func(login) shell.Command) (any, error) {
	known, err := e.declaredLogins()
	if err != nil {
		return nil, err
	}
	names := value.Strings(value.Tuple(a.Registries))
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(known))
	}
	results := value.NewDict()
	report := value.DictOf("retcode", 0, "Errors", value.NewList(), "Results", results)
	for _, name := range names {
		entry, found := known[registryOf(name+"/")]
		result := shell.Result{Code: 1, Stderr: "No match found for registry '" + name + "'"}
		if found {
			if result, err = e.runClient(command(entry)); err != nil {
				return nil, err
			}
		}
		results.Set(name, result.Code == 0)
		if result.Code != 0 {
			note(report, "Errors", strings.TrimSpace(result.Stderr))
			report.Set("retcode", 1)
			e.call.SetRetcode(1)
		}
	}
	return report, nil
}
