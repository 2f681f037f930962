// Package python runs users' own Python: modules, states, runners, grains, beacons, external pillars and py
// templates. The code runs in worker processes, one call at a time in each, against the small salt package under
// lib/, whose __salt__ calls back into this package.
package python

import (
	"errors"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// The kinds of custom code that are loaded, by the names of their folders.
const (
	kindModules = "modules"
	kindStates  = "states"
	kindRunners = "runners"
	kindGrains  = "grains"
	kindBeacons = "beacons"
	kindPillar  = "pillar"
	kindUtils   = "utils"
)

type settings struct {
	Python      string        `arg:"python" default:"python3" help:"The interpreter for users' own code."`
	Timeout     time.Duration `arg:"python_timeout" default:"3600" help:"Seconds that one call of a custom function or state may take; 0 for no limit."`
	LoadTimeout time.Duration `arg:"python_load_timeout" default:"60" help:"The same for importing a file, and for grains, beacons and external pillars."`
	IdleTimeout time.Duration `arg:"python_idle_timeout" default:"60" help:"Seconds after which an unused Python process ends."`
	MaxCalls    int           `arg:"python_max_calls" default:"32" help:"How many calls run at once, each in a process."`
}

// Bridge is one host's custom code, and its module.CustomCode. It starts no process until a file is needed.
type Bridge struct {
	server   Server
	settings settings
	places   places
	pool     *pool
	log      *slog.Logger
	// epoch counts reloads.
	epoch  atomic.Int64
	latest atomic.Pointer[library]
	jobs   atomic.Int64
}

// Server is what custom code can reach only on a server.
type Server interface {
	module.Resolvers
	// Publish starts a job on agents, for salt.client.LocalClient, and returns its jid and minions.
	Publish(call *module.Call, request *value.Dict) (any, error)
	// Collect waits for that job, and returns each agent's ret, retcode and success.
	Collect(call *module.Call, jid string) (any, error)
}

// New returns the bridge of the host that cfg describes. server is nil on an agent. It reads no file.
func New(cfg *config.Config, server Server, log *slog.Logger) (*Bridge, error) {
	read, err := config.Read[settings](cfg)
	if err != nil {
		return nil, err
	}
	if read.MaxCalls < 1 {
		return nil, errors.New("python_max_calls must be at least 1")
	}
	return &Bridge{server: server, settings: read, places: placesOf(cfg), pool: newPool(read, log), log: log}, nil
}

// Reload implements module.CustomCode. Calls under way finish with the code that they began with.
func (b *Bridge) Reload() {
	b.epoch.Add(1)
}

// Close ends the idle processes. The others end with their calls, or with this process.
func (b *Bridge) Close() {
	b.pool.retireAll()
}

// job is what the bridge remembers of one job.
type job struct {
	id      int
	ended   func() bool
	library atomic.Pointer[library]
}

type jobKey struct{ bridge *Bridge }

func (b *Bridge) jobOf(call *module.Call) *job {
	return module.Memo(call, jobKey{b}, func() *job { return &job{id: int(b.jobs.Add(1)), ended: call.Ended} })
}

// libraryOf returns the files as the job first saw them, or as they are after a reload since.
func (b *Bridge) libraryOf(call *module.Call) *library {
	job := b.jobOf(call)
	known := job.library.Load()
	if known == nil || known.epoch != b.epoch.Load() {
		known = b.currentLibrary()
		job.library.Store(known)
	}
	return known
}

// currentLibrary looks at the disk, since salt-call may have synced, and runner_dirs need no sync.
func (b *Bridge) currentLibrary() *library {
	scanned := scan(b.places, b.epoch.Load())
	for {
		latest := b.latest.Load()
		if latest != nil && latest.stamp == scanned.stamp {
			return latest
		}
		if b.latest.CompareAndSwap(latest, scanned) {
			return scanned
		}
	}
}

// places says where a host's custom code lies.
type places struct {
	// synced is the only folder that a sync writes. extension_modules may hold users' only copy, or Salt's cache.
	synced string
	// folders lists each kind's, the strongest first.
	folders map[string][]string
	// disabled lists each kind's files that are never loaded, without .py.
	disabled map[string][]string
}

func placesOf(cfg *config.Config) places {
	found := places{synced: filepath.Join(cfg.DataDir(), "extmods"), folders: map[string][]string{}}
	found.disabled = map[string][]string{
		kindModules: value.Strings(cfg.Opts.Get("disable_modules")),
		kindStates:  value.Strings(cfg.Opts.Get("disable_states")),
		kindGrains:  value.Strings(cfg.Opts.Get("disable_grains")),
	}
	for kind, setting := range map[string]string{
		kindModules: "module_dirs", kindStates: "states_dirs", kindRunners: "runner_dirs", kindGrains: "grains_dirs",
		kindBeacons: "beacons_dirs", kindPillar: "pillar_dirs", kindUtils: "utils_dirs",
	} {
		var folders []string
		for _, parent := range value.Strings(cfg.Opts.Get("module_dirs")) {
			folders = append(folders, filepath.Join(parent, kind), filepath.Join(parent, "_"+kind))
		}
		folders = append(folders, value.Strings(cfg.Opts.Get(setting))...)
		folders = append(folders, filepath.Join(found.synced, kind))
		if extensions := cfg.Opts.GetString("extension_modules"); extensions != "" {
			folders = append(folders, filepath.Join(extensions, kind))
		}
		for _, folder := range folders {
			// A module may change its working directory.
			if absolute, err := filepath.Abs(folder); err == nil {
				found.folders[kind] = append(found.folders[kind], absolute)
			}
		}
	}
	return found
}
