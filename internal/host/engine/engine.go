// Package engine keeps Salt's engines running: users' Python that lasts as long as its server or agent.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/health"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
)

const (
	firstPause, longestPause = time.Second, time.Minute
	// steadyAfter is how long an engine must run for its earlier failures to be forgotten.
	steadyAfter = 10 * time.Second
)

// Custom is the custom code that can run engines.
type Custom interface {
	// RunEngine calls a module's start, and returns when that does, or once the call's context has ended it.
	RunEngine(call *module.Call, moduleName string, config *value.Dict) error
}

// Engine is one entry of the engines setting.
type Engine struct {
	// Name is unique on its host: the second entry of a name has #2 after it.
	Name   string
	Module string
	Config *value.Dict
}

// SQS is the module of Salt's engine for SQS queues.
const SQS = "sqs_events"

// Read returns the engines that are Python's to run. A server has its own reactor and reads queues itself, and a
// second of either would double events.
func Read(cfg *config.Config) ([]Engine, error) {
	engines, err := Listed(cfg)
	return slices.DeleteFunc(engines, func(e Engine) bool {
		return cfg.Role == config.Server && (e.Module == "reactor" || e.Module == SQS)
	}), err
}

// Listed returns the engines of a config: a list of names and of mappings from names to settings, or one such mapping.
func Listed(cfg *config.Config) (engines []Engine, err error) {
	setting, uses := cfg.Opts.Get("engines"), map[string]int{}
	if !value.Truth(setting) {
		return nil, nil
	}
	for _, item := range value.Listify(setting) {
		entries, isMapping := item.(*value.Dict)
		if !isMapping {
			entries = value.DictOf(value.Str(item), nil)
		}
		for key, given := range entries.All() {
			name := value.Str(key)
			settings, isMapping := given.(*value.Dict)
			if !isMapping && value.Truth(given) {
				return nil, fmt.Errorf("%s: the settings of the engine %s must be a mapping, not a %s",
					cfg.Where("engines"), name, value.TypeName(given))
			}
			found := Engine{Name: name, Config: settings.Clone()}
			found.Module = cmp.Or(settings.GetString("engine_module"), name)
			found.Config.Delete("engine_module")
			if uses[name]++; uses[name] > 1 {
				found.Name = fmt.Sprintf("%s#%d", name, uses[name])
			}
			engines = append(engines, found)
		}
	}
	return engines, nil
}

// Supervise runs the engine until ctx ends, and starts it again whenever it stops.
func (e Engine) Supervise(ctx context.Context, on *module.Host, board *health.Board) {
	host := *on
	host.Log = on.Log.With("engine", e.Name)
	host.Log.Info("an engine is starting")
	board.Set(health.Engine, e.Name, health.Working, nil)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		steady := time.AfterFunc(steadyAfter, func() { board.Set(health.Engine, e.Name, health.Working, nil) })
		err := e.run(ctx, &host)
		if !steady.Stop() {
			pause = firstPause
		}
		if ctx.Err() != nil {
			return
		}
		host.Log.Error("an engine has stopped, and will be started again", "after", pause, "error", err)
		board.Set(health.Engine, e.Name, health.Failing, err)
		if !retry.Sleep(ctx, pause) {
			return
		}
	}
}

func (e Engine) run(ctx context.Context, host *module.Host) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	call := module.NewCall(ctx, host, module.Job{User: "Engine " + e.Name})
	return cmp.Or(host.Custom.(Custom).RunEngine(call, e.Module, e.Config), errors.New("its start function returned"))
}
