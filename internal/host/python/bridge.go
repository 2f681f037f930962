// Package python runs users' own Python, and Salt's long tail: installed extensions and Salt's own modules. The code
// runs in worker processes, one call at a time in each, whose __salt__ calls back into this package. It imports Salt's
// package if the interpreter has that, and otherwise the small one under lib/.
package python

import (
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type settings struct {
	_ struct{} `topic:"python" by:"both"`

	Python      string        `arg:"python" default:"python3" help:"The interpreter (3.8 or later) for your own code, extensions and Salt's own modules. pip states with no bin_env install into it."`
	Timeout     time.Duration `arg:"python_timeout" default:"3600" help:"Seconds that one call of a function, a state or a py file may take, or 0 for no limit."`
	LoadTimeout time.Duration `arg:"python_load_timeout" default:"60" help:"The same for an import, a grain function, a beacon's check, a returner, sdb, and a pillar or top source."`
	IdleTimeout time.Duration `arg:"python_idle_timeout" default:"60" help:"Seconds after which an unused Python process ends."`
	MaxCalls    int           `arg:"python_max_calls" default:"32" help:"How many calls run at once. Each has a process of about 10 MiB, or 30 with Salt's package."`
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
	// survey is the latest, and surveying has room for the one call that takes another.
	survey    atomic.Pointer[survey]
	surveying chan struct{}
}

// Server is what custom code can reach only on a server.
type Server interface {
	module.Resolvers
	Bus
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
	return &Bridge{
		server: server, settings: read, places: placesOf(cfg), pool: newPool(read, log), log: log,
		surveying: make(chan struct{}, 1),
	}, nil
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
