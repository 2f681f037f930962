package cmd

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/live"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// outputs is a set of a command's two outputs.
type outputs int

const (
	onlyStdout outputs = 1 << iota
	onlyStderr
	bothOutputs = onlyStdout | onlyStderr
)

// shownBy returns the outputs that a job returns, if its own function has one of the names. A command that a template,
// a condition or other code runs is read by that code, and may print what nobody is meant to see.
func shownBy(call *module.Call, names ...string) outputs {
	if !slices.Contains(names, call.Job.Function) {
		return 0
	}
	switch call.Job.Function {
	case "cmd.retcode", "cmd.script_retcode":
		return 0
	case "cmd.run_stdout", "cmd.exec_code":
		return onlyStdout
	case "cmd.run_stderr":
		return onlyStderr
	}
	return bothOutputs
}

// watch has a command's output copied to its job's live log, unless the options hide it.
func (o *options) watch(ctx context.Context, command *shell.Command) (unwatch func()) {
	var closers []io.Closer
	copyOf := func(output outputs, source string) io.Writer {
		log := live.Writer(ctx, source)
		if log == nil || o.shown&output == 0 || o.HideOutput || strings.EqualFold(o.OutputLogLevel, "quiet") {
			return nil
		}
		decoder := o.OutputEncoding.Decoding(log)
		closers = append(closers, decoder, log)
		return decoder
	}
	command.WatchStdout, command.WatchStderr = copyOf(onlyStdout, wire.SourceStdout), copyOf(onlyStderr, wire.SourceStderr)
	return func() {
		for _, each := range closers {
			_ = each.Close()
		}
	}
}
