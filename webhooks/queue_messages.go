package webhooks

import (
	"context"
	"net/http"

	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

// refusedTag is for a message that will never be accepted. Its event takes its place, so that it can leave the queue.
const refusedTag = "brine/queue/refused"

// asRequest dresses a message as a hook's request, so that one verifier makes the same event of both.
func (q queue) asRequest(ctx context.Context, message awsapi.Message, nesting int) *delivery {
	request := http.Request{Header: http.Header{"X-Sqs-Queue": {q.label}, "X-Sqs-Message-Id": {message.ID}}}
	return &delivery{
		Request: request.WithContext(ctx), nesting: nesting, arrived: message.Sent,
		body: func() ([]byte, error) {
			if len(message.Body) > q.hook.maxBody {
				return nil, q.hook.unreadable(httpbody.ErrTooLarge)
			}
			return []byte(message.Body), nil
		},
	}
}

// refusalData keeps the message, but for what would let a reader of events start or end an SNS subscription.
func (q queue) refusalData(message awsapi.Message, refused *refusal, nesting int) *value.Dict {
	var kept any = message.Body
	if envelope := snsEnvelope([]byte(message.Body), nesting); envelope != nil {
		for _, name := range []string{"SubscribeURL", "UnsubscribeURL", "Token"} {
			envelope.Delete(name)
		}
		kept = envelope
	}
	return value.DictOf("hook", q.name, "queue", q.label, "id", message.ID, "reason", refused.cause, "message", kept)
}

// anyInQueue is whoever the queue's policy lets send: SNS, EventBridge, a lifecycle hook or a program.
type anyInQueue struct{}

func (anyInQueue) verify(d *delivery) (verified, error) {
	body, err := d.body()
	if err != nil {
		return verified{}, err
	}
	envelope := snsEnvelope(body, d.nesting)
	if envelope == nil {
		accepted, err := withEventBridgeID(d.plain())
		if err == nil {
			accepted.data.Set("message", accepted.data.Get("post"))
		}
		return accepted, err
	}
	if envelope.GetString("Type") == "SubscriptionConfirmation" {
		return verified{}, unauthorised("only verify: sns confirms a subscription, and only to one of its topics")
	}
	fields, err := signedFields(envelope)
	if err != nil {
		return verified{}, err
	}
	data, err := snsEventData(d, envelope, fields)
	return verified{data: data, keys: []store.DeliveryKey{snsKey(fields)}}, err
}

// saltsEngine makes the events of Salt's engine sqs_events.
type saltsEngine struct{ parsesJSON bool }

func (e saltsEngine) verify(d *delivery) (verified, error) {
	body, err := d.body()
	if err != nil {
		return verified{}, err
	}
	var message any = string(body)
	if e.parsesJSON {
		if message, err = value.FromJSONWithin(body, d.nesting); err != nil {
			return verified{}, refuse(http.StatusBadRequest, "%v", err)
		}
	}
	accepted := verified{data: value.DictOf("message", message)}
	if envelope := snsEnvelope(body, d.nesting); envelope.GetString("MessageId") != "" {
		accepted.keys = []store.DeliveryKey{snsKey(envelope)}
	}
	return accepted, nil
}
