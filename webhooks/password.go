package webhooks

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/store"
)

// bearer is a sender that gives the secret as a bearer token, or bare in a header of its own.
type bearer struct {
	secrets secrets
	header  string
}

func (b bearer) verify(d *delivery) (verified, error) {
	header := http.CanonicalHeaderKey(cmp.Or(b.header, "Authorization"))
	offered := d.Header.Get(header)
	if b.header == "" {
		scheme, token, _ := strings.Cut(offered, " ")
		offered = strings.TrimSpace(token)
		if !strings.EqualFold(scheme, "Bearer") {
			return verified{}, unauthorised("the header Authorization: Bearer is missing")
		}
	}
	if err := b.secrets.require(equalTo(offered), header+" holds none of the hook's secrets"); err != nil {
		return verified{}, err
	}
	accepted, err := withEventBridgeID(d.plain())
	if err == nil {
		withhold(accepted.data.GetDict("headers"), header)
	}
	return accepted, err
}

// basic is a sender that logs in with HTTP's Basic scheme. A secret is user:password.
type basic struct{ secrets secrets }

func (b basic) verify(d *delivery) (verified, error) {
	user, password, given := d.BasicAuth()
	if !given {
		return verified{}, unauthorised("the header Authorization: Basic is missing")
	}
	if err := b.secrets.require(equalTo(user+":"+password), "the user or the password is wrong"); err != nil {
		return verified{}, err
	}
	return withEventBridgeID(d.plain())
}

func checkBasicSecret(secret string) error {
	if _, password, _ := strings.Cut(secret, ":"); password == "" {
		return errors.New("a secret for verify: basic must be user:password")
	}
	return nil
}

// withEventBridgeID knows a repeat of an EventBridge event, which no header names, by the id in its body.
func withEventBridgeID(accepted verified, err error) (verified, error) {
	if post := accepted.data.GetDict("post"); post.Has("detail-type") && post.Has("source") && post.GetString("id") != "" {
		accepted.keys = []store.DeliveryKey{{Key: post.GetString("id")}}
	}
	return accepted, err
}
