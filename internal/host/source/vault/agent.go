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

	mutex sync.Mutex
	token string
}

// Vault implements wire.Vault.
func (a *Agent) Vault(ctx context.Context, request wire.VaultRequest) (wire.VaultReply, error) {
	client, err := Open(a.Opts)
	if err != nil {
		return wire.VaultReply{}, err
	}
	token, err := a.tokenFrom(ctx, client)
	if err != nil {
		return wire.VaultReply{}, fmt.Errorf("no Vault token can be made for %s: %w", a.ID, err)
	}
	return client.perform(ctx, token, request)
}

func (a *Agent) tokenFrom(ctx context.Context, client *Client) (string, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.token != "" {
		return a.token, nil
	}
	policies, err := a.policies(client.Policies)
	if err != nil {
		return "", err
	}
	err = client.withToken(ctx, func(token string) error {
		answer, err := client.send(ctx, token, http.MethodPost,
			strings.TrimSuffix("auth/token/create/"+client.RoleName, "/"), value.DictOf(
				"policies", value.From(policies), "ttl", agentTokenLife, "explicit_max_ttl", agentTokenLife,
				"meta", value.DictOf("saltstack-minion", a.ID)))
		a.token = answer.GetDict("auth").GetString("client_token")
		return err
	})
	return a.token, err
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

// Do makes a request as the call may: as the agent whose pillar it renders, through the agent's server, or with this
// machine's own settings. What it reads or writes is secret from then on.
func Do(call *module.Call, request wire.VaultRequest) (wire.VaultReply, error) {
	call.Host.Secrets.AddValue(request.Data)
	reply, err := route(call, request)
	if request.Action == wire.VaultRead {
		call.Host.Secrets.AddValue(reply.Data)
	}
	return reply, err
}

func route(call *module.Call, request wire.VaultRequest) (wire.VaultReply, error) {
	opts := call.Host.Opts
	location := opts.GetDict("vault").GetString("config_location")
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
