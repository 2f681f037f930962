package runner

import (
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
)

type anyArgs struct {
	Args   []any       `arg:"args,rest" help:"Any arguments."`
	Kwargs *value.Dict `arg:"kwargs,extra" help:"Any keyword arguments."`
}

type sleepArgs struct {
	Length time.Duration `arg:"s_time" default:"10" help:"Seconds to sleep."`
}

func testRunners() []*module.Function {
	return []*module.Function{
		module.Declare(doc("test.arg", "Show the arguments that the runner was given.", "colour: blue"),
			func(_ *module.Call, a anyArgs) (any, error) {
				return value.DictOf("args", a.Args, "kwargs", a.Kwargs), nil
			}).Alias("test.raw_arg"),
		module.Declare(doc("test.sleep", "Sleep, then succeed.", "s_time: 1"),
			func(c *module.Call, a sleepArgs) (any, error) {
				if err := retry.Pause(c.Context, a.Length); err != nil {
					return nil, err
				}
				return true, nil
			}),
		module.Declare(doc("test.get_opts", "Show the server's settings, without secrets.", ""), showSettings),
	}
}
