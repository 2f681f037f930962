package enrol

import (
	"cmp"
	"context"
	"time"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
)

// joinRetryLimit is short, since someone waits, and can paste the line again.
const joinRetryLimit = 15 * time.Second

// join enrols by the token, and returns the settings that follow from that. The token is not among them.
func (o Options) join(ctx context.Context, cfg *config.Config) (*value.Dict, error) {
	options := o.clientOptions(cfg)
	options.ID, options.JoinToken, options.RetryLimit = cmp.Or(o.Token.Agent, cfg.ID), o.Token, joinRetryLimit
	client, err := remote.New(options)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	settings := value.DictOf("id", options.ID)
	if options.CAFile == "" {
		settings.Set("server_finger", o.Token.Finger)
	}
	return settings, client.Join(ctx)
}
