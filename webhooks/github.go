package webhooks

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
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
	// The delivery's id is not signed, so a replay can carry a new one.
	digest := sha256.Sum256(body)
	accepted.ids = []string{"body " + string(digest[:])}
	if id := d.Header.Get("X-GitHub-Delivery"); id != "" {
		accepted.ids = append(accepted.ids, "id "+id)
	}
	return accepted, nil
}
