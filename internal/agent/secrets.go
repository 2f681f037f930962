package agent

import (
	"context"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// takeSecrets takes the server's list of secrets out of a pillar. It looks for itself too, since the agent may have a
// secret_pillar of its own, and an older server sends no list.
func takeSecrets(host *module.Host, pillar *value.Dict) {
	listed, _ := pillar.Delete(wire.SecretsKey)
	host.Secrets.Add(value.Strings(listed)...)
	host.Secrets.Add(secret.InPillar(pillar, host.Opts)...)
}

// secretListingSink tells the server which secrets an event holds. The event stays real, for reactors.
type secretListingSink struct {
	module.EventSink
	secrets *secret.Set
}

func (s secretListingSink) Send(ctx context.Context, event wire.Event) error {
	event.Secrets = s.secrets.Fingerprints(event.Tag, event.Data.V, event.Preload)
	return s.EventSink.Send(ctx, event)
}
