package examples

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

type Map = harness.Map

// tokenService stands in for GitHub's.
func tokenService(t *testing.T, claims jwt.MapClaims) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		issuer := "http://" + r.Host
		all := jwt.MapClaims{
			"iss": issuer, "aud": r.URL.Query().Get("audience"), "sub": "repo:acme/shop",
			"exp": time.Now().Add(time.Hour).Unix(), "iat": time.Now().Unix(), "jti": rand.Text(),
		}
		maps.Copy(all, claims)
		signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, all).SignedString(key)
		assert.NoError(t, err)
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(t, json.NewEncoder(w).Encode(Map{
			"issuer": issuer, "jwks_uri": issuer + "/keys", "value": signed,
			"keys": []Map{
				{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(key.N.Bytes())},
			},
		}))
	}))
	t.Cleanup(service.Close)
	return service.URL
}

func readRepo(t *testing.T, path string) string {
	text, err := os.ReadFile(harness.Repo(t, path))
	require.NoError(t, err)
	return string(text)
}

func readYAML(t *testing.T, path string) any {
	document, err := yaml.Load(path, value.Text{S: readRepo(t, path)})
	require.NoError(t, err)
	return document
}

const githubExample = "examples/github-actions/"

func startForGitHub(t *testing.T, issuer string, settings Map) *harness.Fleet {
	f := harness.New(t, harness.Spec{
		Server: settings,
		Files: map[string]string{
			"etc/master.d/reactor.conf": readRepo(t, githubExample+"master"),
			"etc/master.d/admin.conf":   "external_auth: {file: {^filename: $ROOT/etc/users, admin: ['.*', '@wheel']}}",
		},
	})
	f.Write("etc/master.d/oidc.conf", strings.NewReplacer(
		"https://token.actions.githubusercontent.com", issuer,
		"https://brine.example.com:8000", f.URL).Replace(readRepo(t, githubExample+"oidc.conf")))
	f.StartServer()
	f.Join("web1")
	return f
}

func TestTheGitHubWorkflowDeploysAndFailsWithTheDeploy(t *testing.T) {
	t.Parallel()
	issuer := tokenService(t, jwt.MapClaims{"repository_id": "123456", "ref": "refs/heads/main"})
	f := startForGitHub(t, issuer, Map{"file_roots": Map{"base": []string{harness.Repo(t, githubExample+"salt")}}})

	script, _ := value.Traverse(readYAML(t, githubExample+"workflow.yml"), "jobs:deploy:steps:0:run", "")
	deploy := func(run string) (string, error) {
		cmd := exec.Command("bash", "-eo", "pipefail", "-c", value.Str(script))
		cmd.Env = append(os.Environ(), "no_proxy=*", "BRINE_URL="+f.URL, "GITHUB_RUN_ID="+run, "GITHUB_SHA=00"+run,
			"ACTIONS_ID_TOKEN_REQUEST_URL="+issuer+"/token?v=2")
		said, err := cmd.CombinedOutput()
		return string(said), err
	}
	said, err := deploy("41")
	require.NoError(t, err, said)
	assert.Equal(t, "0041\n", f.Read("scratch/web1/revision"))

	require.NoError(t, os.RemoveAll(f.Path("scratch/web1")))
	said, err = deploy("42")
	require.Error(t, err)
	assert.Contains(t, said, "web1")
}

func TestTheGitHubWorkflowCommentsWithAPlan(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	commit := func(branch, site string) string {
		require.NoError(t, os.WriteFile(repo+"/top.sls", []byte("base: {'*': [site]}\n"), 0o644))
		require.NoError(t, os.WriteFile(repo+"/site.sls", []byte(site), 0o644))
		cmd := exec.Command("sh", "-ec", `git init -q; git checkout -qB "$0"; git add -A
git -c user.name=t -c user.email=t@example.com commit -qm change; git rev-parse HEAD`, branch)
		cmd.Dir = repo
		id, err := cmd.Output()
		require.NoError(t, err)
		return strings.TrimSpace(string(id))
	}
	commit("master", "old: test.nop\n")
	issuer := tokenService(t, jwt.MapClaims{"repository_id": "654321", "event_name": "pull_request"})
	f := startForGitHub(t, issuer,
		Map{"fileserver_backend": []string{"gitfs"}, "gitfs_remotes": []string{"file://" + repo}})
	f.Write("runner/gh", "#!/bin/sh\necho \"$@\"; cat \"$5\"\n")
	require.NoError(t, os.Symlink(harness.Program(t, "brine"), f.Path("runner/brine")))

	script, _ := value.Traverse(readYAML(t, githubExample+"plan.yml"), "jobs:plan:steps:0:run", "")
	step := func(commit string) (string, error) {
		cmd := exec.Command("bash", "-eo", "pipefail", "-c", value.Str(script))
		cmd.Dir = f.Path("runner")
		cmd.Env = []string{
			"no_proxy=*", "HOME=" + cmd.Dir, "PATH=" + cmd.Dir + ":" + os.Getenv("PATH"), "BRINE_URL=" + f.URL,
			"COMMIT=" + commit, "PULL_REQUEST=7", "ACTIONS_ID_TOKEN_REQUEST_URL=" + issuer + "/token?v=2",
		}
		said, err := cmd.CombinedOutput()
		return string(said), err
	}
	said, err := step(commit("good", "new: test.nop\n"))
	require.NoError(t, err, said)
	assert.Contains(t, said, "pr comment 7 --body-file plan.md\n**Plan: 1 agent would change")

	said, err = step(commit("bad", "{% if %}\n"))
	require.Error(t, err)
	assert.Contains(t, said, "site.sls:1")
}
