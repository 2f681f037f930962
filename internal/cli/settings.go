package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
)

// configFlags are the flags of every command that reads Salt's files.
type configFlags struct {
	dir, logLevel, logFile string
}

func (f *configFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.dir, "config-dir", "c", "", "the folder with the config files (default /etc/brine or /etc/salt)")
	flags.StringVarP(&f.logLevel, "log-level", freeShorthand(flags, "l"), "", "quiet, error, warning, info or debug")
	flags.StringVar(&f.logFile, "log-file", "", "write the log to this file too")
	flags.String("log-file-level", "", "")
	flags.Lookup("log-file-level").Hidden = true
	_ = command.MarkFlagDirname("config-dir") // It fails only for a flag that does not exist.
	completeFlag(command, "log-level", "quiet", "error", "warning", "info", "debug")
}

// load reads a role's settings, and makes the log that they and the flags ask for.
func (f *configFlags) load(role config.Role, overrides *value.Dict) (*config.Config, *slog.Logger, error) {
	cfg, err := config.LoadWith(role, f.dir, overrides)
	if err != nil {
		return nil, nil, err
	}
	log, err := f.logger(cfg, slog.LevelWarn)
	return cfg, log, err
}

// loadDaemon is load for the server and the agent, which say more, and which alone report doubtful settings: on a
// command line the same warnings would come with every call.
func (f *configFlags) loadDaemon(role config.Role) (*config.Config, *slog.Logger, error) {
	cfg, err := config.Load(role, f.dir)
	if err != nil {
		return nil, nil, err
	}
	if file := cfg.Opts.GetString("log_file"); f.logFile == "" && cfg.IsSet("log_file") && filepath.IsAbs(file) {
		f.logFile = file
	}
	log, err := f.logger(cfg, slog.LevelInfo)
	if err == nil {
		logWarnings(cfg, log)
	}
	return cfg, log, err
}

func logWarnings(cfg *config.Config, log *slog.Logger) {
	for _, warning := range cfg.Warnings {
		log.Warn(warning)
	}
}

func (f *configFlags) logger(cfg *config.Config, level slog.Level) (_ *slog.Logger, err error) {
	if f.logLevel != "" {
		if level, err = parseLevel(f.logLevel); err != nil {
			return nil, usageError("%w", err)
		}
	} else if cfg.IsSet("log_level") {
		if level, err = parseLevel(value.Str(cfg.Opts.Get("log_level"))); err != nil {
			return nil, fmt.Errorf("%s: %w", cfg.Where("log_level"), err)
		}
	}
	var out io.Writer = os.Stderr
	if f.logFile != "" {
		file, err := openToAppend(f.logFile)
		if err != nil {
			return nil, fmt.Errorf("the log file cannot be opened: %w", err)
		}
		out = io.MultiWriter(out, file)
	}
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})), nil
}

func openToAppend(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
}

func parseLevel(name string) (slog.Level, error) {
	switch strings.ToLower(name) {
	case "all", "garbage", "trace", "debug":
		return slog.LevelDebug, nil
	case "profile", "info":
		return slog.LevelInfo, nil
	case "warning", "warn":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	case "critical", "quiet":
		return slog.LevelError + 1, nil
	}
	return 0, fmt.Errorf("the log level '%s' is not one of quiet, error, warning, info and debug", name)
}

func completeFlag(command *cobra.Command, flag string, choices ...string) {
	// It fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// acceptUnused adds hidden switches that Salt's users pass, and that ask for what brine does anyway.
func acceptUnused(command *cobra.Command, names ...string) {
	for _, name := range names {
		command.Flags().Bool(name, false, "")
		command.Flags().Lookup(name).Hidden = true
	}
}
