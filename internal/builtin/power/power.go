// Package power has the system.* functions: rebooting and shutting down, and the machine's name and time.
package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

const shutdownTimeout = time.Minute

type timeArgs struct {
	At string `arg:"at_time" help:"Minutes from now, or hh:mm. By default, as soon as the job's result is safe."`
}

// Functions returns the system.* functions.
func Functions() []*module.Function {
	stopping := func(name, summary, flag string) *module.Function {
		return module.Declare(decl.Doc{Name: name, Summary: summary, Example: "at_time: 1"},
			func(call *module.Call, args timeArgs) (any, error) {
				return stop(call, flag, args.At)
			})
	}
	return slices.Concat(clockFunctions(), nameFunctions(), []*module.Function{
		stopping("system.reboot", "Reboot the machine.", "-r"),
		stopping("system.shutdown", "Shut the machine down.", "-h"),
		stopping("system.poweroff", "Power the machine off.", "-P"),
		stopping("system.halt", "Halt the machine.", "-H"),
		module.Declare(decl.Doc{Name: "system.init", Summary: "Change the run level.", Example: "{runlevel: 3}"},
			changeRunLevel),
	})
}

func changeRunLevel(call *module.Call, args struct {
	Level string `arg:"runlevel,required" help:"A digit from 0 to 6, or S, Q or U."`
}) (any, error) {
	if len(args.Level) != 1 || !strings.Contains("0123456SsQqUu", args.Level) {
		return nil, fmt.Errorf("'%s' is not a run level", args.Level)
	}
	argv := []string{"init", args.Level}
	// These levels stop the agent.
	if strings.Contains("016Ss", args.Level) && shell.Which("init") != "" &&
		module.AddEpilogue(call.Context, func() { stopNow(call, argv) }) {
		return "", nil
	}
	return shell.Output(call.Context, argv...)
}

func stop(call *module.Call, flag, at string) (any, error) {
	configured := call.Host.Opts.GetString("shutdown_command")
	program := shell.Which(cmp.Or(configured, "shutdown"))
	switch {
	case program == "":
		return nil, fmt.Errorf("the command %s is not installed", cmp.Or(configured, "shutdown"))
	case configured == "" && os.Geteuid() != 0:
		return nil, errors.New("only root can stop the machine")
	case strings.HasPrefix(at, "-"):
		return nil, fmt.Errorf("'at_time' must be minutes or hh:mm, not '%s'", at)
	case at != "" && at != "0" && at != "+0" && at != "now":
		return shell.Output(call.Context, program, flag, at)
	}
	now := []string{program, flag, "now"}
	if module.AddEpilogue(call.Context, func() { stopNow(call, now) }) {
		return "", nil
	}
	return shell.Output(call.Context, now...)
}

// stopNow runs when the job has ended.
func stopNow(call *module.Call, argv []string) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	result, err := shell.Run(ctx, shell.Command{Argv: argv, MergeStderr: true})
	// A command that is killed by a signal has met the shutdown that it began.
	if err == nil && result.Code <= 0 {
		return
	}
	if err == nil {
		err = fmt.Errorf("%s exited with %d: %s", argv[0], result.Code, strings.TrimSpace(result.Stdout))
	}
	call.ReportLateFailure("shutdown", err)
}
