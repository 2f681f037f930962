package saltutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/lang/module"
)

func refreshFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "saltutil.refresh_pillar",
			Summary: "Compile the pillar again, and take up its beacons and schedule. Returns when that is done. It " +
				"fails if the pillar does not compile.",
		}, refreshPillar).Alias("saltutil.pillar_refresh"),
		module.Declare(decl.Doc{
			Name: "saltutil.refresh_grains", Summary: "Gather the grains again, and then the pillar.",
			Example: "{refresh_pillar: false}",
		}, refreshGrains),
		module.Declare(decl.Doc{
			Name:    "saltutil.refresh_modules",
			Summary: "Load custom code and gather the grains again.",
		}, refreshModules),
		module.Declare(decl.Doc{Name: "saltutil.refresh_beacons", Summary: "Read the beacons and the schedule again."},
			refreshBeacons),
		module.Declare(decl.Doc{
			Name: "saltutil.clear_cache", Summary: "Remove every file that the agent has cached, but for backups.",
		}, clearCache),
	}
}

type pillarArgs struct {
	Wait       bool    `arg:"wait" help:"Has no effect: the call always waits."`
	Timeout    float64 `arg:"timeout" help:"Has no effect."`
	CleanCache bool    `arg:"clean_cache" help:"Has no effect: the pillar is always compiled afresh."`
}

func refreshPillar(call *module.Call, _ pillarArgs) (any, error) {
	return true, call.Host.Pillar.Refresh(call.Context)
}

type grainsArgs struct {
	Pillar bool     `arg:"refresh_pillar,keyword" default:"true" help:"Also compile the pillar again."`
	_      struct{} `ignored:"clean_pillar_cache"`
}

func refreshGrains(call *module.Call, args grainsArgs) (any, error) {
	if err := call.Host.Grains.Refresh(call.Context); err != nil {
		return nil, err
	}
	call.Grains().Clear()
	call.Grains().Update(call.Host.Grains.Current().DeepCopy())
	if args.Pillar {
		return refreshPillar(call, pillarArgs{})
	}
	return true, nil
}

type modulesArgs struct {
	_ struct{} `ignored:"async"`
}

func refreshModules(call *module.Call, _ modulesArgs) (any, error) {
	if call.Host.Custom != nil {
		call.Host.Custom.Reload()
	}
	return refreshGrains(call, grainsArgs{})
}

func refreshBeacons(call *module.Call, _ module.NoArgs) (any, error) {
	_, err := control.Optional(control.Ask(call, control.Request{Op: control.Reload}))
	return true, err
}

func clearCache(call *module.Call, _ module.NoArgs) (any, error) {
	entries, err := os.ReadDir(call.Host.CacheDir)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	for _, entry := range entries {
		if entry.Name() != "file_backup" { // Backups cannot be fetched again.
			err = errors.Join(err, os.RemoveAll(filepath.Join(call.Host.CacheDir, entry.Name())))
		}
	}
	return true, err
}
