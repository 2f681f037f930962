// Package logging lets templates write to the host's log.
package logging

import (
	"log/slog"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the log functions.
func Functions() []*module.Function {
	return []*module.Function{
		writer("debug", slog.LevelDebug), writer("info", slog.LevelInfo), writer("warning", slog.LevelWarn),
		writer("error", slog.LevelError), writer("critical", slog.LevelError), writer("exception", slog.LevelError),
	}
}

type message struct {
	Message any `arg:"message,required" help:"What to write."`
}

func writer(name string, level slog.Level) *module.Function {
	doc := decl.Doc{
		Name: "log." + name, Summary: "Write a message to the log at the level " + level.String() + ".",
		Example: "{message: rendering the map}",
	}
	return module.Declare(doc, func(call *module.Call, args message) (any, error) {
		if log := call.Host.Log; log.Enabled(call.Context, level) {
			log.Log(call.Context, level, value.Str(args.Message), "jid", call.Job.JID)
		}
		return true, nil
	})
}
