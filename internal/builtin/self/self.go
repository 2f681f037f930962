// Package self holds the functions named agent, which are brine's own: they show and change which build an agent runs.
package self

import (
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/version"
)

// Functions returns the agent functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name:    "agent.version",
			Summary: "Return the version of brine that runs the job.",
		}, func(*module.Call, module.NoArgs) (any, error) { return version.String(), nil }),
		module.Declare(decl.Doc{
			Name:    "agent.upgrade",
			Summary: "Move this agent to the server's build between jobs, or fail and keep its own. See `brine upgrade`.",
			Example: "test: True",
		}, upgrade),
	}
}

type upgradeArgs struct {
	Test    bool          `arg:"test" help:"Only say whether the agent is current or outdated, or why it cannot upgrade."`
	Wait    time.Duration `arg:"wait" default:"600" help:"Seconds to wait for the agent's other jobs to end."`
	Timeout time.Duration `arg:"timeout" default:"60" help:"Seconds that the new build has to connect and complete a job."`
}

func upgrade(call *module.Call, args upgradeArgs) (any, error) {
	if args.Wait < 0 || args.Timeout <= 0 {
		return nil, errors.New("timeout must be above 0, and wait may not be negative")
	}
	reply, err := control.Ask(call, control.Request{Op: control.Upgrade, Upgrade: control.UpgradeOrder{
		JID: call.Job.JID, Test: args.Test, Wait: args.Wait, Timeout: args.Timeout,
	}})
	return reply.Upgrade, err
}
