package webhooks

import (
	"crypto/hmac"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/sys/standardhook"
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
	signs := func(secret string) bool { return signsStandard(secret, id, stamp, body, offered) }
	if err := s.secrets.require(signs, "no v1 entry of webhook-signature fits any of the hook's secrets"); err != nil {
		return verified{}, err
	}
	accepted, err := d.plain()
	accepted.keys = []store.DeliveryKey{{Key: id}}
	return accepted, err
}

func signsStandard(secret, id, stamp string, body []byte, offered string) bool {
	wanted, err := standardhook.Sign(secret, id, stamp, body)
	return err == nil && slices.ContainsFunc(strings.Fields(offered), func(entry string) bool {
		return hmac.Equal([]byte(entry), []byte(wanted))
	})
}
