package move

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// startVault runs a real Vault in development mode, and returns its URL and a way to post to it as root.
func startVault(t *testing.T) (process *harness.Process, url string, post func(path, body string)) {
	t.Helper()
	program, err := exec.LookPath("vault")
	if err != nil {
		program, err = exec.LookPath(harness.Repo(t, "bin/vault/bin/vault"))
	}
	if err != nil {
		t.Skip("there is no vault; scripts/install test-tools installs it where micromamba is")
	}
	address := fmt.Sprint("127.0.0.1:", harness.FreePort(t))
	cmd := exec.Command(program, "server", "-dev", "-dev-no-store-token", "-dev-root-token-id=root",
		"-dev-listen-address="+address)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Kill ends a process group.
	process = harness.Spawn(t, cmd)
	harness.Until(t, "Vault starts", func() bool { return strings.Contains(process.Stdout(), "Root Token") })
	return process, "http://" + address, func(path, body string) {
		request, err := http.NewRequest(http.MethodPost, "http://"+address+"/v1/"+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("X-Vault-Token", "root")
		harness.Until(t, "Vault takes "+path, func() bool {
			request.Body, _ = request.GetBody()
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			return response.StatusCode < http.StatusMultipleChoices
		})
	}
}

// policy returns the request that makes one.
func policy(name, path, capability string) (address, body string) {
	return "sys/policies/acl/" + name, fmt.Sprintf(`{"policy": "path \"%s\" { capabilities = [\"%s\"] }"}`,
		path, capability)
}

func TestSecretsFromVault(t *testing.T) {
	t.Parallel()
	vault, url, post := startVault(t)
	post("sys/mounts/old", `{"type": "kv"}`)
	post("old/shared", `{"motd": "hello"}`)
	post("secret/data/hosts/web", `{"data": {"password": "of-web"}}`)
	post("secret/data/hosts/db", `{"data": {"password": "of-db"}}`)
	post(policy("saltstack/minions", "old/*", "read"))
	post(policy("saltstack/minion/web", "secret/data/hosts/web", "read"))
	post(policy("brine", "auth/token/create/agents", "update"))
	post("auth/token/roles/agents", `{"allowed_policies_glob": ["saltstack/*"]}`)
	post("sys/auth/approle", `{"type": "approle"}`)
	post("auth/approle/role/brine", `{"token_policies": ["brine"], "role_id": "the-role"}`)
	post("auth/approle/role/brine/custom-secret-id", `{"secret_id": "the-secret-id"}`)
	fleet := harness.Start(t, harness.Spec{
		Files:  map[string]string{"salt/mark.sls": "$ROOT/marked: file.touch"},
		Agents: map[string]Map{"web": {"safe": Map{"driver": "vault"}}},
		Server: Map{
			"vault": Map{
				"url": url, "role_name": "agents", "auth": Map{
					"method": "approle", "role_id": "the-role", "secret_id": "the-secret-id",
				},
			},
			"ext_pillar": []Map{
				{"vault": "path=secret/hosts/{minion}"}, {"vault": Map{"conf": "path=old/shared", "nesting_key": "shared"}},
			},
		},
	})
	on := func(function string, args ...any) any { return fleet.Local("web", function, args...)["web"] }

	assert.Equal(t, Map{"password": "of-web", "shared": Map{"motd": "hello"}}, on("pillar.items"))
	assert.Equal(t, "of-web", on("sdb.get", "sdb://safe/secret/hosts/web/password"))
	assert.Equal(t, "usual", on("vault.read_secret", "old/absent", "default=usual"))
	assert.Contains(t, on("vault.read_secret", "secret/hosts/db", "default=usual"), "permission denied")

	post("old/apart", `{"word": "read-by-the-agent"}`)
	fleet.Write("salt/say.sls", `
a: {cmd.run: [name: echo {{ pillar.shared.motd }}]}
b: {cmd.run: [name: echo {{ salt['vault.read_secret']('old/apart', 'word') }}]}`)
	assert.Equal(t, 2, strings.Count(fmt.Sprint(on("state.apply", "say")), "stdout:**********"), "whatever its key")

	post("sys/leases/revoke-prefix/auth/approle", `{}`)
	assert.Equal(t, "of-web", on("vault.read_secret", "secret/hosts/web", "password"), "the server logs in again")

	vault.Kill()
	assert.NotZero(t, fleet.CLI("salt", "web", "state.apply", "mark").Code)
	assert.NoFileExists(t, fleet.Path("marked"))
	assert.Contains(t, fleet.Server.Stderr(), "cannot reach Vault at "+url)
	assert.NotContains(t, fleet.Server.Stderr(), "the-secret-id")
}

func TestCommandAndFileTreePillars(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{Files: map[string]string{
		"local/minion": `{id: web, root_dir: $ROOT/local, pillar_roots: {}, nodegroups: {front: 'w*', back: 'db*'}, ext_pillar: [
  {cmd_json: 'cat $ROOT/%s.json'}, {cmd_yaml: 'echo "b: %s"'}, {file_tree: {root_dir: $ROOT/tree, keep_newline: ['*.pem']}}]}`,
		"web.json": `{"a": 1}`, "tree/hosts/web/tls/key.pem": "key\n", "tree/nodegroups/front/c": "c\n",
		"tree/nodegroups/back/d": "d\n",
	}})
	whole := fleet.CLI("salt-call", "-c", fleet.Path("local"), "--local", "--out=json", "pillar.items")
	assert.JSONEq(t, `{"local": {"a": 1, "b": "web", "c": "c", "tls": {"key.pem": "key\n"}}}`, whole.Stdout)

	require.NoError(t, os.Remove(fleet.Path("web.json")))
	failed := fleet.CLI("salt-call", "-c", fleet.Path("local"), "--local", "pillar.items")
	assert.NotZero(t, failed.Code)
	assert.Contains(t, failed.Stdout+failed.Stderr, "the ext_pillar 'cmd_json' failed")
}
