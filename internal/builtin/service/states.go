package service

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/sys/retry"
)

// States returns the service states.
func States() []*state.Function {
	return []*state.Function{
		state.DeclareWatching(decl.Doc{
			Name: "service.running", Summary: "Start a service. A watched change restarts or reloads it. Where " +
				"systemd is installed but not running, it uses the init script or fails. Salt's does nothing there, " +
				"and succeeds.",
			Example: "{name: nginx, enable: true, reload: true}",
		}, started.plan, restartOnWatch).WithBeacon(statusBeacon),
		state.DeclareWatching(decl.Doc{
			Name: "service.dead", Summary: "Stop a service. In a dry run it succeeds for a service that does not " +
				"exist.", Example: "{name: nginx, enable: false}",
		}, stopped.plan, stopped.plan).WithBeacon(statusBeacon),
		state.Declare(decl.Doc{
			Name: "service.enabled", Summary: "Have a service start at boot.", Example: "{name: nginx}",
		}, atBoot(true)),
		state.Declare(decl.Doc{
			Name: "service.disabled", Summary: "Keep a service from starting at boot. For a static unit it gives a " +
				"warning.", Example: "{name: nginx}",
		}, atBoot(false)),
		state.Declare(decl.Doc{
			Name: "service.masked", Summary: "Keep systemd from starting a service at all.", Example: "{name: nginx}",
		}, masking(true)),
		state.Declare(decl.Doc{Name: "service.unmasked", Summary: "Lift a service's mask.", Example: "{name: nginx}"},
			masking(false)),
	}
}

type stateArgs struct {
	identified
	Enable    *bool         `arg:"enable" help:"Whether it starts at boot."`
	InitDelay time.Duration `arg:"init_delay" help:"Seconds to wait after a change, before checking it."`
	Reload    bool          `arg:"reload" help:"On a watched change, reload in place of restarting."`
	Force     bool          `arg:"force" help:"With reload, use force-reload."`
	controlArgs
	Misspelt any      `arg:"enabled,keyword" help:"An error, as in Salt: the argument is enable."`
	_        struct{} `unknown:"warn" ignored:"full_restart,timeout,wait"`
}

// A goal is a service that runs or does not, with Salt's words for it.
type goal struct {
	running                                bool
	verb, already, predicted, done, failed string
}

var (
	started = goal{true, "start", "running", "set to start", "Started service NAME", "failed to start"}
	stopped = goal{false, "stop", "dead", "set to be killed", "Service NAME was killed", "failed to die"}
)

// missing plans for a service that an earlier state may yet install.
func missing(service named, would string) state.Plan {
	return state.Plan{
		Comment: fmt.Sprintf("Service %s not present; if created in this state run, it would have been %s",
			service.Name, would),
		Apply: func() (state.Outcome, error) { return state.Outcome{}, service.unavailable() },
	}
}

func (g goal) plan(step *state.Step, args stateArgs) (state.Plan, error) {
	now, err := args.inspect(step.Context)
	switch {
	case args.Misspelt != nil:
		//nolint:staticcheck // Salt's words.
		return state.Plan{}, fmt.Errorf(
			`Service %s uses non-existent option "enabled".  Perhaps "enable" option was intended?`, args.Name)
	case err != nil:
		return state.Plan{}, err
	case !now.available && g.running:
		return missing(args.named, "started"), nil
	case !now.available:
		return state.Plan{Comment: args.unavailable().Error()}, nil
	}
	boot := args.planBoot(step, now)
	if now.running == g.running {
		if boot.Apply == nil {
			boot.Comment = fmt.Sprintf("The service %s is already %s", args.Name, g.already)
		}
		if g.running && args.wouldUnmask(args.named) {
			return args.planUnmask(step, boot), nil
		}
		return boot, nil
	}
	return state.Plan{Comment: fmt.Sprintf("Service %s is %s", args.Name, g.predicted),
		Apply: func() (state.Outcome, error) {
			outcome, err := g.reach(step, args, g.verb, now)
			if err != nil || boot.Apply == nil {
				return outcome, err
			}
			outcome.Comment = fmt.Sprintf("Service %s has been %sd, and is %s", args.Name,
				enableVerb(*args.Enable), g.already)
			if _, err = boot.Apply(); err == nil {
				outcome.Changes.Set(args.Name, true)
			}
			return outcome, err
		}}, nil
}

// planUnmask lifts the mask of a service that runs in spite of it, and then carries out another plan.
func (a stateArgs) planUnmask(step *state.Step, next state.Plan) state.Plan {
	changes := value.DictOf("masked", value.DictOf("old", true, "new", false))
	return state.Plan{Comment: fmt.Sprintf("Service %s would be unmasked", a.Name), Changes: changes,
		Apply: func() (outcome state.Outcome, err error) {
			if err := a.unmask(step.Context, a.named); err != nil {
				return outcome, err
			}
			if next.Apply != nil {
				outcome, err = next.Apply()
				changes.Update(outcome.Changes)
			}
			return state.Outcome{
				Comment: strings.TrimSpace(fmt.Sprintf("Service %s was unmasked\n%s", a.Name, outcome.Comment)),
				Changes: changes,
			}, err
		}}
}

// reach applies a verb, and checks that the service is then as it should be.
func (g goal) reach(step *state.Step, args stateArgs, verb string, now status) (state.Outcome, error) {
	outcome := state.Outcome{
		Comment: strings.ReplaceAll(g.done, "NAME", args.Name), Changes: value.DictOf(args.Name, g.running),
	}
	deferred, err := args.control(step.Call, verb, args.named, now)
	if err != nil {
		return state.Outcome{}, err
	} else if deferred {
		outcome.Comment = fmt.Sprintf("Service %s runs this agent, and will %s once the job has ended", args.Name, verb)
		return outcome, nil
	}
	if err := retry.Pause(step.Context, args.InitDelay); err != nil {
		return outcome, err
	}
	if now, err = args.inspect(step.Context); err == nil && now.running != g.running &&
		(!args.NoBlock || args.InitDelay > 0) {
		//nolint:staticcheck // Salt's words.
		return state.Outcome{}, fmt.Errorf("Service %s %s%s", args.Name, g.failed, lastWords(step.Context, args.Name))
	}
	return outcome, err
}

func restartOnWatch(step *state.Step, args stateArgs) (state.Plan, error) {
	now, err := args.inspect(step.Context)
	verb, done := "restart", "restarted"
	switch {
	case !now.running:
		verb, done = "start", "started"
	case args.Reload && args.Force:
		verb, done = "force-reload", "forcefully reloaded"
	case args.Reload:
		verb, done = "reload", "reloaded"
	}
	restarted := started
	restarted.done, restarted.failed = "Service "+done, "is not running after a "+verb
	return state.Plan{Comment: "Service is set to be " + done, Apply: func() (state.Outcome, error) {
		return restarted.reach(step, args, verb, now)
	}}, err
}

func (a stateArgs) planBoot(step *state.Step, now status) state.Plan {
	if a.Enable == nil {
		return state.Plan{}
	}
	word := enableVerb(*a.Enable) + "d"
	if now.fixed && !*a.Enable {
		step.Warn(
			fmt.Sprintf(
				"Service %s has no setting for boot, and cannot be disabled. Mask it to keep it from starting.", a.Name))
		return state.Plan{Comment: fmt.Sprintf("Service %s is neither enabled nor disabled", a.Name)}
	} else if now.enabled == *a.Enable {
		return state.Plan{Comment: fmt.Sprintf("Service %s is already %s, and is in the desired state", a.Name, word)}
	}
	return state.Plan{Comment: fmt.Sprintf("Service %s set to be %s", a.Name, word), Apply: func() (state.Outcome, error) {
		if err := a.setEnabled(step.Context, a.named, *a.Enable); err != nil {
			return state.Outcome{}, err
		}
		comment := fmt.Sprintf("Service %s has been %s, and is in the desired state", a.Name, word)
		return state.Outcome{Comment: comment, Changes: value.DictOf(a.Name, true)}, nil
	}}
}

func (c controlArgs) setEnabled(ctx context.Context, service named, enabled bool) error {
	if err := c.unmask(ctx, service); err != nil {
		return err
	}
	if err := service.manager().setEnabled(ctx, service.Name, enabled); err != nil {
		return err
	}
	now, err := service.inspect(ctx)
	if err == nil && now.enabled != enabled {
		err = fmt.Errorf("service %s could not be %sd", service.Name, enableVerb(enabled))
	}
	return err
}

type bootArgs struct {
	rooted
	controlArgs
	_ struct{} `unknown:"warn"`
}

func atBoot(enabled bool) func(*state.Step, bootArgs) (state.Plan, error) {
	return func(step *state.Step, args bootArgs) (state.Plan, error) {
		args.named = args.placed()
		now, err := args.inspect(step.Context)
		if !now.available && enabled {
			return missing(args.named, "enabled"), err
		} else if !now.available {
			return state.Plan{Comment: args.unavailable().Error()}, err
		}
		return stateArgs{
			identified: identified{named: args.named}, Enable: &enabled, controlArgs: args.controlArgs,
		}.planBoot(step, now), err
	}
}

type maskArgs struct {
	rooted
	Runtime bool `arg:"runtime" help:"The mask is one that lasts until the next boot."`
}

func masking(masked bool) func(*state.Step, maskArgs) (state.Plan, error) {
	return func(step *state.Step, args maskArgs) (state.Plan, error) {
		kind, word := "masked", maskVerb(masked)+"ed"
		if args.Runtime {
			kind, word = "runtime "+kind, "runtime "+word
		}
		if err := args.check(); err != nil || args.placed().isMasked(args.Runtime) == masked {
			return state.Plan{Comment: fmt.Sprintf("Service %s is already %s", args.Name, word)}, err
		}
		changes := value.DictOf(kind, value.DictOf("old", !masked, "new", masked))
		return state.Will(fmt.Sprintf("Service %s would be %s", args.Name, word),
			fmt.Sprintf("Service %s was %s", args.Name, word), changes, func() error {
				return args.placed().setMasked(step.Context, args.Runtime, masked)
			}), nil
	}
}
