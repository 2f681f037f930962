package webhooks

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

// github signs the raw body, and nothing else.
type github struct{ secrets secrets }

func (g github) verify(d *delivery) (verified, error) {
	digits, prefixed := strings.CutPrefix(d.Header.Get("X-Hub-Signature-256"), "sha256=")
	offered, err := hex.DecodeString(digits)
	if !prefixed || err != nil {
		return verified{}, unauthorised("X-Hub-Signature-256 is missing or malformed; give the webhook a secret in GitHub")
	}
	body, err := d.body()
	if err != nil {
		return verified{}, err
	}
	signs := func(secret string) bool { return hmac.Equal(offered, signature([]byte(secret), body)) }
	if err := g.secrets.require(signs, "X-Hub-Signature-256 fits none of the hook's secrets"); err != nil {
		return verified{}, err
	}
	accepted, err := d.plain()
	if err != nil {
		return verified{}, err
	}
	if bytes.HasPrefix(body, []byte("payload=")) {
		post, err := value.FromJSONWithin([]byte(accepted.data.GetDict("post").GetString("payload")), d.nesting)
		if err != nil {
			return verified{}, refuse(http.StatusBadRequest, "the form's payload: %v", err)
		}
		accepted.data.Set("post", post)
	}
	if d.Header.Get("X-GitHub-Event") == "ping" {
		accepted.takenBy = "the server, as GitHub's ping"
	}
	accepted.keys = githubKeys(d.Header, body, accepted.data.GetDict("post").GetString("action"))
	return accepted, nil
}

// recurring holds the kinds of event, some with their action, whose payloads have no time or id of their own that
// must change. A member who is removed, added and removed again gives the same body twice. The source is GitHub's
// payload examples and schemas.
var recurring = []string{
	"member", "membership", "organization", "org_block", "team", "team_add", "github_app_authorization",
	"installation_repositories", "installation_target", "branch_protection_configuration", "custom_property",
	"custom_property_values", "create", "delete", "label", "public", "repository_import", "watch", "star.deleted",
	"repository_dispatch", "workflow_dispatch", "check_run.rerequested", "check_run.requested_action",
	"check_suite.rerequested", "pull_request_review_thread",
}

// githubKeys knows a repeat by the delivery's id. That is not signed, so a replay can carry a new one; the body is the
// second key. Nor is the kind signed, so a body may recur only under the kind with which it first came.
func githubKeys(header http.Header, body []byte, action string) []store.DeliveryKey {
	digest := sha256.Sum256(body)
	byBody := store.DeliveryKey{Key: "body " + string(digest[:])}
	id, kind := header.Get("X-GitHub-Delivery"), header.Get("X-GitHub-Event")
	if id == "" {
		return []store.DeliveryKey{byBody}
	}
	if slices.Contains(recurring, kind) || slices.Contains(recurring, kind+"."+action) {
		byBody.Recurs = kind
	}
	return []store.DeliveryKey{{Key: "id " + id}, byBody}
}
