package module

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/panics"
)

// Job says on whose behalf functions run.
type Job struct {
	JID        string
	Function   string
	Args       []any
	Kwargs     *value.Dict
	User       string
	Target     any
	TargetType string
	// RunJID is the orchestration of which the job is a step, if any.
	RunJID string
}

// Call is what a function runs in: one job on one host. Templates change grains, pillar and opts in place, so each
// job gets copies of its own, made when it first asks.
type Call struct {
	Context context.Context
	Host    *Host
	Job     Job

	opts, grains func() *value.Dict
	pillar       func() (*value.Dict, error)
	files        func() tree.Source
	retcode      *atomic.Int64
	memo         *sync.Map
	ended        <-chan struct{}
}

// NewCall starts a job on a host.
func NewCall(ctx context.Context, host *Host, job Job) *Call {
	ctx = tree.WithReader(ctx, job.JID)
	return &Call{
		Context: ctx,
		Host:    host,
		Job:     job,
		opts:    sync.OnceValue(host.Opts.DeepCopy),
		grains:  sync.OnceValue(func() *value.Dict { return host.Grains.Current().DeepCopy() }),
		pillar: sync.OnceValues(func() (*value.Dict, error) {
			pillar, err := host.Pillar.Current(ctx)
			return pillar.DeepCopy(), err
		}),
		files:   sync.OnceValue(func() tree.Source { return host.Files() }),
		retcode: new(atomic.Int64),
		memo:    new(sync.Map),
		ended:   ctx.Done(),
	}
}

// Opts is Salt's __opts__. In a state run it also has that run's test, saltenv and pillarenv.
func (c *Call) Opts() *value.Dict { return c.opts() }

// Grains is Salt's __grains__. A function that changes the host's grains changes these too.
func (c *Call) Grains() *value.Dict { return c.grains() }

// Pillar is Salt's __pillar__. In a state run it is that run's pillar.
func (c *Call) Pillar() (*value.Dict, error) { return c.pillar() }

// Files is the state tree.
func (c *Call) Files() tree.Source { return c.files() }

// WithContext returns the same job under another context.
func (c *Call) WithContext(ctx context.Context) *Call {
	derived := *c
	derived.Context = ctx
	return &derived
}

// Ended tells whether the context that the job began with is over.
func (c *Call) Ended() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// WithHost returns the same job, with the same opts, grains, pillar and files, on a variant of its host.
func (c *Call) WithHost(host *Host) *Call {
	derived := *c
	derived.Host = host
	return &derived
}

// WithOpts returns the same job with other opts.
func (c *Call) WithOpts(opts *value.Dict) *Call {
	derived := *c
	derived.opts = func() *value.Dict { return opts }
	return &derived
}

// WithGrains returns the same job with other grains.
func (c *Call) WithGrains(grains *value.Dict) *Call {
	derived := *c
	derived.grains = func() *value.Dict { return grains }
	return &derived
}

// WithPillar returns the same job with another pillar.
func (c *Call) WithPillar(pillar *value.Dict) *Call {
	derived := *c
	derived.pillar = func() (*value.Dict, error) { return pillar, nil }
	return &derived
}

// WithFiles returns the same job with another tree.
func (c *Call) WithFiles(files tree.Source) *Call {
	derived := *c
	derived.files = func() tree.Source { return files }
	return &derived
}

// WithOwnRetcode returns the same job with a retcode that starts at zero and does not reach this call's.
func (c *Call) WithOwnRetcode() *Call {
	derived := *c
	derived.retcode = new(atomic.Int64)
	return &derived
}

// SetRetcode is Salt's __context__["retcode"]: a function that returns a value can still fail its job.
func (c *Call) SetRetcode(code int) { c.retcode.Store(int64(code)) }

// Retcode returns what SetRetcode last set.
func (c *Call) Retcode() int { return int(c.retcode.Load()) }

// Invoke calls a function by a name that a user gave. Brine's own code calls Go functions directly.
func (c *Call) Invoke(name string, args []any, kwargs *value.Dict) (any, error) {
	function, err := c.Host.Functions.Resolve(c, name)
	if err != nil {
		return nil, err
	}
	return c.Run(function, args, kwargs)
}

// Run calls a function. A panic in it fails this call alone.
func (c *Call) Run(function *Function, args []any, kwargs *value.Dict) (result any, err error) {
	defer panics.Recover(c.Host.Log, function.Name, func(fault error) { err = fault })
	return function.Run(c, args, kwargs)
}

// Memo returns the job's value under key, which create makes on first use. Keys are of unexported types, as a
// context's are. It serves for what is costly to learn twice in one run, such as the installed packages.
func Memo[T any](call *Call, key any, create func() T) T {
	once, _ := call.memo.LoadOrStore(key, sync.OnceValue(create))
	return once.(func() T)()
}
