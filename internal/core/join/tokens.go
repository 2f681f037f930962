package join

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	mostUses    = 10_000
	longestLife = 366 * 24 * time.Hour
	// The grains go with each job of each host that joins.
	largestGrains = 16 << 10
)

// Tokens makes, lists and revokes join tokens. Package fleet spends them.
type Tokens struct {
	Settings   Settings
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	// ServerKey returns the key that agents pin, as a PEM block.
	ServerKey func() string
}

type tokenArgs struct {
	ID      string        `arg:"id,required" help:"The id that it admits, or a glob of ids."`
	Grains  *value.Dict   `arg:"grains" help:"What the trusted grain joined holds."`
	Uses    int           `arg:"uses" default:"1" help:"How many keys it admits."`
	Life    time.Duration `arg:"expires_in" default:"3600" help:"Seconds until it expires."`
	Servers []string      `arg:"server" help:"For the command: the server's address as the host reaches it, or a list."`
	Install Install       `arg:"install" default:"{}" help:"For the command: bin_dir, config_dir, settings and start."`
}

type revokeArgs struct {
	ID string `arg:"token_id,required" help:"As join.list shows it, and as the token begins."`
}

// Runners returns the runners named join.
func (t *Tokens) Runners() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name:    "join.token",
			Summary: "Make a token that admits a host, and the command to paste there. Only the waiting caller sees them.",
			Example: "{id: web1, grains: {role: web}}",
		}, t.make),
		module.Declare(decl.Doc{
			Name: "join.list", Summary: "List the join tokens, without their secrets, and the hosts that each has admitted.",
		}, t.list),
		module.Declare(decl.Doc{
			Name: "join.revoke", Summary: "End a join token. Hosts that have joined stay.", Example: "token_id: jq4zt2m7xk",
		}, t.revoke),
	}
}

func (a tokenArgs) check() error {
	switch {
	case a.Uses < 1 || a.Uses > mostUses:
		return fmt.Errorf("uses must be from 1 to %d", mostUses)
	case a.Life <= 0 || a.Life > longestLife:
		return fmt.Errorf("expires_in must be above 0, and at most %.0f seconds", longestLife.Seconds())
	case store.SizeOf(a.Grains) > largestGrains:
		return fmt.Errorf("grains may not be larger than %d KiB", largestGrains>>10)
	case a.ID != strings.TrimSpace(a.ID):
		return errors.New("an id may not begin or end with a space")
	}
	return wire.CheckID(strings.NewReplacer("*", "x", "?", "x", "[", "x").Replace(a.ID))
}

func (t *Tokens) make(call *module.Call, args tokenArgs) (any, error) {
	if call.Job.Function != "join.token" {
		return nil, errors.New("join.token must be a job of its own, since another job's data would keep the secret")
	}
	if err := args.check(); err != nil {
		return nil, err
	}
	installer := Installer{Install: args.Install, Servers: t.Settings.Addresses(args.Servers), ServerKey: t.ServerKey()}
	token := jointoken.New(wire.Fingerprint(installer.ServerKey), args.ID)
	if glob.IsPattern(args.ID) {
		token.Agent = ""
	}
	command, err := installer.Line(token)
	if err != nil {
		return nil, err
	}
	stored, err := t.Store.AddJoinToken(call.Context, store.JoinToken{
		ID: token.ID, SecretHash: token.Hash(), Agent: args.ID, Grains: args.Grains.Clone(), Uses: args.Uses,
		CreatedBy: call.Job.User,
	}, args.Life)
	if err != nil {
		return nil, err
	}
	shown := describe(stored)
	shown.Update(value.DictOf("token", token.Text(), "command", command))
	t.Dispatcher.Confide(call.Job.JID, shown)
	return describe(stored), nil
}

func describe(token store.JoinToken) *value.Dict {
	return value.DictOf("token_id", token.ID, "id", token.Agent, "grains", token.Grains, "state", token.State,
		"uses", token.Uses, "expires", token.ExpiresAt.UTC().Format(time.RFC3339), "created_by", token.CreatedBy)
}

func (t *Tokens) list(call *module.Call, _ module.NoArgs) (any, error) {
	tokens, err := t.Store.JoinTokens(call.Context)
	if err != nil {
		return nil, err
	}
	joiners, err := t.Store.Joiners(call.Context)
	listed := value.NewDict()
	for _, token := range tokens {
		described := describe(token)
		described.Delete("token_id")
		described.Set("admitted", value.From(joiners[token.ID]))
		listed.Set(token.ID, described)
	}
	return listed, err
}

func (t *Tokens) revoke(call *module.Call, args revokeArgs) (any, error) {
	id, _, _ := strings.Cut(args.ID, ".")
	var token store.JoinToken
	err := t.Store.Write(call.Context, func(tx *store.Tx) (err error) {
		tx.RevokeJoinToken(id)
		token, err = tx.JoinToken(call.Context, id)
		return err
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("no join token has the id '%.40s'; join.list shows them", id)
	}
	return describe(token), err
}
