package remote

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/brine-sh/brine/internal/wire"
)

// Probe is what one server made of a request that changes nothing there.
type Probe struct {
	Address string
	// Err is nil if the server was reached and trusted, and accepts the agent's key.
	Err error
	// Skew is the server's clock less this host's, if the server was reached.
	Skew *time.Duration
}

// Probe tries each server once.
func (c *Client) Probe(ctx context.Context) (probes []Probe) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	ask := func(address, path string) error {
		return c.post(ctx, c.signer, address, path, jsonBody([]byte("{}")), func(io.Reader) error { return nil })
	}
	for _, address := range c.options.Addresses {
		probe := Probe{Address: address}
		// Every refusal carries the server's clock.
		if failure, ok := errors.AsType[*wire.Failure](ask(address, "/clock")); ok && failure.Now != 0 {
			c.signer.correct(failure.Now)
			probe.Skew = new(time.Until(time.Unix(failure.Now, 0)))
		}
		probe.Err = ask(address, wire.PathSettings)
		probes = append(probes, probe)
	}
	return probes
}
