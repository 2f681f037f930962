package remote

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// answerLimit bounds a request that the server does not hold on purpose. Compiling a pillar can take minutes.
	answerLimit = 5 * time.Minute
	// spurnedWait spaces out the offers of a key that was rejected, denied or refused.
	spurnedWait = 10 * time.Second
)

// Hello implements wire.Server. If the agent's key is not accepted it offers it, and waits until it is.
func (c *Client) Hello(ctx context.Context, hello wire.Hello) error {
	hello.NoLegacyStart = c.options.NoLegacyStart
	err := c.ask(ctx, wire.PathHello, hello, nil)
	if unknownKey(err) {
		if err = c.awaitAcceptance(ctx); err == nil {
			err = c.ask(ctx, wire.PathHello, hello, nil)
		}
	}
	return c.noteGrains(hello.Grains, err)
}

// A server that holds another key under this id can only tell that the token is bad.
func unknownKey(err error) bool {
	return wire.HasCode(err, wire.CodeKeyNotAccepted) || wire.HasCode(err, wire.CodeBadToken)
}

func (c *Client) awaitAcceptance(ctx context.Context) error {
	var last string
	var wait time.Duration // the first answer comes at once, for the log
	for {
		began := time.Now()
		state, err := c.offer(ctx, wait)
		if err == nil && state != wire.KeyAccepted {
			err = c.notAccepted(state)
		} else if !wire.HasCode(err, wire.CodeRefused) {
			return err
		}
		pause := spurnedWait
		if state == wire.KeyPending {
			pause = min(wait, time.Second) - time.Since(began)
		}
		if err.Error() != last {
			c.options.Log.Warn(err.Error())
		}
		last, wait = err.Error(), wire.PollWait
		if retry.Pause(ctx, pause) != nil {
			return ctx.Err()
		}
	}
}

func (c *Client) offer(ctx context.Context, wait time.Duration) (state string, err error) {
	key, err := wire.EncodePublicKey(c.signer.public())
	if err != nil {
		return "", err
	}
	var status wire.KeyStatus
	offer := wire.KeyOffer{ID: c.options.ID, PublicKey: key, Wait: wait.Seconds(), JoinToken: c.options.JoinToken.Text()}
	offer.SaltProof = c.saltProof(offer)
	offer.AutosignGrains = map[string]string{}
	for _, name := range c.options.AutosignGrains {
		if grain := c.options.Grains().Get(name); grain != nil {
			offer.AutosignGrains[name] = value.Str(grain)
		}
	}
	err = c.ask(ctx, wire.PathKey, offer, &status)
	return status.State, err
}

func (c *Client) notAccepted(state string) error {
	key, _ := wire.EncodePublicKey(c.signer.public())
	remedy := map[string]string{
		wire.KeyPending:  "accept it on the server with `brine key -a " + c.options.ID + "`",
		wire.KeyRejected: "delete it on the server to have it offered again",
		wire.KeyDenied:   "the server holds another key under this id",
	}[state]
	return &wire.Failure{
		Code:    wire.CodeKeyNotAccepted,
		Message: fmt.Sprintf("the key of %s (%s) is %s: %s", c.options.ID, wire.Fingerprint(key), state, remedy),
	}
}

// Poll implements wire.Server.
func (c *Client) Poll(ctx context.Context, poll wire.Poll) (work wire.Work, err error) {
	if err = c.call(ctx, wire.PathPoll, poll, &work); err == nil && len(work.Tasks) > 0 {
		c.takeTrusted(work.TrustedGrains)
	}
	return work, err
}

// Claim implements wire.Server.
func (c *Client) Claim(ctx context.Context, claim wire.Claim) (grant wire.Grant, err error) {
	err = c.call(ctx, wire.PathClaim, claim, &grant)
	return grant, err
}

// Report implements wire.Server.
func (c *Client) Report(ctx context.Context, report wire.Report) (receipt wire.Receipt, err error) {
	err = c.call(ctx, wire.PathReport, report, &receipt)
	return receipt, c.noteGrains(report.Grains, err)
}

// Output implements wire.Server.
func (c *Client) Output(ctx context.Context, output wire.Output) (terms wire.OutputTerms, err error) {
	err = c.call(ctx, wire.PathOutput, output, &terms)
	return terms, err
}

// Pillar implements wire.Server.
func (c *Client) Pillar(ctx context.Context, request wire.PillarRequest) (*value.Dict, error) {
	if grains := c.options.Grains(); request.Grains == nil && grains != c.sentGrains.Load() {
		request.Grains = grains
	}
	pillar := value.NewDict()
	if err := c.noteGrains(request.Grains, c.askForJob(ctx, wire.PathPillar, request, pillar)); err != nil {
		return nil, err
	}
	return pillar, nil
}

// Tops returns what the server's master_tops assign to the agent.
func (c *Client) Tops(ctx context.Context) (*value.Dict, error) {
	assigned := value.NewDict()
	return assigned, c.askForJob(ctx, wire.PathTops, struct{}{}, assigned)
}

// StateSettings returns those of wire.StateSettings that the server sets. Unless retrying, it tries just once.
func (c *Client) StateSettings(ctx context.Context, retrying bool) (given *value.Dict, err error) {
	given = value.NewDict()
	if retrying {
		err = c.askForJob(ctx, wire.PathSettings, struct{}{}, given)
	} else {
		err = c.Enrolled(ctx, func() error { return c.ask(ctx, wire.PathSettings, struct{}{}, given) })
	}
	if err == nil {
		c.takeTrusted(given.GetDict(wire.TrustedGrainsSetting))
	}
	return given, err
}

func (c *Client) takeTrusted(grains *value.Dict) {
	if c.options.SetTrustedGrains != nil {
		c.options.SetTrustedGrains(grains)
	}
}

// MineGet implements wire.Server.
func (c *Client) MineGet(ctx context.Context, query wire.MineQuery) (*value.Dict, error) {
	found := value.NewDict()
	if err := c.askForJob(ctx, wire.PathMineGet, query, found); err != nil {
		return nil, err
	}
	return found, nil
}

// MineSet implements wire.Server.
func (c *Client) MineSet(ctx context.Context, update wire.MineUpdate) error {
	return c.askForJob(ctx, wire.PathMineSet, update, nil)
}

// Publish implements wire.Server.
func (c *Client) Publish(ctx context.Context, call wire.PeerCall) (reply wire.PeerReply, err error) {
	err = c.Enrolled(ctx, func() error {
		return c.withRetries(ctx, func() error { return c.call(ctx, wire.PathPublish, call, &reply) })
	})
	return reply, err
}

func (c *Client) ask(ctx context.Context, path string, request, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	return c.call(ctx, path, request, reply)
}

func (c *Client) askForJob(ctx context.Context, path string, request, reply any) error {
	return c.Enrolled(ctx, func() error {
		return c.withRetries(ctx, func() error { return c.ask(ctx, path, request, reply) })
	})
}

// Enrolled makes an attempt. If the server does not know the key it offers it, and tries again if it is accepted
// at once. So a salt-call on a new machine enrols it, and says what is left to do.
func (c *Client) Enrolled(ctx context.Context, attempt func() error) error {
	err := attempt()
	if !unknownKey(err) {
		return err
	}
	state, err := c.offer(ctx, 0)
	if err != nil {
		return err
	}
	if state != wire.KeyAccepted {
		return c.notAccepted(state)
	}
	return attempt()
}

func (c *Client) noteGrains(grains *value.Dict, err error) error {
	if grains != nil && err == nil {
		c.sentGrains.Store(grains)
	}
	return err
}
