package beacon

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/panics"
	"github.com/brine-sh/brine/internal/wire"
)

// collectEvery is how finely a file beacon with a long interval tells a state run's changes from others.
const collectEvery = time.Second

// Activity tells beacons what their agent has been doing.
type Activity interface {
	// Cause returns the job that may have changed files since a time, or "".
	Cause(since time.Time) string
	// AppliedStates tells whether a state run has been under way at any point since a time.
	AppliedStates(since time.Time) bool
}

// Manager runs an agent's beacons, each on its own so that a slow one delays no other.
type Manager struct {
	ctx      context.Context
	host     *module.Host
	activity Activity

	mu      sync.Mutex
	running map[string]instance
}

type instance struct {
	written any
	stop    context.CancelFunc
}

// NewManager returns a manager whose beacons send to the host's Events, and stop with ctx.
func NewManager(ctx context.Context, host *module.Host, activity Activity) *Manager {
	return &Manager{ctx: ctx, host: host, activity: activity, running: map[string]instance{}}
}

// Update makes the running beacons those of a table. One that has not changed carries on. A bad one is logged, and
// holds back no other. File beacons are watching by the time that it returns.
func (m *Manager) Update(table *value.Dict) {
	if table.Has("enabled") && !value.Truth(table.Get("enabled")) {
		table = nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, old := range m.running {
		if written, ok := table.Lookup(name); !ok || !value.Equal(written, old.written) {
			old.stop()
			delete(m.running, name)
		}
	}
	for key, written := range table.All() {
		name := value.Str(key)
		if _, unchanged := m.running[name]; unchanged || name == "enabled" {
			continue
		}
		if err := m.start(name, written); err != nil {
			m.host.Log.Error("a beacon cannot start", "beacon", name, "error", err)
		}
	}
}

func (m *Manager) start(name string, written any) error {
	beacon, err := configure(m.call(m.ctx), name, written)
	if err != nil || !beacon.Enabled {
		return err
	}
	ctx, stop := context.WithCancel(m.ctx)
	m.running[name] = instance{written: written, stop: stop}
	r := &runner{Manager: m, beacon: beacon, looked: time.Now()}
	r.files, _ = beacon.Beacon.(collector)
	if r.files != nil {
		r.complain(r.files.collect(true))
	}
	go r.run(ctx)
	return nil
}

func (m *Manager) call(ctx context.Context) *module.Call {
	return module.NewCall(ctx, m.host, module.Job{Function: "beacon"})
}

// runner is the loop of one beacon.
type runner struct {
	*Manager
	beacon    *configured
	files     collector
	looked    time.Time
	complaint string
}

func (r *runner) run(ctx context.Context) {
	if closer, ok := r.beacon.Beacon.(io.Closer); ok {
		defer func() { _ = closer.Close() }()
	}
	checks := time.NewTicker(r.beacon.interval)
	defer checks.Stop()
	var collections <-chan time.Time
	if r.files != nil && r.beacon.interval > collectEvery {
		collections = time.Tick(collectEvery)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-collections:
			r.complain(r.files.collect(!r.paused(r.looked)))
		case <-checks.C:
			if r.check(ctx) && r.beacon.RunOnce {
				return
			}
		}
	}
}

func (r *runner) paused(since time.Time) bool {
	r.looked = time.Now()
	return r.beacon.PauseInState && r.activity.AppliedStates(since)
}

// check returns whether the beacon ran without fault.
func (r *runner) check(ctx context.Context) bool {
	var cause string
	var collectErr error
	if r.files != nil {
		collectErr = r.files.collect(!r.paused(r.looked))
		cause = r.activity.Cause(time.Now().Add(-2 * r.beacon.interval))
	} else if r.paused(time.Now()) {
		return false
	}
	readings, err := r.read(ctx)
	for _, reading := range readings {
		event := wire.Event{
			Kind: wire.EventPeriodic, Tag: "salt/beacon/" + r.host.ID + "/" + r.beacon.name + "/" + reading.Tag,
			Data: value.Box{V: reading.Data}, CauseJID: cause,
		}
		if reading.Change {
			event.Kind = wire.EventBeacon
		}
		if sendErr := r.host.Events.Send(ctx, event); sendErr != nil {
			err = sendErr
		}
	}
	if err == nil {
		err = collectErr
	}
	if ctx.Err() == nil {
		r.complain(err)
	}
	return err == nil
}

func (r *runner) read(ctx context.Context) (readings []Reading, err error) {
	defer panics.Recover(r.host.Log, r.beacon.name, func(fault error) { err = fault })
	return r.beacon.Check(r.call(ctx))
}

// complain logs a fault once, and not every second.
func (r *runner) complain(err error) {
	switch {
	case err == nil:
		r.complaint = ""
	case err.Error() != r.complaint:
		r.complaint = err.Error()
		r.host.Log.Error("a beacon failed", "beacon", r.beacon.name, "error", err)
	}
}
