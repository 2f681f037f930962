package webhooks

import (
	"crypto"
	"crypto/rsa"
	_ "crypto/sha1" // Signature version 1, which topics have by default.
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

const (
	// SNS retries for an hour at most. A replay within this age is known by its id, which is kept for longer.
	snsOldest    = 24 * time.Hour
	snsClockSkew = 15 * time.Minute
)

// sns is Amazon SNS. Its signature proves only that some customer's topic sent a message, so the topic comes first.
type sns struct {
	// hosts holds, for each allowed topic, the one host from which its certificates may come.
	hosts  map[string]string
	amazon *amazon
}

func newSNS(topics []string) (sender, error) {
	if len(topics) == 0 {
		return nil, errors.New("verify: sns needs topics, the ARNs that may send")
	}
	s := sns{hosts: map[string]string{}, amazon: newAmazon()}
	for _, topic := range topics {
		parts := strings.Split(topic, ":")
		if len(parts) != 6 || parts[0] != "arn" || parts[2] != "sns" || parts[3] == "" ||
			strings.ContainsAny(topic, "*?/ ") {
			return nil, fmt.Errorf("'%s' is not one topic's ARN, such as arn:aws:sns:us-east-1:123456789012:fleet", topic)
		}
		host, err := awsapi.Host("sns", parts[3])
		if err != nil {
			return nil, fmt.Errorf("'%s': %w", topic, err)
		}
		s.hosts[topic] = host
	}
	return s, nil
}

func (s sns) verify(d *delivery) (verified, error) {
	if strings.EqualFold(d.Header.Get("X-Amz-Sns-Rawdelivery"), "true") {
		return verified{}, unauthorised("raw message delivery has no signature; turn it off on the subscription")
	}
	body, err := d.body()
	if err != nil {
		return verified{}, err
	}
	envelope := snsEnvelope(body, d.nesting)
	if envelope == nil {
		return verified{}, unauthorised("the body is not an SNS message")
	}
	topic := envelope.GetString("TopicArn")
	host, allowed := s.hosts[topic]
	if !allowed {
		return verified{}, unauthorised("the topic %.200q is not among the hook's topics", topic)
	}
	signed, err := s.checkSignature(d, envelope, host)
	if err != nil {
		return verified{}, err
	}
	// The address in an UnsubscribeConfirmation would subscribe again.
	if signed.GetString("Type") == "SubscriptionConfirmation" {
		if err := s.amazon.confirm(d.Context(), host, signed.GetString("SubscribeURL")); err != nil {
			return verified{}, err
		}
	}
	data, err := snsEventData(d, envelope, signed)
	accepted := verified{data: data, keys: []store.DeliveryKey{snsKey(signed)}}
	if signed.GetString("Type") != "Notification" {
		accepted.takenBy = "the server, as a confirmation from SNS"
	}
	return accepted, err
}

// snsEnvelope returns nil for a body that does not claim to be from SNS.
func snsEnvelope(body []byte, nesting int) *value.Dict {
	parsed, err := value.FromJSONWithin(body, nesting)
	if envelope, _ := parsed.(*value.Dict); err == nil && envelope.Has("TopicArn") && envelope.Has("MessageId") {
		return envelope
	}
	return nil
}

func snsKey(envelope *value.Dict) store.DeliveryKey {
	return store.DeliveryKey{Key: envelope.GetString("TopicArn") + " " + envelope.GetString("MessageId")}
}

// checkSignature returns the fields that the signature covers.
func (s sns) checkSignature(d *delivery, envelope *value.Dict, host string) (*value.Dict, error) {
	signed, err := signedFields(envelope)
	if err != nil {
		return nil, err
	}
	hash, known := map[string]crypto.Hash{"1": crypto.SHA1, "2": crypto.SHA256}[envelope.GetString("SignatureVersion")]
	if !known {
		return nil, unauthorised("SignatureVersion must be 1 or 2")
	}
	offered, err := base64.StdEncoding.DecodeString(envelope.GetString("Signature"))
	if err != nil || len(offered) == 0 {
		return nil, unauthorised("Signature is missing or malformed")
	}
	sent, err := time.Parse(time.RFC3339, signed.GetString("Timestamp"))
	if age := d.arrived.Sub(sent); err != nil || age > snsOldest || age < -snsClockSkew {
		return nil, unauthorised("the Timestamp %.40q is not within the last %.0f hours",
			signed.GetString("Timestamp"), snsOldest.Hours())
	}
	certificate, err := s.amazon.certificate(d.Context(), host, envelope.GetString("SigningCertURL"))
	if err != nil {
		return nil, err
	}
	if sent.After(certificate.NotAfter) {
		return nil, unauthorised("the signing certificate had expired when the message was sent")
	}
	digest := hash.New()
	for name, text := range signed.All() {
		fmt.Fprintf(digest, "%s\n%s\n", name, text)
	}
	key, isRSA := certificate.PublicKey.(*rsa.PublicKey)
	if !isRSA || rsa.VerifyPKCS1v15(key, hash, digest.Sum(nil), offered) != nil {
		return nil, unauthorised("the signature does not fit the message")
	}
	return signed, nil
}

// signedFields returns the fields that SNS signs in a message of this type, in the order in which it signs them.
func signedFields(envelope *value.Dict) (*value.Dict, error) {
	var names []string
	switch kind := envelope.GetString("Type"); kind {
	case "Notification":
		names = []string{"Message", "MessageId", "Subject", "Timestamp", "TopicArn", "Type"}
	case "SubscriptionConfirmation", "UnsubscribeConfirmation":
		names = []string{"Message", "MessageId", "SubscribeURL", "Timestamp", "Token", "TopicArn", "Type"}
	default:
		return nil, unauthorised("the Type %.40q is none that SNS sends", kind)
	}
	signed := value.NewDict()
	for _, name := range names {
		if text, isText := envelope.Get(name).(string); isText {
			signed.Set(name, text)
		} else if name != "Subject" || envelope.Get(name) != nil {
			return nil, unauthorised("the message's %s is missing, or is not text", name)
		}
	}
	return signed, nil
}

// snsEventData leaves out all with which a reader of events could start or end the subscription.
func snsEventData(d *delivery, envelope, signed *value.Dict) (*value.Dict, error) {
	post := signed.Clone()
	post.Delete("SubscribeURL")
	post.Delete("Token")
	for _, name := range []string{"SignatureVersion", "Signature", "SigningCertURL", "MessageAttributes"} {
		if item, given := envelope.Lookup(name); given {
			post.Set(name, item)
		}
	}
	headers := headersOf(d.Request)
	headers.Delete("X-Amz-Sns-Subscription-Arn")
	// A queue's message comes without these, and a request's are not signed.
	headers.Set("X-Amz-Sns-Message-Id", signed.Get("MessageId"))
	headers.Set("X-Amz-Sns-Message-Type", signed.Get("Type"))
	headers.Set("X-Amz-Sns-Topic-Arn", signed.Get("TopicArn"))
	message, err := value.FromJSONWithin([]byte(post.GetString("Message")), d.nesting)
	if err != nil {
		message = post.Get("Message")
	}
	body, err := value.ToJSON(post, value.JSONOptions{})
	return value.DictOf("body", string(body), "post", post, "message", message, "headers", headers), err
}
