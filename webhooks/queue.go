package webhooks

// A queue is a sender that is asked, so that the server needs no public address. Every server reads every queue. A
// message is deleted only once its event has committed, and one that comes again is known by its keys.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/store"
)

const (
	pauseAfterTrouble = 5 * time.Second
	// declinedPatience is as long as SNS itself would repeat a message by HTTPS.
	declinedPatience = time.Hour
)

// queue is an SQS queue, and what becomes of its messages.
type queue struct {
	address awsapi.QueueAddress
	// label names the queue in events, and name is what hooks.status lists it under.
	label, name string
	tag         string
	hook        *hook
}

// ReadQueues turns the queues' messages into events until ctx ends.
func (h *Handler) ReadQueues(ctx context.Context) {
	var readers sync.WaitGroup
	for _, q := range h.queues {
		readers.Go(func() { h.keepReading(ctx, q) })
	}
	readers.Wait()
}

func (h *Handler) keepReading(ctx context.Context, q queue) {
	var source *awsapi.Queue
	for {
		var err error
		if source == nil {
			source, err = awsapi.OpenQueue(ctx, q.address)
		} else {
			err = h.readOnce(ctx, q, source)
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			h.count(q.name, q.name, q.label, postpone("the queue's messages wait", err))
			retry.Sleep(ctx, pauseAfterTrouble)
		}
	}
}

func (h *Handler) readOnce(ctx context.Context, q queue, source *awsapi.Queue) error {
	// What is received and left counts towards the queue's dead-letter limit, so nothing is taken without room for it.
	if err := h.checkShare(q.sender(), q.tag); err != nil {
		return err
	}
	messages, err := source.Receive(ctx)
	if err != nil {
		return err
	}
	var taken []awsapi.Message
	var deliveries []store.Delivery
	var postponed error
	for _, message := range messages {
		delivery, err := h.deliveryOf(ctx, q, message)
		if err == nil {
			taken, deliveries = append(taken, message), append(deliveries, delivery)
		} else if postponed = err; strings.HasSuffix(q.address.Name, ".fifo") {
			break
		}
	}
	if len(taken) == 0 {
		return postponed
	}
	if err := h.commit(ctx, deliveries); err != nil {
		return err
	}
	return errors.Join(postponed, source.Delete(ctx, taken))
}

// commit outlasts an outage of the database, during which no more messages are received.
func (h *Handler) commit(ctx context.Context, deliveries []store.Delivery) error {
	var backoff retry.Backoff
	for {
		err := h.Store.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.Deliver(ctx, deliveries)
			return err
		})
		if !store.Unavailable(err) || !backoff.Wait(ctx) {
			return err
		}
	}
}

func (q queue) sender() string { return "hook " + q.name }

// deliveryOf returns a message's event, or the record of its refusal. It fails only if another try may go better.
func (h *Handler) deliveryOf(ctx context.Context, q queue, message awsapi.Message) (store.Delivery, error) {
	made := store.Delivery{
		Event: store.NewEvent{Tag: q.tag, Origin: store.OriginHook, Sender: q.sender()},
		Keys:  []store.DeliveryKey{{Scope: "queue " + q.name, Key: message.ID}},
	}
	accepted, err := q.hook.take(q.asRequest(ctx, message, h.MaxNesting))
	if err == nil {
		made.Event.Data, made.Event.TakenBy, made.Then = accepted.data, accepted.takenBy, h.OnVerified
		made.Keys = append(made.Keys, q.hook.scoped(accepted.keys)...)
		return made, nil
	}
	refused, isRefusal := errors.AsType[*refusal](err)
	if isRefusal && errors.Is(refused.detail, errDeclined) && time.Since(message.Sent) > declinedPatience {
		refused = &refusal{status: http.StatusUnauthorized, cause: refused.Error()}
	}
	if !isRefusal || refused.status == http.StatusServiceUnavailable {
		return made, fmt.Errorf("the message %s: %w", message.ID, err)
	}
	h.count(q.name, q.name, q.label, refused)
	made.Event.Tag, made.Event.Data = refusedTag, q.refusalData(message, refused, h.MaxNesting)
	return made, nil
}
