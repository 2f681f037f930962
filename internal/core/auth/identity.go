package auth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// The keys of a stored token's grants.
const (
	grantGroups    = "groups"
	grantComputers = "computers"
	grantRules     = "rules"
)

// Identity is a caller whose credentials have been checked.
type Identity struct {
	// Eauth is the backend that admitted them, "token" for an API token, or "socket".
	Eauth string
	User  string
	// Address is where this request came from.
	Address string
	// Start and Expire bound a token's life. Both are zero without a token, and Expire is for one that never expires.
	Start, Expire time.Time

	tokenID string
	grants  *value.Dict
	rules   acl.List
}

// Root is root, or the server's own user, on the server's socket. They may do everything.
func Root() *Identity {
	everything, _ := acl.Compile(value.NewList(".*", "@runner", "@wheel"), nil) // These cannot fail to compile.
	return &Identity{Eauth: eauthSocket, User: "root", Address: "socket", rules: everything}
}

// identityOf gives a token the rules that the settings hold now, so that a change to them reaches every session.
func (p *policy) identityOf(token store.Token, address string) (*Identity, error) {
	identity := &Identity{
		Eauth: token.Eauth, User: token.User, Address: address, Start: token.CreatedAt, tokenID: token.ID,
		grants: token.Grants,
	}
	if token.ExpiresAt != nil {
		identity.Expire = *token.ExpiresAt
	}
	if token.Eauth == store.EauthAPIToken {
		var err error
		if identity.rules, err = acl.Compile(token.Grants.Get(grantRules), p.nodegroups); err != nil {
			return nil, fmt.Errorf("%w: the token's rules no longer hold: %w", ErrUnauthenticated, err)
		}
		return identity, nil
	}
	rules, listed := p.tables[token.Eauth].For(token.User, identity.Groups())
	if !listed {
		return nil, fmt.Errorf("%w: external_auth has no entry for this user", ErrUnauthenticated)
	}
	for i, rule := range rules {
		if rule.Directory != "" {
			rules[i] = rule.Within(value.Strings(token.Grants.GetDict(grantComputers).Get(rule.Directory)))
		}
	}
	identity.rules = rules
	return identity, nil
}

// Name is the user as jobs show them.
func (i *Identity) Name() string {
	if acl.ShowsBackend(i.Eauth) {
		return i.FullName()
	}
	return i.User
}

// Groups are the user's groups when they logged in.
func (i *Identity) Groups() []string {
	return value.Strings(i.grants.Get(grantGroups))
}

// Permissions returns the user's rules as they were written, each once, in Salt's order: names first.
func (i *Identity) Permissions() *value.List {
	permissions := value.NewList()
	for _, rule := range i.rules {
		if !value.Contains(permissions.Items, rule.Source) {
			permissions.Append(rule.Source)
		}
	}
	slices.SortFunc(permissions.Items, func(a, b any) int {
		return cmp.Or(strings.Compare(value.TypeName(b), value.TypeName(a)), strings.Compare(value.Str(a), value.Str(b)))
	})
	return permissions
}

// May returns nil if the rules allow the call, and otherwise an error that wraps dispatch.ErrForbidden.
func (i *Identity) May(call acl.Call) error {
	if err := i.rules.Check(call); err != nil {
		return fmt.Errorf("%w: %w", dispatch.ErrForbidden, err)
	}
	return nil
}

// MayPost is May for the hook at a cleaned path below /hook/. Whoever may run every function on every agent may post.
func (i *Identity) MayPost(path string) error {
	if i.rules.AllowsAll(wire.KindModule) {
		return nil
	}
	return i.May(acl.Call{Kind: acl.KindHook, Function: path})
}

// MayUpload refuses a caller who could send an upload to no agent.
func (i *Identity) MayUpload() error {
	if !i.rules.Names("cp.recv") && !i.rules.Names("cp.recv_chunked") && !i.rules.Names("state.apply") {
		return fmt.Errorf("%w: an upload needs a rule for cp.recv or cp.recv_chunked, or for state.apply",
			dispatch.ErrForbidden)
	}
	return nil
}

// mayRunCommands tells whether the caller could run any command where a call runs. A runner can reach every agent, and
// the server's own host.
func (i *Identity) mayRunCommands(kind string, agents []target.Subject) bool {
	if kind != wire.KindModule {
		return i.rules.AllowsFreely(wire.KindRunner, "salt.cmd", nil)
	}
	return i.rules.AllowsFreely(wire.KindModule, "cmd.run", agents)
}

// SeesAll tells whether the caller may read all history: one who may run every function and runner can get it anyway.
func (i *Identity) SeesAll() bool {
	return i.rules.AllowsAll(wire.KindModule) && i.rules.AllowsAll(wire.KindRunner)
}

// RequireAdministrator refuses all but those who may do everything, and so can give away no right that they lack.
func (i *Identity) RequireAdministrator() error {
	if !i.SeesAll() || !i.rules.AllowsAll(wire.KindWheel) {
		return fmt.Errorf("%w: this needs the rules .*, @runner and @wheel", dispatch.ErrForbidden)
	}
	return nil
}
