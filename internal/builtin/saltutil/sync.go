package saltutil

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// Salt's kinds of custom code. Those that brine does not load always sync nothing, so that scripts that name them work.
const (
	loadedKinds = "beacons engines grains modules pillar renderers returners runners sdb serializers states tops utils"
	agentKinds  = "clouds beacons modules states sdb grains renderers returners output utils log_handlers executors " +
		"proxymodules engines thorium serializers matchers pillar tops"
	serverKinds = "clouds modules states grains renderers returners output proxymodules runners wheel engines thorium " +
		"queues pillar utils sdb cache fileserver tops tokens serializers executors"
)

type filterArgs struct {
	Only   any `arg:"extmod_whitelist" help:"Sync only these modules: names with commas between, or lists by kind."`
	Except any `arg:"extmod_blacklist" help:"Leave out these modules, given in the same way."`
}

type syncArgs struct {
	Envs    any  `arg:"saltenv" help:"Environments: a list, or names with commas between. The default is those in which the top file matches, or else base."`
	Refresh bool `arg:"refresh" default:"true" help:"Afterwards load the code, the grains and the pillar again, even if no file changed."`
	filterArgs
	_ struct{} `ignored:"clean_pillar_cache"`
}

type serverSyncArgs struct {
	Envs any `arg:"saltenv" default:"base" help:"Environments: a list, or names with commas between."`
	filterArgs
}

func syncFunctions() []*module.Function {
	return declareSyncs(agentKinds, syncAgent)
}

// Runners returns the saltutil runners, which sync the server's own custom code.
func Runners() []*module.Function {
	return declareSyncs(serverKinds, func(call *module.Call, kinds []string, args serverSyncArgs) (*value.Dict, error) {
		synced, err := syncKinds(call, kinds, splitNames(args.Envs), args.filterArgs)
		if err == nil && slices.Contains(synced.Touched, "grains") {
			err = call.Host.Grains.Refresh(call.Context)
		}
		return reportOf(kinds, synced), err
	})
}

func declareSyncs[A any](
	allKinds string, sync func(*module.Call, []string, A) (*value.Dict, error),
) []*module.Function {
	kinds := strings.Fields(allKinds)
	functions := []*module.Function{module.Declare(
		decl.Doc{
			Name:    "saltutil.sync_all",
			Summary: "Copy all custom code from the tree, and list the files that changed, by kind.",
			Example: "{saltenv: base}",
		},
		func(call *module.Call, args A) (any, error) { return sync(call, kinds, args) })}
	for _, kind := range kinds {
		summary := "Return an empty list: brine does not load _" + kind + "."
		if slices.Contains(strings.Fields(loadedKinds), kind) {
			summary = "Copy the files in _" + kind + " from the tree, and list those that changed."
		}
		function := module.Declare(decl.Doc{Name: "saltutil.sync_" + kind, Summary: summary},
			func(call *module.Call, args A) (any, error) {
				report, err := sync(call, []string{kind}, args)
				return report.Get(kind), err
			})
		switch kind {
		case "output":
			function.Alias("saltutil.sync_outputters")
		case "sdb":
			function.Order("saltenv,extmod_whitelist,extmod_blacklist")
		}
		functions = append(functions, function)
	}
	return functions
}

func syncAgent(call *module.Call, kinds []string, args syncArgs) (*value.Dict, error) {
	if call.Host.Server != nil && call.Opts().GetString("file_client") != "local" {
		if kinds = slices.DeleteFunc(slices.Clone(kinds),
			func(kind string) bool { return kind == "pillar" || kind == "tops" }); len(kinds) == 0 {
			return nil, errors.New("only a masterless agent syncs _pillar and _tops; on the server, use the runners")
		}
	}
	envs, err := envsToSync(call, args.Envs)
	if err != nil {
		return nil, err
	}
	synced, err := syncKinds(call, kinds, envs, args.filterArgs)
	if err != nil {
		return nil, err
	}
	return reportOf(kinds, synced), takeUp(call, kinds, synced, args.Refresh)
}

func envsToSync(call *module.Call, given any) ([]string, error) {
	if envs := splitNames(given); len(envs) > 0 {
		return envs, nil
	}
	matches, err := sls.Top(call, sls.TopOptions{})
	if err != nil {
		// Not wrapped: inside a state function it would be taken for a fault in that function's own files.
		return nil, fmt.Errorf("the top file, which says which environments to sync, cannot be rendered: %s", err.Error())
	}
	if len(matches) == 0 {
		return []string{"base"}, nil
	}
	return matches.Envs(), nil
}

// takeUp puts what was synced to work. The sync stands even if the pillar or a beacon is broken, so those are logged.
func takeUp(call *module.Call, kinds []string, synced module.Synced, refresh bool) error {
	if refresh && call.Host.Custom != nil {
		call.Host.Custom.Reload()
	}
	everything := refresh &&
		slices.ContainsFunc(kinds, func(kind string) bool { return kind == "grains" || kind == "pillar" })
	if everything || slices.Contains(synced.Touched, "grains") {
		if _, err := refreshGrains(call, grainsArgs{}); err != nil {
			return err
		}
	}
	if everything {
		if err := call.Host.Pillar.Refresh(call.Context); err != nil {
			call.Host.Log.Error("the pillar cannot be refreshed after a sync", "error", err)
		}
	}
	if slices.Contains(synced.Touched, "beacons") {
		if _, err := refreshBeacons(call, module.NoArgs{}); err != nil {
			call.Host.Log.Error("the beacons cannot be loaded after a sync", "error", err)
		}
	}
	return nil
}

func syncKinds(call *module.Call, kinds, envs []string, filter filterArgs) (module.Synced, error) {
	if call.Host.Custom == nil {
		return module.Synced{}, errors.New("this host runs no custom code")
	}
	return call.Host.Custom.Sync(call, module.SyncRequest{Kinds: kinds, Envs: envs, Wants: func(kind, name string) bool {
		only, limited := listFor(kind, filter.Only, call.Opts().Get("extmod_whitelist"))
		except, _ := listFor(kind, filter.Except, call.Opts().Get("extmod_blacklist"))
		return (!limited || slices.Contains(only, name)) && !slices.Contains(except, name)
	}})
}

// listFor reads an argument, or else the setting of its name.
func listFor(kind string, given, setting any) (names []string, listed bool) {
	if given == nil {
		given = setting
	}
	if byKind, ok := given.(*value.Dict); ok {
		return splitNames(byKind.Get(kind)), byKind.Has(kind)
	}
	return splitNames(given), value.Truth(given)
}

func splitNames(given any) []string {
	return strings.FieldsFunc(strings.Join(value.Strings(given), ","), func(r rune) bool { return r == ',' })
}

func reportOf(kinds []string, synced module.Synced) *value.Dict {
	report := value.NewDict()
	for _, kind := range kinds {
		report.Set(kind, value.From(append([]string{}, synced.Changed[kind]...)))
	}
	return report
}
