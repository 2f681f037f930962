// Package service covers the system's services, under systemd or as init scripts.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// A manager is an init system. Verbs are systemctl's.
type manager interface {
	list(ctx context.Context) ([]string, error)
	inspect(ctx context.Context, name string) (status, error)
	// control starts, stops, restarts or reloads. Unless it waits, the change outlives this process.
	control(ctx context.Context, verb, name string, wait bool) error
	setEnabled(ctx context.Context, name string, enabled bool) error
}

type status struct {
	available, running, enabled bool
	// fixed says that the service can be neither enabled nor disabled.
	fixed bool
	// static is the usual reason for that: its unit says nothing about being installed.
	static bool
	// own says that this process is part of the service.
	own bool
}

func managerHere() manager {
	if hostfs.IsDir("/run/systemd/system") {
		return systemd{}
	}
	return initScripts{}
}

type named struct {
	Name string `arg:"name,required" help:"The service."`
	// root is the system that the service is part of, if that is not the running one.
	root string
}

// rooted names a service for what can be done without running it.
type rooted struct {
	named
	Root string `arg:"root,keyword" help:"The directory of another system, such as an image, whose systemd units are meant."`
}

func (r rooted) placed() named { return named{r.Name, r.Root} }

// manager falls back on the unit files for a service with no script, as where an image is being built.
func (n named) manager() manager {
	here := managerHere()
	_, scripted := here.(initScripts)
	if n.root != "" || scripted && !hasScript(n.Name) && shell.Which("systemctl") != "" {
		return unitFiles{cmp.Or(n.root, "/")}
	}
	return here
}

// check refuses what would be read as an option, a path or a glob.
func (n named) check() error {
	if n.Name == "" || strings.ContainsAny(n.Name[:1], "-.") || strings.ContainsAny(n.Name, "/*?[ \t\r\n") {
		return fmt.Errorf("%s is not the name of a service", value.Repr(n.Name))
	}
	return nil
}

func (n named) inspect(ctx context.Context) (status, error) {
	if err := n.check(); err != nil {
		return status{}, err
	}
	return n.manager().inspect(ctx, n.Name)
}

func (n named) unavailable() error {
	return fmt.Errorf("The named service %s is not available", n.Name) //nolint:staticcheck // Scripts match Salt's words.
}

type identified struct {
	named
	Sig string `arg:"sig" help:"A pattern that finds its process, for an init script that cannot tell its status."`
}

func (i identified) inspect(ctx context.Context) (status, error) {
	found, err := i.named.inspect(ctx)
	if _, scripted := managerHere().(initScripts); err != nil || i.Sig == "" || !scripted {
		return found, err
	}
	result, err := shell.Run(ctx, shell.Command{Argv: []string{"pgrep", "-f", "--", i.Sig}})
	if err == nil && result.Code > 1 {
		err = fmt.Errorf("pgrep failed: %s", strings.TrimSpace(result.Stderr))
	}
	found.running = result.Code == 0
	return found, err
}

type controlArgs struct {
	NoBlock       bool `arg:"no_block,keyword" help:"Do not wait for the change to finish."`
	Unmask        bool `arg:"unmask,keyword" help:"Unmask the service first."`
	UnmaskRuntime bool `arg:"unmask_runtime,keyword" help:"Lift a mask that lasts until the next boot first."`
}

func (c controlArgs) wouldUnmask(service named) bool {
	return c.Unmask && service.isMasked(false) || c.UnmaskRuntime && service.isMasked(true)
}

func (c controlArgs) unmask(ctx context.Context, service named) error {
	for _, runtime := range []bool{false, true} {
		asked := runtime && c.UnmaskRuntime || !runtime && c.Unmask
		if asked && service.isMasked(runtime) {
			if err := service.setMasked(ctx, runtime, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// control applies a verb. One that would end the agent waits until the job's result is safe, and is then deferred.
func (c controlArgs) control(call *module.Call, verb string, service named, now status) (deferred bool, _ error) {
	name := service.Name
	if err := c.unmask(call.Context, service); err != nil {
		return false, err
	}
	if now.own && verb != "start" && verb != "reload" {
		if err := checkOwn(call.Context, verb, name); err != nil {
			return false, err
		}
		deferred = module.AddEpilogue(call.Context, func() { controlOwn(call, verb, name) })
	}
	if deferred {
		return true, nil
	}
	return false, service.manager().control(call.Context, verb, name, !c.NoBlock)
}

// checkOwn finds, while the job can still fail, a unit that systemd would refuse to start.
func checkOwn(ctx context.Context, verb, name string) error {
	if _, isSystemd := managerHere().(systemd); !isSystemd || verb == "stop" {
		return nil
	}
	if err := reloadIfChanged(ctx, name); err != nil {
		return err
	}
	unit, err := properties(ctx, name, "--property=LoadState")
	if err == nil && unit["LoadState"] != "loaded" {
		err = fmt.Errorf("cannot %s %s: its unit is %s%s", verb, name, unit["LoadState"], lastWords(ctx, name))
	}
	return err
}

// controlOwn does not wait, since the service manager waits for the agent to end.
func controlOwn(call *module.Call, verb, name string) {
	report := func(err error) {
		// A command that is killed by a signal has met the stop that it began.
		if exit, exited := errors.AsType[*shell.ExitError](err); err != nil && (!exited || exit.Code > 0) {
			call.ReportLateFailure("service", fmt.Errorf("cannot %s %s: %w", verb, name, err))
		}
	}
	if _, isSystemd := managerHere().(systemd); isSystemd {
		report(systemd{}.control(context.Background(), verb, name, false))
		return
	}
	command := script(name, verb)
	command.Background, command.Ended = true, func(code int) {
		if code > 0 {
			report(fmt.Errorf("its script exited with %d", code))
		}
	}
	_, err := shell.Run(context.Background(), command)
	report(err)
}
