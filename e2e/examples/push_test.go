package examples

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

const pushExample = "examples/deploy-from-push/"

func TestAPushIsRolledOutOrBackAndTold(t *testing.T) {
	t.Parallel()
	const secret = "the-webhook-secret"
	outside := harness.NewReceiver(t, nil)
	f := harness.Start(t, harness.Spec{
		Server: Map{"file_roots": Map{"base": []string{harness.Repo(t, pushExample+"salt")}}},
		Agents: map[string]Map{"web1": nil, "web2": nil, "web3": nil, "web4": nil},
		Files: map[string]string{
			"etc/master.d/reactor.conf": readRepo(t, pushExample+"master"),
			"etc/master.d/github.conf": strings.Replace(readRepo(t, pushExample+"github.conf"),
				"format: github", "format: github\n    url: "+outside.URL, 1),
			"etc/github.secret": secret, "etc/github.token": "the-token", "etc/slack.url": outside.URL + "/slack",
		},
	})
	push := func(branch, digit string) (sha string) {
		sha = strings.Repeat(digit, 40)
		body := fmt.Sprintf(`{"ref": "refs/heads/%s", "after": %q, "repository": {"full_name": "acme/shop"}}`, branch, sha)
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		reply, err := f.Try("POST", "/hook/github", body, "Content-Type", "application/json", "X-GitHub-Event", "push",
			"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		require.NoError(t, err)
		require.Equal(t, 200, reply.Status, reply.Text)
		return sha
	}
	status := func(sha, state string) Map {
		path := "/repos/acme/shop/statuses/" + sha
		outside.Await(t, 1, path, `"state":"`+state)
		tries := outside.Tries(path, "")
		require.Len(t, tries, 2)
		assert.Equal(t, "pending", tries[0].JSON["state"])
		assert.Equal(t, "Bearer the-token", tries[1].Header.Get("Authorization"))
		assert.Equal(t, "deploy/shop", tries[1].JSON["context"])
		return tries[1].JSON
	}
	assertAllRun := func(sha string) {
		for n := 1; n <= 4; n++ {
			assert.Equal(t, sha+"\n", f.Read(fmt.Sprintf("scratch/web%d/revision", n)))
		}
	}

	good := push("main", "1")
	status(good, "success")
	assertAllRun(good)

	f.Write("scratch/web2/unhealthy", "")
	assert.Contains(t, status(push("main", "b"), "failure")["description"], "failed on web2")
	assertAllRun(good)
	told := outside.Await(t, 2, "/slack", "")[1]
	assert.Contains(t, told.JSON["text"], "the push to acme/shop (main) failed on web2: ")
	assert.Contains(t, told.Body, "Rolled back: web1, web2, web3")
	assert.Contains(t, told.Body, "Not run: web4")

	require.NoError(t, os.Remove(f.Path("scratch/web2/unhealthy")))
	ignored := push("topic", "c")
	mended := push("main", "d")
	status(mended, "success")
	assertAllRun(mended)
	assert.Empty(t, outside.Tries("/repos/acme/shop/statuses/"+ignored, ""))
	var said []any
	for _, each := range outside.Await(t, 3, "/slack", "") {
		said = append(said, each.JSON["text"])
	}
	assert.Equal(t, []any{
		"the push to acme/shop (main) succeeded", told.JSON["text"], "the push to acme/shop (main) has recovered",
	}, said)
}

func TestAPushCanBeTriedWithoutGitHub(t *testing.T) {
	d := try(t, harness.Repo(t, pushExample))
	push := func(revision string) harness.Result {
		return d.brine("hook", "github", `{"ref": "refs/heads/main", "after": "`+revision+`"}`, "--wait")
	}
	good := push("4f2a9c1")
	require.Zero(t, good.Code, good.Stdout)
	require.NoError(t, os.WriteFile(filepath.Join(d.dir, "scratch/web2/unhealthy"), nil, 0o600))
	assert.NotZero(t, push("b07d3e5").Code)
	assert.Equal(t, "4f2a9c1\n4f2a9c1\n", d.read("scratch/web1/revision")+d.read("scratch/web2/revision"))
}
