// Package autoscale enrols, configures and retires the instances of EC2 Auto Scaling groups.
//
// A message is only a hint to look at an instance: every fact comes from AWS's API. What has been done is in the
// instance's row, and each River job works out what is left from that, so any of them may be repeated.
package autoscale

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/time/rate"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// AWS and new instances can be slow to answer. On queues of their own they hold up no reactor, nor each other.
const (
	Queue      = "autoscale"
	SSHQueue   = "autoscale_ssh"
	RoundQueue = "autoscale_rounds"
)

// user is the name under which the history shows the jobs that this package starts.
const user = dispatch.Trusted("autoscale")

// Service looks after the groups that the settings list.
type Service struct {
	*Settings
	dispatcher *dispatch.Dispatcher
	store      *store.Store
	roster     *roster.Roster
	fleet      *fleet.Fleet
	serverKey  func() string
	log        *slog.Logger
	startedAt  time.Time
	// refusalLog bounds what strangers can write to the log.
	refusalLog *rate.Limiter
}

// Parts are what a service is built on.
type Parts struct {
	Settings   *Settings
	Store      *store.Store
	Roster     *roster.Roster
	Dispatcher *dispatch.Dispatcher
	Fleet      *fleet.Fleet
	// ServerKey gives the public key that agents pin, as a PEM block.
	ServerKey func() string
	Log       *slog.Logger
}

// New returns a service. With no groups in its settings, it does nothing.
func New(p Parts) *Service {
	return &Service{
		Settings: p.Settings, dispatcher: p.Dispatcher, store: p.Store, roster: p.Roster, fleet: p.Fleet,
		serverKey: p.ServerKey, log: p.Log, startedAt: time.Now(), refusalLog: rate.NewLimiter(5, 100),
	}
}

// change is one instance, locked in a transaction. Its Phase is "" if it is not stored yet. Nothing in a change may
// use the pool, all of which can be waiting for the lock that it holds.
type change struct {
	store.Instance
	service *Service
	ctx     context.Context
	tx      *store.Tx
	woken   bool
}

// update applies a change in a transaction of its own, and returns the instance as it then is.
func (s *Service) update(ctx context.Context, id string, apply func(*change) error) (after store.Instance, err error) {
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		after, err = s.updateIn(ctx, tx, id, apply)
		return err
	})
	return after, err
}

func (s *Service) updateIn(
	ctx context.Context, tx *store.Tx, id string, apply func(*change) error,
) (store.Instance, error) {
	instance, err := tx.LockInstance(ctx, id)
	if err != nil || instance.Phase == store.InstanceTerminated {
		return instance, err
	}
	c := &change{Instance: instance, service: s, ctx: ctx, tx: tx}
	if err := apply(c); err != nil || c.Phase == "" {
		return c.Instance, err
	}
	return c.Instance, tx.SaveInstance(c.Instance)
}

// aside does work that may end jobs, whose ends may be changes to this very instance.
func (c *change) aside(work func() error) (err error) {
	if err := c.tx.SaveInstance(c.Instance); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	c.Instance, err = c.tx.LockInstance(c.ctx, c.ID)
	return err
}

func (c *change) enter(phase, problem string) {
	c.Phase, c.PhaseSince, c.Problem = phase, time.Now(), problem
}

// wake has the instance tended after the commit. The job that tended it until now ends when it next looks.
func (c *change) wake() {
	if !c.woken {
		c.woken = true
		c.Turn++
		c.tx.Enqueue(TendArgs{Instance: c.ID, Turn: c.Turn}, &river.InsertOpts{Queue: Queue})
	}
}

// announce fires a step's event. details are names and values in turn; a jid among them is the event's cause.
func (c *change) announce(step string, details ...any) {
	data := describe(c.Instance)
	data.Update(value.DictOf(details...))
	c.tx.Emit(store.NewEvent{
		Tag: "brine/autoscale/" + c.ID + "/" + step, Origin: store.OriginSystem, Agent: c.Agent,
		CauseJID: data.GetString("jid"), Data: data,
	})
}

func (c *change) fail(problem string, details ...any) {
	c.enter(store.InstanceFailed, problem)
	c.announceFailure(problem, details...)
}

func (c *change) announceFailure(problem string, details ...any) {
	c.service.log.Error("an instance has failed", "instance", c.ID, "agent", c.Agent, "cause", problem)
	c.announce("failed", append(details, "reason", problem)...)
}

// describe is what events and orchestrations are told of an instance.
func describe(instance store.Instance) *value.Dict {
	return value.DictOf("id", instance.Agent, "instance", instance.ID, "group", instance.Group, "aws", instance.Grain)
}

func timeText(moment time.Time) string { return moment.UTC().Format(time.RFC3339) }

// deadline is when a wait that began at some moment is over. It starts again with the server, whose own outage is no
// fault of an instance's.
func (s *Service) deadline(r *rule, began time.Time) time.Time {
	if began.Before(s.startedAt) {
		began = s.startedAt
	}
	return began.Add(r.Timeout)
}
