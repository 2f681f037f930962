package vault

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// agentTokenLife outlasts the compiling of a pillar.
const agentTokenLife = "5m"

// Agent is Vault as one agent may use it. The server makes it a token with its policies, and never hands that out.
type Agent struct {
	// Opts are the server's.
	Opts *value.Dict
	Subject
	// AsksItself says that the requests are the agent's own, and not those of its pillar.
	AsksItself bool

	mutex sync.Mutex
	token string
}

// Vault implements wire.Vault.
func (a *Agent) Vault(ctx context.Context, request wire.VaultRequest) (wire.VaultReply, error) {
	client, err := Open(a.Opts)
	if err != nil {
		return wire.VaultReply{}, err
	}
	if a.AsksItself && client.issue.BlockAgents {
		return wire.VaultReply{}, errors.New("vault:issue:block_minion_requests lets only an agent's pillar use Vault")
	}
	for refused := ""; ; {
		token, isNew, err := a.tokenFrom(ctx, client, refused)
		if err != nil {
			return wire.VaultReply{}, fmt.Errorf("no Vault token can be made for %s: %w", a.ID, err)
		}
		reply, err := client.perform(ctx, token, request)
		// An earlier token may have run out of uses, or of time.
		if isNew || refused != "" || !isStatus(err, http.StatusForbidden) {
			return reply, err
		}
		refused = token
	}
}

// tokenFrom returns the agent's token, which it makes if there is none, or none but the refused one.
func (a *Agent) tokenFrom(ctx context.Context, client *Client, refused string) (_ string, isNew bool, _ error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.token != "" && a.token != refused {
		return a.token, false, nil
	}
	policies, err := a.policies(client.issue.policies)
	if err != nil {
		return "", false, err
	}
	issue := a.createToken
	if client.issue.Type == byAppRole {
		issue = a.logInByAppRole
	}
	err = client.withToken(ctx, func(serverToken string) (err error) {
		a.token, err = issue(ctx, client, serverToken, policies)
		return err
	})
	return a.token, true, err
}

func (a *Agent) createToken(ctx context.Context, c *Client, serverToken string, policies []string) (string, error) {
	wanted := value.DictOf("policies", value.From(policies), "ttl", agentTokenLife, "explicit_max_ttl", agentTokenLife,
		"meta", value.DictOf("saltstack-minion", a.ID))
	if value.Truth(c.issue.Token.GetDict("params").Get("no_default_policy")) {
		wanted.Set("no_default_policy", true)
	}
	path := strings.TrimSuffix("auth/token/create/"+c.issue.Token.GetString("role_name"), "/")
	answer, err := c.send(ctx, serverToken, http.MethodPut, path, wanted)
	return answer.GetDict("auth").GetString("client_token"), err
}

func (a *Agent) policies(patterns []string) (policies []string, err error) {
	for _, pattern := range patterns {
		names, err := a.Expand(pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if name = strings.ToLower(strings.TrimSpace(name)); name != "" {
				policies = append(policies, name)
			}
		}
	}
	// Vault gives a token that names no policy all those of its parent.
	if len(policies) == 0 || slices.Contains(policies, "root") {
		return nil, errors.New("vault:policies must give it at least one policy, and not root")
	}
	return policies, nil
}

type accessKey struct{}

// WithAccess returns a context in which all use of Vault goes through access. Pillar files are rendered in one.
func WithAccess(ctx context.Context, access wire.Vault) context.Context {
	return context.WithValue(ctx, accessKey{}, access)
}

// Closed is the access of a pillar that is compiled to learn an agent's policies.
type Closed struct{}

// ErrClosed is its answer.
var ErrClosed = errors.New("vault:policies depends on the pillar, so pillar files cannot read from Vault")

// Vault implements wire.Vault.
func (Closed) Vault(context.Context, wire.VaultRequest) (wire.VaultReply, error) {
	return wire.VaultReply{}, ErrClosed
}

// Send makes one request.
type Send func(wire.VaultRequest) (wire.VaultReply, error)

// Filter decides whether, and how, a request is sent.
type Filter func(wire.VaultRequest, Send) (wire.VaultReply, error)

type filterKey struct{}

// WithFilter returns a context in which Do gives each request to a filter.
func WithFilter(ctx context.Context, filter Filter) context.Context {
	return context.WithValue(ctx, filterKey{}, filter)
}

// Do makes a request as the call may: as the agent whose pillar it renders, through the agent's server, or with this
// machine's own settings. What it reads or writes is secret from then on.
func Do(call *module.Call, request wire.VaultRequest) (reply wire.VaultReply, err error) {
	call.Host.Secrets.AddValue(request.Data)
	if filter, has := call.Context.Value(filterKey{}).(Filter); has {
		reply, err = filter(request, func(passed wire.VaultRequest) (wire.VaultReply, error) { return route(call, passed) })
	} else {
		reply, err = route(call, request)
	}
	if request.Action == wire.VaultRead {
		call.Host.Secrets.AddValue(reply.Data)
	}
	return reply, err
}

// Location says whose settings reach Vault: "local" for this machine's, "master" for its server's, or "" for either.
func Location(opts *value.Dict) string {
	return opts.GetDict("vault").GetString("config_location")
}

func route(call *module.Call, request wire.VaultRequest) (wire.VaultReply, error) {
	opts := call.Host.Opts
	location := Location(opts)
	access, restricted := call.Context.Value(accessKey{}).(wire.Vault)
	server, connected := call.Host.Server.(wire.Vault)
	switch {
	case location == "local":
	case restricted:
		return access.Vault(call.Context, request)
	case connected && (location == "master" || opts.GetString("file_client") != "local"):
		return server.Vault(call.Context, request)
	}
	client, err := Open(opts)
	if err != nil {
		return wire.VaultReply{}, err
	}
	return client.Vault(call.Context, request)
}
