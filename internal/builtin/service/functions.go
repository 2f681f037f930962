package service

import (
	"cmp"
	"slices"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

func doc(name, summary string) decl.Doc {
	return decl.Doc{Name: "service." + name, Summary: summary, Example: "{name: nginx}"}
}

// Functions returns the service functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(doc("start", "Start a service."), controlling("start")).
			Order("name,no_block,unmask,unmask_runtime"),
		module.Declare(doc("stop", "Stop a service."), controlling("stop")).Order("name,no_block"),
		module.Declare(doc("restart", "Restart a service."), controlling("restart")).
			Order("name,no_block,unmask,unmask_runtime"),
		module.Declare(doc("reload", "Have a service read its configuration again."), controlling("reload")).
			Order("name,no_block,unmask,unmask_runtime"),
		module.Declare(doc("force_reload", "Reload a service, or restart one that cannot reload."),
			controlling("force-reload")).
			Order("name,no_block,unmask,unmask_runtime"),
		module.Declare(doc("enable", "Have a service start at boot."), enabling(true)).
			Order("name,no_block,unmask,unmask_runtime,root"),
		module.Declare(doc("disable", "Keep a service from starting at boot."), enabling(false)).
			Order("name,no_block,root"),
		module.Declare(doc("status", "Tell whether a service is running. For a glob, return a mapping."), runningNow),
		module.Declare(doc("available", "Tell whether a service exists."),
			asking(func(s status) bool { return s.available })),
		module.Declare(doc("missing", "Tell whether a service does not exist."),
			asking(func(s status) bool { return !s.available })),
		module.Declare(doc("enabled", "Tell whether a service starts at boot."),
			asking(func(s status) bool { return s.enabled })).
			Order("name,root"),
		module.Declare(doc("disabled", "Tell whether a service does not start at boot."),
			asking(func(s status) bool { return !s.enabled })).
			Order("name,root"),
		module.Declare(doc("mask", "Keep systemd from starting a service at all."), settingMask(true)).
			Order("name,runtime,root"),
		module.Declare(doc("unmask", "Lift a service's mask."), settingMask(false)).Order("name,runtime,root"),
		module.Declare(doc("masked", "Tell whether a service is masked."),
			func(_ *module.Call, args maskArgs) (any, error) {
				return args.placed().isMasked(args.Runtime), args.check()
			}).Order("name,runtime,root"),
		module.Declare(doc("show", "Return systemd's properties of a unit."), show).Order("name,root"),
		module.Declare(decl.Doc{
			Name: "service.execs", Summary: "Return the program that systemd starts for each service.",
		}, programs).
			Order("root"),
		module.Declare(decl.Doc{Name: "service.get_all", Summary: "List the services."}, listing(nil)),
		module.Declare(decl.Doc{Name: "service.get_running", Summary: "List the services that are running."},
			listing(func(s status) bool { return s.running })),
		module.Declare(decl.Doc{
			Name: "service.get_enabled", Summary: "List the services that are set to start at boot.",
		}, listing(func(s status) bool { return s.enabled && !s.fixed })),
		module.Declare(decl.Doc{Name: "service.get_disabled", Summary: "List the services that are not."},
			listing(func(s status) bool { return !s.enabled })),
		module.Declare(decl.Doc{Name: "service.get_static", Summary: "List the units that have no setting for boot."},
			listing(func(s status) bool { return s.static })),
		module.Declare(decl.Doc{
			Name: "service.offline", Summary: "Tell whether systemd is installed but not running.",
		}, func(*module.Call, module.NoArgs) (any, error) {
			_, scripted := managerHere().(initScripts)
			return scripted && shell.Which("systemctl") != "", nil
		}),
		module.Declare(decl.Doc{Name: "service.systemctl_reload", Summary: "Have systemd read its unit files again."},
			func(call *module.Call, _ module.NoArgs) (any, error) {
				_, err := systemctl(call.Context, "daemon-reload")
				return true, err
			}),
	}
}

func (a bootArgs) existing(call *module.Call) (status, error) {
	now, err := a.placed().inspect(call.Context)
	if !now.available {
		err = cmp.Or(err, a.unavailable())
	}
	return now, err
}

func controlling(verb string) func(*module.Call, bootArgs) (any, error) {
	return func(call *module.Call, args bootArgs) (any, error) {
		now, err := args.existing(call)
		if err == nil {
			_, err = args.control(call, verb, args.placed(), now)
		}
		return true, err
	}
}

func enabling(enabled bool) func(*module.Call, bootArgs) (any, error) {
	return func(call *module.Call, args bootArgs) (any, error) {
		if _, err := args.existing(call); err != nil {
			return nil, err
		}
		return true, args.setEnabled(call.Context, args.placed(), enabled)
	}
}

func settingMask(masked bool) func(*module.Call, maskArgs) (any, error) {
	return func(call *module.Call, args maskArgs) (any, error) {
		if err := args.check(); err != nil {
			return nil, err
		}
		return true, args.placed().setMasked(call.Context, args.Runtime, masked)
	}
}

func asking(question func(status) bool) func(*module.Call, rooted) (any, error) {
	return func(call *module.Call, args rooted) (any, error) {
		now, err := args.placed().inspect(call.Context)
		return question(now), err
	}
}

func statuses(call *module.Call, m manager, pattern string) (map[string]status, error) {
	names, err := m.list(call.Context)
	found := map[string]status{}
	for i := 0; i < len(names) && err == nil; i++ {
		if glob.Match(pattern, names[i]) {
			found[names[i]], err = m.inspect(call.Context, names[i])
		}
	}
	return found, err
}

type listArgs struct {
	Root string `arg:"root" help:"The directory of another system, such as an image, whose systemd units are meant."`
}

func listing(wanted func(status) bool) func(*module.Call, listArgs) (any, error) {
	return func(call *module.Call, args listArgs) (any, error) {
		m := managerHere()
		if args.Root != "" {
			m = unitFiles{args.Root}
		}
		if wanted == nil {
			return m.list(call.Context)
		}
		found, err := statuses(call, m, "*")
		var names []string
		for name, now := range found {
			if wanted(now) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return names, err
	}
}

func runningNow(call *module.Call, args identified) (any, error) {
	if !glob.IsPattern(args.Name) {
		now, err := args.inspect(call.Context)
		return now.running, err
	}
	found, err := statuses(call, managerHere(), args.Name)
	running := map[string]bool{}
	for name, now := range found {
		running[name] = now.running
	}
	return running, err
}

func show(call *module.Call, args struct {
	named
	_ struct{} `unsupported:"root"`
}) (any, error) {
	unit, err := properties(call.Context, args.Name)
	return described(unit), err
}

func programs(call *module.Call, _ struct {
	_ struct{} `unsupported:"root"`
}) (any, error) {
	names, err := systemd{}.list(call.Context)
	paths := map[string]string{}
	for i := 0; i < len(names) && err == nil; i++ {
		var unit map[string]string
		unit, err = properties(call.Context, names[i], "--property=ExecStart")
		if command, starts := described(unit)["ExecStart"].(map[string]string); starts {
			paths[names[i]] = command["path"]
		}
	}
	return paths, err
}
