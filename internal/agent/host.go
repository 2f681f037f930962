package agent

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// attach gives a local host its server, from which its files and pillar come unless file_client is local.
func attach(local *module.Host, client *remote.Client, s settings) {
	local.Server = client
	if s.localFiles() {
		return
	}
	local.Files = client.Files
	local.Tops = func(call *module.Call) (*value.Dict, error) { return client.Tops(call.Context) }
	local.Pillar = host.NewPillar(func(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
		request.SaltEnv, request.PillarEnv = cmp.Or(request.SaltEnv, s.SaltEnv), cmp.Or(request.PillarEnv, s.PillarEnv)
		request.ListSecrets = true
		pillar, err := client.Pillar(ctx, request)
		if remote.Away(err) {
			err = fmt.Errorf("cannot get the pillar: %w", err)
		}
		if err == nil {
			takeSecrets(local, pillar)
		}
		return pillar, err
	})
}

// withStateSettings returns the host's opts under the server's settings for state runs.
func withStateSettings(opts, given *value.Dict) *value.Dict {
	merged := opts.Clone()
	for _, name := range wire.StateSettings() {
		if item, set := given.Lookup(name); set && (name != "state_events" || value.Truth(item)) {
			merged.Set(name, item)
		}
	}
	return merged
}

// notifyingPillar tells of each refresh, since beacons and the schedule come from the pillar.
type notifyingPillar struct {
	module.PillarSource
	refreshed func(ctx context.Context) error
}

func (p notifyingPillar) Refresh(ctx context.Context) error {
	if err := p.PillarSource.Refresh(ctx); err != nil {
		return err
	}
	return p.refreshed(ctx)
}

// noServer stands in for the server of an agent that has none: it has no work to give, and keeps nothing.
type noServer struct{ wire.Server }

func (noServer) Hello(context.Context, wire.Hello) error { return nil }

func (noServer) Poll(ctx context.Context, _ wire.Poll) (wire.Work, error) {
	<-ctx.Done()
	return wire.Work{}, nil
}

func (noServer) Report(context.Context, wire.Report) (wire.Receipt, error) {
	return wire.Receipt{}, nil
}
