// Package cli holds brine's commands, a file to each.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brine-sh/brine/internal/data/output"
)

// saltCommands gives the command that each of Salt's names stands for.
func saltCommands() map[string]func() *cobra.Command {
	commands := hostPrograms()
	commands["salt"], commands["salt-key"], commands["salt-run"] = cmdCommand, keyCommand, runCommand
	commands["salt-cp"] = cpCommand
	return commands
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{Use: "brine", Short: "Event-driven automation that runs Salt's trees"}
	for _, command := range saltCommands() {
		root.AddCommand(command())
	}
	root.AddCommand(hostCommands()...)
	root.AddCommand(
		auditCommand(),
		bootstrapScriptCommand(),
		compareCommand(),
		planCommand(),
		completionCommand(),
		driftCommand(),
		followCommand(),
		historyCommand(),
		hookCommand(),
		linksCommand(),
		loginCommand(),
		logoutCommand(),
		migrateCommand(),
		reactorCommand(),
		tokenCommand(),
		traceCommand(),
		upgradeCommand(),
		versionCommand(),
	)
	return root
}

// Main runs the command that argv names, and returns its exit code.
func Main(argv []string) int {
	command := commandNamed(filepath.Base(argv[0]))
	command.SetArgs(argv[1:])
	command.SetGlobalNormalizationFunc(flagAliases)
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetVersionTemplate("{{.Version}}\n")
	command.Version = versionLine(command.Name())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal has asked for an orderly end, a second one ends the process.
	context.AfterFunc(ctx, stop)

	started := false
	command.PersistentPreRunE = func(ran *cobra.Command, _ []string) error {
		// Cobra checks these only later, where their errors would look like the command's own.
		err := errors.Join(ran.ValidateRequiredFlags(), ran.ValidateFlagGroups())
		started = err == nil
		return err
	}
	ran, err := command.ExecuteContextC(ctx)
	if err != nil && !started {
		err = usageError("%w", err)
	}
	return report(ran, err)
}

func commandNamed(name string) *cobra.Command {
	build, ok := saltCommands()[name]
	if !ok {
		return rootCommand()
	}
	command := build()
	command.Use = name + strings.TrimPrefix(command.Use, command.Name())
	if command.Args == nil {
		// Cobra would take a target for an unknown subcommand.
		command.Args = cobra.ArbitraryArgs
	}
	// A target or a function may be called "completion".
	command.CompletionOptions.DisableDefaultCmd = true
	return command
}

// flagAliases maps the other spellings that Salt takes to one flag.
func flagAliases(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	name = strings.ReplaceAll(name, "_", "-")
	name = strings.Replace(name, "colour", "color", 1)
	if rest, ok := strings.CutPrefix(name, "output"); ok {
		name = "out" + rest
	}
	switch name {
	case "batch-size":
		name = "batch"
	case "config":
		name = "config-dir"
	case "documentation":
		name = "doc"
	case "auth", "external-auth":
		name = "eauth"
	case "user":
		name = "username"
	}
	return pflag.NormalizedName(name)
}

// Salt's exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitNoReturn    = 2
	exitInterrupted = 130
)

// exitError ends a command with a code. Its message, if any, is printed as it is.
type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

// exit returns nil for a code of 0. A code that the system would cut to 0 becomes 1, so that it still reads as failure.
func exit(code int, message string) error {
	if code == 0 {
		return nil
	}
	if code&0xff == 0 {
		code = exitFailed
	}
	return &exitError{code & 0xff, message}
}

var errUsage = errors.New("wrong usage")

func usageError(format string, details ...any) error {
	return fmt.Errorf("%w: %w", errUsage, fmt.Errorf(format, details...))
}

func report(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	code, message := exitFailed, fmt.Sprintf("%s: %v", command.CommandPath(), err)
	if ending, ok := errors.AsType[*exitError](err); ok {
		code, message = ending.code, ending.message
	} else if errors.Is(err, errUsage) {
		code, message = exitUsage, fmt.Sprintf("%s\nUsage: %s (see --help)", message, command.UseLine())
	}
	if message != "" {
		fmt.Fprintln(os.Stderr, output.Harmless(message))
	}
	return code
}

// needs is a check for cobra that the named positional arguments are there. More may follow.
func needs(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fmt.Errorf("the %s is missing", names[len(args)])
		}
		return nil
	}
}
