package remote

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/agent/worker"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/wire"
)

// Linux cannot give one process a wall clock of its own, so this shifts the one time that an agent sends: its token's.
func TestARealServerServesAnAgentWhoseClockIsAnHourOff(t *testing.T) {
	fleet := harness.Start(t, harness.Spec{Server: harness.Map{"auto_accept": true}})
	log := slog.New(slog.DiscardHandler)
	for id, offset := range map[string]time.Duration{"fast": time.Hour, "slow": -time.Hour} {
		dir := t.TempDir()
		client, err := New(Options{
			ID: id, Addresses: []string{fmt.Sprint("127.0.0.1:", fleet.AgentPort)}, Identity: identity.In(dir), Log: log,
		})
		require.NoError(t, err)
		client.signer.skew = offset
		agent, err := worker.New(worker.Options{Server: client, Dir: dir + "/jobs", Log: log,
			Execute: func(context.Context, wire.Task) wire.Result {
				return wire.Result{Return: value.Box{V: true}, Success: true}
			}})
		require.NoError(t, err)
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- agent.Run(ctx) }()
		fleet.AwaitKey(id, "minions")
		assert.Equal(t, harness.Map{id: true}, fleet.Local(id, "test.ping"))
		stop()
		require.NoError(t, <-ended)
	}
}
