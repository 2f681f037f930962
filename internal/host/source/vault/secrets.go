package vault

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// Vault implements wire.Vault, with the client's own token.
func (c *Client) Vault(ctx context.Context, request wire.VaultRequest) (reply wire.VaultReply, err error) {
	err = c.withToken(ctx, func(token string) (err error) {
		reply, err = c.perform(ctx, token, request)
		return err
	})
	return reply, err
}

func (c *Client) perform(ctx context.Context, token string, request wire.VaultRequest) (wire.VaultReply, error) {
	method, known := map[string]string{
		wire.VaultRead: http.MethodGet, wire.VaultList: http.MethodGet, wire.VaultWrite: http.MethodPost,
		wire.VaultDelete: http.MethodDelete,
	}[request.Action]
	if !known {
		return wire.VaultReply{}, fmt.Errorf("%q is not something that can be done in Vault", request.Action)
	}
	path, data := strings.Trim(request.Path, "/"), request.Data
	about, err := c.send(ctx, token, http.MethodGet, "sys/internal/ui/mounts/"+path, nil)
	if err != nil {
		return wire.VaultReply{}, err
	}
	engine := about.GetDict("data")
	if request.StoredOnly && !slices.Contains([]string{"", "kv", "generic", "cubbyhole"}, engine.GetString("type")) {
		return wire.VaultReply{Withheld: true}, nil
	}
	mount := versionedMount(engine)
	if mount != "" {
		path = versionedPath(mount, path, request.Action)
		if data != nil {
			data = value.DictOf("data", data)
		}
	}
	if request.Action == wire.VaultList {
		path += "?list=true"
	}
	answer, err := c.send(ctx, token, method, path, data)
	found := answer.GetDict("data")
	if mount != "" && request.Action == wire.VaultRead {
		return wire.VaultReply{Data: found.GetDict("data"), Metadata: found.GetDict("metadata")}, err
	}
	return wire.VaultReply{Data: found}, err
}

// versionedMount returns where an engine is mounted if it is a KV store of version 2, or else "".
func versionedMount(engine *value.Dict) string {
	if engine.GetString("type") == "kv" && engine.GetDict("options").GetString("version") == "2" {
		return engine.GetString("path")
	}
	return ""
}

// versionedPath also takes a path that has its data/ or metadata/ already, as Salt does.
func versionedPath(mount, path, action string) string {
	rest := strings.TrimPrefix(path+"/", mount)
	if kind, after, _ := strings.Cut(rest, "/"); kind == "data" || kind == "metadata" {
		rest = after
	}
	if action == wire.VaultList {
		return mount + "metadata/" + rest
	}
	return mount + "data/" + strings.TrimSuffix(rest, "/")
}
