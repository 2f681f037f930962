package vault

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// appRole is an agent's own AppRole, for issue:type approle. It has the names that saltext-vault gives it, so that
// policies which are templated on its entity go on working.
type appRole struct {
	*Agent
	client *Client
	// serverToken manages the role.
	serverToken string
	mount       string
}

// logInByAppRole brings the agent's role and entity up to date, and returns a token of that role.
func (a *Agent) logInByAppRole(ctx context.Context, c *Client, serverToken string, policies []string) (string, error) {
	role := appRole{a, c, serverToken, cmp.Or(c.issue.AppRole.GetString("mount"), "salt-minions")}
	path := "auth/" + role.mount + "/role/" + a.ID
	wanted := value.DictOf("bind_secret_id", true, "secret_id_num_uses", 1, "secret_id_ttl", 60,
		"token_explicit_max_ttl", 60, "token_num_uses", 10)
	for name, item := range c.issue.AppRole.GetDict("params").All() {
		if item == nil {
			wanted.Delete(name)
		} else {
			wanted.Set(name, item)
		}
	}
	wanted.Set("token_policies", value.From(policies))
	if _, err := role.ask(ctx, http.MethodPut, path, wanted); err != nil {
		return "", err
	}
	credentials, err := role.ask(ctx, http.MethodGet, path+"/role-id", nil)
	if err != nil {
		return "", err
	}
	if err := role.bindEntity(ctx, credentials.GetString("role_id")); err != nil {
		return "", err
	}
	if wanted.Get("bind_secret_id") != false {
		made, err := role.ask(ctx, http.MethodPut, path+"/secret-id", value.NewDict())
		if err != nil {
			return "", err
		}
		credentials.Set("secret_id", made.Get("secret_id"))
	}
	answer, err := c.send(ctx, "", http.MethodPost, "auth/"+role.mount+"/login", credentials)
	return answer.GetDict("auth").GetString("client_token"), err
}

// ask returns the data of Vault's answer, which is never nil.
func (r appRole) ask(ctx context.Context, method, path string, data *value.Dict) (*value.Dict, error) {
	answer, err := r.client.send(ctx, r.serverToken, method, path, data)
	return answer.GetDict("data").Clone(), err
}

// bindEntity makes the role's tokens those of an entity that has the agent's metadata.
func (r appRole) bindEntity(ctx context.Context, roleID string) error {
	metadata, err := r.metadata()
	if err != nil {
		return err
	}
	path := "identity/entity/name/salt_minion_" + r.ID
	if _, err := r.ask(ctx, http.MethodPut, path, value.DictOf("metadata", metadata)); err != nil {
		return err
	}
	entity, err := r.ask(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	mount, err := r.ask(ctx, http.MethodGet, "sys/auth/"+r.mount, nil)
	if err != nil {
		return err
	}
	alias := value.DictOf("canonical_id", entity.Get("id"), "mount_accessor", mount.Get("accessor"), "name", roleID)
	for _, item := range value.Listify(entity.Get("aliases")) {
		known, _ := item.(*value.Dict)
		if known.GetString("name") == roleID {
			return nil
		} else if known.GetString("mount_accessor") == mount.GetString("accessor") {
			alias.Set("id", known.Get("id"))
		}
	}
	_, err = r.ask(ctx, http.MethodPut, "identity/entity-alias", alias)
	return err
}

// metadata joins a list's items with commas, and also gives each a key of its own: roles__0, roles__1.
func (r appRole) metadata() (*value.Dict, error) {
	metadata := value.NewDict()
	for key, written := range r.client.issue.entity.All() {
		pattern := value.Str(written)
		items, err := r.Expand(pattern)
		if err != nil {
			return nil, err
		}
		slices.Sort(items)
		metadata.Set(value.Str(key), strings.Join(items, ","))
		if !strings.Contains(pattern, "[") {
			continue
		}
		for i, item := range items {
			if numbered := fmt.Sprint(value.Str(key), "__", i); !r.client.issue.entity.Has(numbered) {
				metadata.Set(numbered, item)
			}
		}
	}
	return metadata, nil
}
