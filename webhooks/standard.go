package webhooks

import (
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/store"
)

const (
	standardSignature = "Webhook-Signature"
	standardTolerance = 5 * time.Minute
)

// standard follows the Standard Webhooks specification, with its symmetric signatures.
type standard struct{ secrets secrets }

func (s standard) verify(d *delivery) (verified, error) {
	id, stamp, offered := d.Header.Get("Webhook-Id"), d.Header.Get("Webhook-Timestamp"), d.Header.Get(standardSignature)
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if id == "" || offered == "" || err != nil {
		return verified{}, unauthorised("webhook-id, webhook-timestamp or webhook-signature is missing or malformed")
	}
	if time.Since(time.Unix(seconds, 0)).Abs() > standardTolerance {
		return verified{}, unauthorised("webhook-timestamp is more than %s from the server's clock", standardTolerance)
	}
	body, err := d.body()
	if err != nil {
		return verified{}, err
	}
	signs := func(secret string) bool { return signsStandard(secret, id+"."+stamp+".", body, offered) }
	if err := s.secrets.require(signs, "no v1 entry of webhook-signature fits any of the hook's secrets"); err != nil {
		return verified{}, err
	}
	accepted, err := d.plain()
	accepted.keys = []store.DeliveryKey{{Key: id}}
	return accepted, err
}

func signsStandard(secret, prefix string, body []byte, offered string) bool {
	key, err := standardKey(secret)
	if err != nil {
		return false
	}
	wanted := "v1," + base64.StdEncoding.EncodeToString(signature(key, []byte(prefix), body))
	return slices.ContainsFunc(strings.Fields(offered), func(entry string) bool {
		return hmac.Equal([]byte(entry), []byte(wanted))
	})
}

func standardKey(secret string) ([]byte, error) {
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
	if err != nil || len(key) == 0 {
		return nil, errors.New("a Standard Webhooks secret must be whsec_ and then base64")
	}
	return key, nil
}

func checkStandardSecret(secret string) error {
	_, err := standardKey(secret)
	return err
}
