package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// callRetryLimit is how long salt-call waits for files or pillar: enough for a server's restart.
	callRetryLimit = 10 * time.Second
	// sendLimit bounds one try at sending salt-call's event, which is spooled otherwise.
	sendLimit = 15 * time.Second
)

// Connect returns the host for a salt-call, and what to call when that is done. It uses the agent's key, whether or
// not the agent runs. Functions that need no server work while it is away.
func Connect(
	ctx context.Context, cfg *config.Config, functions module.Resolver, log *slog.Logger,
) (*module.Host, func(), error) {
	s, err := readSettings(cfg)
	if err != nil {
		return nil, nil, err
	}
	local, err := host.Local(cfg, functions, log)
	if err != nil || !s.hasServer() || s.localFiles() && !s.MasterAnyway {
		return local, func() {}, err
	}
	client, err := s.client(cfg, local.Grains, callRetryLimit, false, log)
	if err != nil {
		return nil, nil, err
	}
	attach(local, client, s)
	c := &caller{
		host: local, client: client, spool: spoolIn(local.DataDir), limit: s.MaxResultBytes,
		sentGrains: local.Grains.Current(),
	}
	local.Events = secretListingSink{c, local.Secrets}
	if !s.localFiles() {
		c.takeStateSettings(ctx)
	}
	local.Pillar = notifyingPillar{local.Pillar, func(ctx context.Context) error {
		c.tellAgent(ctx, control.RefreshGrains)
		c.tellAgent(ctx, control.RefreshPillar)
		return nil
	}}
	initial := c.sentGrains
	return local, func() {
		defer client.Close()
		if grains := local.Grains.Current(); grains != initial && !value.Equal(grains, initial) {
			c.shareGrains(context.WithoutCancel(ctx))
		}
	}, nil
}

// caller is salt-call's link to the server and to the agent. It implements module.EventSink.
type caller struct {
	host   *module.Host
	client *remote.Client
	spool  spool
	limit  int

	mu         sync.Mutex
	sentGrains *value.Dict
	// away spares later events the wait that the first one had.
	away bool
}

// takeStateSettings must come before the job, which copies the host's opts. If it fails, no state may run.
func (c *caller) takeStateSettings(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	given, err := c.client.StateSettings(ctx, false)
	if err == nil {
		c.host.Opts = withStateSettings(c.host.Opts, given)
		return
	}
	c.host.Log.Warn("going on without the server", "reason", err)
	c.away = true
	c.host.Pillar = host.NewPillar(func(context.Context, wire.PillarRequest) (*value.Dict, error) {
		return nil, fmt.Errorf("cannot get the pillar: %w", err)
	})
}

// errNeverTaken marks an event that no later try would get through.
var errNeverTaken = errors.New("the server refused the event")

func (c *caller) Send(ctx context.Context, event wire.Event) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	event.ID = rand.Text()
	if encoded, err := value.Encode(event.Data.V); err != nil || len(encoded) > c.limit/2 {
		return errors.Join(fmt.Errorf("the event %s is too large: it may have half of max_result_size", event.Tag), err)
	}
	at := time.Now()
	if !c.away {
		err := c.spool.drain(c.host.Log, func(older wire.Event) error { return c.reportOlder(ctx, older) })
		if err == nil {
			err = c.report(ctx, event)
		}
		if err == nil || errors.Is(err, errNeverTaken) {
			return err
		}
		c.away = true
		c.host.Log.Warn("the event waits on disk, for the agent or a later salt-call to send",
			"tag", event.Tag, "reason", err)
	}
	if err := c.spool.add(event, at); err != nil {
		return fmt.Errorf("the server is away, and the event cannot be kept: %w", err)
	}
	c.tellAgent(ctx, control.CollectSpool)
	return nil
}

func (c *caller) reportOlder(ctx context.Context, event wire.Event) error {
	err := c.report(ctx, event)
	if errors.Is(err, errNeverTaken) {
		c.host.Log.Error("dropped a spooled event", "tag", event.Tag, "reason", err)
		return nil
	}
	return err
}

// report sends events, after the grains if those have changed.
func (c *caller) report(ctx context.Context, events ...wire.Event) error {
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	report, grains := wire.Report{Events: events}, c.host.Grains.Current()
	if grains != c.sentGrains {
		report.Grains = grains
	}
	var receipt wire.Receipt
	err := c.client.Enrolled(ctx, func() (err error) {
		receipt, err = c.client.Report(ctx, report)
		return err
	})
	if wire.HasCode(err, wire.CodeInvalid) {
		return fmt.Errorf("%w: %w", errNeverTaken, err)
	}
	if err != nil {
		return err
	}
	c.sentGrains = grains
	for _, reason := range receipt.Refused {
		return fmt.Errorf("%w: %s", errNeverTaken, reason)
	}
	return nil
}

func (c *caller) shareGrains(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tellAgent(ctx, control.RefreshGrains)
	if err := c.report(ctx); err != nil {
		c.host.Log.Warn("the server gets the new grains when the agent next reaches it", "reason", err)
	}
}

func (c *caller) tellAgent(ctx context.Context, op control.Op) {
	if _, err := control.Optional(control.Send(ctx, c.host.DataDir, control.Request{Op: op})); err != nil {
		c.host.Log.Warn("the running agent has not followed this call's change", "change", op, "error", err)
	}
}
