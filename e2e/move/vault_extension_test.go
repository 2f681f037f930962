package move

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// appRoleAccessor returns the name by which templated policies know the mount salt-minions.
func appRoleAccessor(t *testing.T, address string) any {
	request, err := http.NewRequest(http.MethodGet, address+"/v1/sys/auth/salt-minions", nil)
	require.NoError(t, err)
	request.Header.Set("X-Vault-Token", "root")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	var answer any
	require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
	return harness.Dig(answer, "data", "accessor")
}

func TestVaultAsItsExtensionIsSetUp(t *testing.T) {
	t.Parallel()
	_, address, post := startVault(t)
	setPolicy := func(name, text string) {
		body, err := json.Marshal(Map{"policy": text})
		require.NoError(t, err)
		post("sys/policies/acl/"+name, string(body))
	}
	post("sys/auth/salt-minions", `{"type": "approle"}`)
	for _, path := range []string{"hosts/web", "hosts/db", "roles/front", "roles/cache"} {
		post("secret/data/"+path, fmt.Sprintf(`{"data": {%q: "yes"}}`, path))
	}
	setPolicy("saltstack/minions", `
path "secret/data/hosts/{{identity.entity.metadata.minion-id}}" { capabilities = ["read"] }
path "secret/data/roles/{{identity.entity.metadata.role__0}}" { capabilities = ["read"] }
path "secret/data/roles/{{identity.entity.metadata.role__1}}" { capabilities = ["read"] }`)
	setPolicy("brine", fmt.Sprintf(`
path "auth/salt-minions/role/*" { capabilities = ["read", "create", "update"] }
path "sys/auth/salt-minions" { capabilities = ["read", "sudo"] }
path "identity/entity/name/salt_minion_*" { capabilities = ["read", "create", "update"] }
path "identity/entity-alias" {
  capabilities = ["create", "update"]
  allowed_parameters = { "id" = [], "canonical_id" = [], "name" = [], "mount_accessor" = [%q] }
}
path "auth/token/create/agents" { capabilities = ["update"] }`, appRoleAccessor(t, address)))
	post("auth/token/create", `{"id": "`+serverToken+`", "policies": ["brine"]}`)
	post("auth/token/roles/agents", `{"allowed_policies_glob": ["saltstack/*"]}`)
	post(policy("saltstack/web", "secret/data/hosts/web", "read"))
	spec := func(issue Map, extPillar ...Map) harness.Spec {
		return harness.Spec{
			Files:  map[string]string{"pillar/top.sls": "base: {'*': [roles]}", "pillar/roles.sls": "roles: [front, cache]"},
			Agents: map[string]Map{"web": nil},
			Server: Map{"ext_pillar": extPillar, "vault": Map{
				"server": Map{"url": address}, "auth": Map{"token": serverToken}, "issue": issue,
				"cache": Map{"backend": "disk"}, "metadata": Map{"entity": Map{"role": "{pillar[roles]}"}},
			}},
		}
	}
	own := Map{"vault": "secret/hosts/{minion}"}

	t.Run("AppRoles", func(t *testing.T) {
		// The pillar takes more uses than one token has.
		fleet := harness.Start(t, spec(Map{"type": "approle", "approle": Map{"params": Map{"token_num_uses": 2}}},
			own, Map{"vault": Map{"path": "secret/roles/{pillar[roles]}", "nesting_key": "of_roles"}}))
		assert.Subset(t, fleet.Local("web", "pillar.items")["web"], Map{
			"hosts/web": "yes", "of_roles": Map{"roles/front": "yes", "roles/cache": "yes"},
		})
		assert.Contains(t, fleet.Local("web", "vault.read_secret", "secret/hosts/db")["web"], "permission denied")
		fleet.Write("pillar/roles.sls", "roles: [front]")
		assert.Contains(t, fleet.Local("web", "vault.read_secret", "secret/roles/cache")["web"], "permission denied")
	})
	t.Run("tokens of a role", func(t *testing.T) {
		fleet := harness.Start(t, spec(Map{"token": Map{"role_name": "agents"}, "block_minion_requests": true}, own))
		assert.Subset(t, fleet.Local("web", "pillar.items")["web"], Map{"hosts/web": "yes"})
		assert.Contains(t, fleet.Local("web", "vault.read_secret", "secret/hosts/web")["web"], "block_minion_requests")
	})
}
