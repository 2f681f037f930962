package examples

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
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
func tokenService(t *testing.T) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		issuer := "http://" + r.Host
		token := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
			"iss": issuer, "aud": r.URL.Query().Get("audience"), "sub": "repo:acme/shop",
			"exp": time.Now().Add(time.Hour).Unix(), "iat": time.Now().Unix(), "jti": rand.Text(),
			"repository_id": "123456", "ref": "refs/heads/main",
		})
		signed, err := token.SignedString(key)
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

func TestTheGitHubWorkflowDeploysAndFailsWithTheDeploy(t *testing.T) {
	t.Parallel()
	const example = "examples/github-actions/"
	issuer := tokenService(t)
	f := harness.New(t, harness.Spec{
		Server: Map{"file_roots": Map{"base": []string{harness.Repo(t, example+"salt")}}},
		Files: map[string]string{
			"etc/master.d/reactor.conf": readRepo(t, example+"master"),
			"etc/master.d/admin.conf":   "external_auth: {file: {^filename: $ROOT/etc/users, admin: ['.*', '@wheel']}}",
		},
	})
	f.Write("etc/master.d/oidc.conf", strings.NewReplacer(
		"https://token.actions.githubusercontent.com", issuer,
		"https://brine.example.com:8000", f.URL).Replace(readRepo(t, example+"oidc.conf")))
	f.StartServer()
	f.Join("web1")

	script, _ := value.Traverse(readYAML(t, example+"workflow.yml"), "jobs:deploy:steps:0:run", "")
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
